"""One MCP host's work: the source that the user allowed it, and the trace that it has open.

The source is fixed when the server starts. No tool takes a folder, a mode or a grant.
"""

import shlex
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from tracepin.agent.briefing import about_the_trace, briefing, failed_checks
from tracepin.agent.desk import Json
from tracepin.agent.tool import Tool
from tracepin.agent.tools import has_source, offered
from tracepin.analysis.built_in import investigate
from tracepin.app.context import App
from tracepin.app.request import RunRequest
from tracepin.app.runs import Run
from tracepin.domain.analysis import MCP_HOST, Budget
from tracepin.domain.errors import Forbidden, NotFound
from tracepin.domain.probe import DEFAULT_SECTIONS

_MAX_SKIPPED = 10

TracePath = Annotated[str, Field(description="The trace file, best by its absolute path.")]
Part = Annotated[str | None, Field(description="Which trace or dump, in a file with several.")]
Traces = Annotated[list[str], Field(min_length=1, description="Trace files, or folders of them.")]


class Host:
    def __init__(self, app: App, **fixed: Any) -> None:
        """`fixed` are fields of every RunRequest. Raises for a source that is refused."""
        self.app = app
        self.fixed = fixed
        # What it calls itself, for the audit.
        self.name: str | None = None
        self._loaded = ExitStack()
        # Source can be searched before any trace is open.
        self.run = self._run_on(Path())
        self.desk = self.run.desk(MCP_HOST)

    def tools(self) -> list[Tool[Any]]:
        return [*(t for t in HOST_TOOLS if t.is_offered(self)), *offered(self.desk).values()]

    def call(self, name: str, arguments: object) -> str:
        tool = next((each for each in self.tools() if each.name == name), None)
        if not tool:
            raise NotFound(f"There is no tool `{name}` here.", code="UNKNOWN_TOOL")
        outcome = tool.call(self if tool in HOST_TOOLS else self.desk, arguments)
        self.desk.dispatch(self.name)
        self.desk.settle("handed_over")
        if name in ("analyze_trace", "submit_claims", "propose_patch"):
            result = self.run.store(self.desk.investigation)
            unchecked = result.answer.unchecked if result.answer else None
            outcome = {"analysisId": result.id, **outcome, "uncheckedInAnswer": unchecked}
        return self.desk.told(outcome)

    def open(self, trace: str, **asked: Any) -> None:
        """The trace that was open stays so if this one cannot be read."""
        run = self._run_on(Path(trace), **asked)
        with ExitStack() as loading:
            desk = run.desk(MCP_HOST, loading.enter_context(run.open()))
            self.close()
            self.run, self.desk, self._loaded = run, desk, loading.pop_all()

    def close(self) -> None:
        self._loaded.close()

    def _run_on(self, trace: Path, **asked: Any) -> Run:
        return Run(self.app, RunRequest(trace=trace, **self.fixed, **asked), with_model=True)


def analyze_trace(
    host: Host,
    path: TracePath,
    question: str | None = None,
    process: str | None = None,
    mode: Budget = "auto",
    part: Part = None,
) -> Json:
    """Start here. Opens a trace and gives its checked findings, with their lines of source."""
    host.open(path, question=question, process=process, mode=mode, part=part)
    investigate(host.desk.investigation)
    return briefing(host.desk)


def open_trace(host: Host, path: TracePath, process: str | None = None, part: Part = None) -> Json:
    """Opens a trace for the other tools, without analysing it. Earlier ids no longer hold."""
    host.open(path, process=process, part=part)
    return about_the_trace(host.desk)


def compare_builds(
    host: Host,
    baseline: Traces,
    candidate: Traces,
    process: str | None = None,
    metrics: list[str] | None = None,
    since: Annotated[str | None, Field(description="The baseline's git revision.")] = None,
) -> Json:
    """Says whether the candidate's runs are slower than the baseline's, and at which lines."""
    from tracepin.app.comparisons import CompareRequest, compare

    sides = {"baseline": baseline, "candidate": candidate}
    asked = {"process": process, "metrics": metrics or [], "since": since}
    request = CompareRequest.model_validate({**host.fixed, **sides, **asked})
    analysis = compare(host.app, request, with_model=True)
    assert analysis.comparison
    # Places and commit ids only: a commit's subject may quote source that was not granted.
    private: Any = {"place": {"content_hash"}, "last_change": {"commit": {"subject", "author"}}}
    tests: Any = {"tests": {"__all__": {"differences": {"__all__": private}}}}
    return {
        "analysisId": analysis.id,
        "summary": analysis.summary,
        **analysis.comparison.model_dump(mode="json", exclude=tests, exclude_none=True),
        "typicalTrace": analysis.trace.name,
        "failedChecks": failed_checks(analysis),
    }


def probe_claim(
    host: Host,
    claim_id: Annotated[str | None, Field(description="Default: the first unproven.")] = None,
    max_sections: Annotated[int, Field(ge=1, le=200)] = DEFAULT_SECTIONS,
) -> Json:
    """A diff with sections around a finding's statements, so the next trace names the slow one."""
    from tracepin.app.probes import probe

    desk = host.desk
    result = host.run.store(desk.investigation)
    command = ["tracepin probe", result.id, claim_id and f"--claim {shlex.quote(claim_id)}"]
    by_hand = f"In the source's folder, run: {' '.join(filter(None, command))} --output probe.diff"
    try:
        mapping = host.run.request.mapping
        found = probe(
            host.app, result, desk.access, claim_id, max_sections=max_sections, mapping=mapping
        )
    except Forbidden as error:
        raise Forbidden(
            f"A diff is source text, which the user has not allowed. Tell the user: {by_hand}",
            code=error.code,
        ) from error
    # JSON cannot carry the bytes of a file in another encoding.
    diff = desk.deliver_diff(found.diff, found.shown) if found.diff_encoding == "utf-8" else None
    return {
        "claimId": found.claim_id,
        "diff": diff,
        "tellTheUser": None if diff else f"The diff cannot be passed on. {by_hand}",
        "sectionCount": len(found.sections),
        "skipped": [f"{each.location}: {each.reason}" for each in found.skipped[:_MAX_SKIPPED]],
        "warnings": found.warnings,
        "recordCommand": found.record_command,
    }


HOST_TOOLS: list[Tool[Host]] = [
    Tool(analyze_trace, "Analysing a trace", stores=True),
    Tool(open_trace, "Opening a trace"),
    Tool(probe_claim, "Writing a probe", lambda host: has_source(host.desk), stores=True),
    Tool(compare_builds, "Comparing builds", stores=True),
]
