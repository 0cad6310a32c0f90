"""`verify`: lets the reader of a result check it, instead of trusting its author."""

from collections.abc import Sequence
from pathlib import Path

from pydantic import ValidationError

from tracepin.analysis.recheck import brought_up_to_date, differences
from tracepin.app.context import App
from tracepin.app.request import RunRequest, SourceRequest
from tracepin.app.runs import Run
from tracepin.domain.analysis import Analysis
from tracepin.domain.errors import BadInput
from tracepin.domain.model import Model, problems_of
from tracepin.inputs.trace_file import open_trace

_OF_A_COMPARISON = (
    "The verdict, the differences and the commits were not checked, since they rest on more than "
    "this trace. Run `tracepin compare` again for those."
)
_OF_EARLIER_RULES = (
    "The summary and the rows of {} were not checked: those skills are no longer as they were. "
    "The claims were held against what they give today, so a difference may be only one of rules."
)


class Verification(Model):
    ok: bool
    problems: list[str]
    evidence_checked: int = 0
    claims_checked: int = 0
    references_checked: int = 0
    references_unchecked: int = 0
    # What one trace cannot show.
    not_checked: str | None = None


def read_result(file: Path) -> Analysis:
    try:
        return Analysis.model_validate_json(file.read_text(encoding="utf-8-sig", errors="replace"))
    except OSError as error:
        raise BadInput(f"Cannot read {file}: {error.strerror}.") from error
    except ValidationError as error:
        raise BadInput(
            f"{file.name} is not a result in UTF-8 JSON ({problems_of(error)[:200]}). "
            "Write one with `tracepin show ID --format json --output FILE`."
        ) from error


def verify(
    app: App,
    claimed: Analysis,
    trace: Path,
    source: SourceRequest,
    mapping: Path | None = None,
    skill_folders: Sequence[Path] = (),
) -> Verification:
    if open_trace(trace, app.settings).sha256 != claimed.trace.sha256:
        problem = f"{trace.name} is not the trace that was analysed: its SHA-256 differs."
        if claimed.comparison:
            problem += f" This comparison's claims are about {claimed.trace.name}."
        return Verification(ok=False, problems=[problem])
    process = claimed.trace.process
    has_source = bool(source.folders or source.codebase_ids)
    named = (each.revision for each in claimed.source_use_decision.checkouts if has_source)
    request = RunRequest(
        trace=trace,
        part=claimed.trace.part,
        # Nothing leaves this machine, and a status cannot be checked without the text.
        source=source.model_copy(
            update={
                "code_aware_mode": "local" if has_source else None,
                "revision": next(filter(None, named), None),
            }
        ),
        process=(str(process.pid) if process.pid and not process.other_pids else process.name)
        if process and process.upid is not None
        else None,
        mapping=mapping,
        selection=claimed.selection,
        skill_folders=list(skill_folders),
        use_cache=False,
    )
    with Run(app, request).open() as fresh:
        claimed, replaced = brought_up_to_date(claimed, fresh)
        problems = differences(claimed, fresh, replaced)
        found = fresh.result.trace.process
        if process and found and process.name != found.name:
            problems.append(f"The process with that pid is {found.name}, not {process.name}.")
        references = len(claimed.source_references)
        checked = references if fresh.access.scopes else 0
    notes = [_OF_A_COMPARISON] if claimed.comparison else []
    notes += [_OF_EARLIER_RULES.format(", ".join(replaced))] if replaced else []
    return Verification(
        ok=not problems,
        problems=problems,
        evidence_checked=len(claimed.evidence) - len(replaced),
        claims_checked=len(claimed.claims),
        references_checked=checked,
        references_unchecked=references - checked,
        not_checked=" ".join(notes) or None,
    )
