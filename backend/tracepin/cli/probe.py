"""`tracepin probe`: a diff with which the next trace names the slow statement."""

import json
import shlex
import sys
from collections import defaultdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tracepin.cli import options
from tracepin.cli.output import Output
from tracepin.cli.present import format_option, say
from tracepin.cli.wiring import open_app
from tracepin.domain.terminal import printable
from tracepin.domain.units import counted

if TYPE_CHECKING:
    from tracepin.domain.probe import Probe

_PLACES_NAMED = 8


@click.command()
@click.argument("analysis_id", metavar="ID")
@click.option("--claim", metavar="cN", help="Default: the first that is not corroborated.")
@options.folders_option
@options.codebase_ids_option
@options.mapping_option
@click.option("--max-sections", type=click.IntRange(1, 10_000), metavar="N", help="Default: 100.")
@format_option
@click.option("--output", type=options.PATH, metavar="FILE", help="Write there, not to stdout.")
def probe(
    analysis_id: str,
    claim: str | None,
    max_sections: int | None,
    output_format: str,
    output: Path | None,
    **given: Any,
) -> None:
    """Print a diff that puts sections around a finding's statements.

    Apply it with `git apply`, build, and record again. It never changes the source itself.
    """
    from tracepin.app import probes
    from tracepin.domain.probe import DEFAULT_SECTIONS

    app, target = open_app(), Output.checked(output, given)
    analysis = app.analyses.get(analysis_id)
    access = probes.local_access(app, analysis, given["folders"], given["codebase_ids"])
    most = max_sections or DEFAULT_SECTIONS
    found = probes.probe(app, analysis, access, claim, max_sections=most, mapping=given["mapping"])
    if output_format == "json":
        target.write(json.dumps(found.as_json(), indent=2) + "\n")
        return
    is_terminal = output is None and sys.stdout.isatty()
    target.write(printable(found.diff.replace("\r\n", "\n")) if is_terminal else found.diff_bytes)
    for line in _report(found, most, output):
        say(line)


def _report(found: "Probe", most: int, output: Path | None) -> list[str]:
    files = {each.location.file_path for each in found.sections}
    lines = [
        f"{counted(len(found.sections), 'section')} in {counted(len(files), 'file')} "
        f"for {found.claim_id}; the limit is {most:,}."
    ]
    by_reason = defaultdict(list)
    for each in found.skipped:
        by_reason[each.reason].append(str(each.location).rpartition("/")[2])
    for reason, places in by_reason.items():
        more = f" and {len(places) - _PLACES_NAMED} more" if places[_PLACES_NAMED:] else ""
        lines.append(f"Skipped {', '.join(places[:_PLACES_NAMED])}{more}. {reason}")
    diff = shlex.quote(str(output.absolute())) if output else "DIFF"
    return [
        *lines,
        *(f"Warning: {each}" for each in found.warnings),
        f"In the source's folder, run `git apply {diff}`. Build and install the app, run "
        f"`{found.record_command}`, and analyse that trace. `git apply -R` takes the sections out.",
    ]
