"""A probe for a stored finding, under the consent of the request that asks for it."""

from pathlib import Path

from tracepin.app.context import App
from tracepin.codebases.access import SourceAccess
from tracepin.domain.analysis import Analysis
from tracepin.domain.errors import Failed
from tracepin.domain.probe import DEFAULT_SECTIONS, Probe


def probe(
    app: App,
    analysis: Analysis,
    access: SourceAccess,
    claim_id: str | None = None,
    *,
    max_sections: int = DEFAULT_SECTIONS,
    mapping: Path | None = None,
) -> Probe:
    raise Failed("Probes are not built yet.")
