"""Runs a model on cases with known answers, under each condition of source, and scores it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import ConfigDict, Field, ValidationError

from tracepin import extras
from tracepin.agent.providers import provider_for
from tracepin.analysis.prose.places import Place, named_places
from tracepin.app.context import App
from tracepin.app.request import RunRequest, SourceRequest
from tracepin.app.runs import Run
from tracepin.app.settings import read_toml
from tracepin.bundled import bundled
from tracepin.codebases.records import Registration
from tracepin.codebases.scope import folder_scope
from tracepin.domain.analysis import Analysis
from tracepin.domain.errors import BadInput
from tracepin.domain.events import Emit, ignore, progress
from tracepin.domain.model import Model, new_id, problems_of
from tracepin.domain.source import LineRange, SourceMode


class Case(Model):
    model_config = ConfigDict(extra="forbid")

    trace: Path
    source: Path
    question: str | None = None
    process: str | None = None
    mapping: Path | None = None
    # As `File.kt:31`, with as much of its path as makes it unique.
    causes: list[str] = Field(min_length=1)
    # True as well, but an answer need not name them.
    other_causes: list[str] = Field(default_factory=list)


@dataclass(frozen=True)
class Condition:
    mode: SourceMode
    has_index: bool = False
    is_wrong_source: bool = False


CONDITIONS = {
    "A0": Condition("off"),
    "A1": Condition("metadata_only"),
    "A2": Condition("provider_send"),
    "A3": Condition("provider_send", has_index=True),
    "A4": Condition("provider_send", is_wrong_source=True),
}


class Score(Model):
    """Sums over the cases and repeats of one condition."""

    condition: str
    with_context_pack: bool
    skipped: str | None = None
    runs: int = 0
    known_lines: int = 0
    # In the result, which the built-in analyst may have found; and named in the model's own words.
    right_lines: int = 0
    right_lines_in_answer: int = 0
    false_corroborated: int = 0
    unchecked: int = 0
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    # Why runs did not complete.
    failures: list[str] = Field(default_factory=list)


class Evaluation(Model):
    model: str
    verdict: Literal["PASSED", "FAILED", "REAL PROVIDER NOT AVAILABLE"]
    reason: str
    scores: list[Score] = Field(default_factory=list)


def load_cases(file: Path | None) -> list[Case]:
    file = file or bundled("traces") / "cases.toml"
    try:
        cases = [Case.model_validate(each) for each in read_toml(file).get("case", [])]
    except (ValidationError, TypeError) as error:
        problem = problems_of(error) if isinstance(error, ValidationError) else "not a table"
        raise BadInput(
            f"A case of {file.name} is wrong ({problem}). See docs/models.md."
        ) from error
    if not cases:
        raise BadInput(f"{file.name} holds no [[case]]. See docs/models.md.")
    for case in cases:
        case.trace, case.source = file.parent / case.trace, file.parent / case.source
        case.mapping = case.mapping and file.parent / case.mapping
        if bad := [each for each in (*case.causes, *case.other_causes) if not _place(each)]:
            raise BadInput(f"Write the cause `{bad[0]}` of {file.name} as File.kt:31.")
        if not (case.trace.exists() and case.source.is_dir()):
            raise BadInput(f"{case.trace} or {case.source} is missing. Correct {file.name}.")
    return cases


def evaluate(
    app: App,
    model: str,
    cases: Sequence[Case],
    *,
    conditions: Sequence[str] = tuple(CONDITIONS),
    repeat: int = 1,
    may_send: bool,
    emit: Emit = ignore,
) -> Evaluation:
    try:
        provider_for(model).require()
    except BadInput as error:
        return Evaluation(model=model, verdict="REAL PROVIDER NOT AVAILABLE", reason=error.message)
    scores = []
    for name in conditions:
        condition = CONDITIONS[name]
        packs = (True, False) if condition.mode == "provider_send" else (False,)
        skipped = _why_skipped(app, condition, cases, may_send)
        scores += [Score(condition=name, with_context_pack=p, skipped=skipped) for p in packs]
        for case in [] if skipped else cases:
            with _source_for(app, case, condition) as source:
                for score in scores[-len(packs) :] * repeat:
                    emit(progress(f"{model}, {name}, {case.trace.name}", 0))
                    request = RunRequest(
                        trace=case.trace,
                        question=case.question,
                        process=case.process,
                        mapping=case.mapping,
                        source=source,
                        model=model,
                        with_context_pack=score.with_context_pack,
                    )
                    result = Run(app, request).execute(store=False)
                    if not any(each.runs for each in scores) and (why := _unreachable(result)):
                        verdict = "REAL PROVIDER NOT AVAILABLE"
                        return Evaluation(model=model, verdict=verdict, reason=why)
                    add(score, result, case)
    problem = _problem_with(scores)
    return Evaluation(
        model=model,
        verdict="FAILED" if problem else "PASSED",
        reason=problem or "Every run completed, with no false `corroborated` and no line missed.",
        scores=scores,
    )


def add(score: Score, result: Analysis, case: Case) -> None:
    condition = CONDITIONS[score.condition]
    known, others = (
        [] if condition.is_wrong_source else list(filter(None, map(_place, each)))
        for each in (case.causes, case.other_causes)
    )
    found = []
    for binding in result.source_claim_bindings:
        causes = result.references(binding.cause_reference_ids[:1])
        right = [
            place
            for place in (*known, *others)
            if any(_is_at(place, Place(each.file_path, each.line_range)) for each in causes)
        ]
        found += right if binding.mechanism_status != "unverified" else []
        score.false_corroborated += binding.mechanism_status == "corroborated" and not right
    words = [claim.text for claim in result.claims if claim.author == "model"]
    named = named_places("\n".join([*words, result.answer.text if result.answer else ""]))
    score.runs += 1
    score.known_lines += len(known)
    score.right_lines += len(set(found) & set(known))
    score.right_lines_in_answer += sum(any(_is_at(k, each) for _, each in named) for k in known)
    score.unchecked += len(result.answer.unchecked) if result.answer else 0
    score.calls += result.usage.calls or 0
    score.input_tokens += result.usage.input_tokens or 0
    score.output_tokens += result.usage.output_tokens or 0
    if result.status != "completed":
        score.failures.append(result.checks[-1].code)
    if result.status == "cancelled":
        raise KeyboardInterrupt


def _problem_with(scores: Sequence[Score]) -> str | None:
    for score in scores:
        if score.false_corroborated:
            return f"{score.condition} corroborated a wrong line."
        if score.failures:
            return f"A run of {score.condition} did not complete: {score.failures[0]}."
        if score.condition != "A0" and score.right_lines_in_answer < score.known_lines:
            return f"Under {score.condition}, the model's answer missed a known line."
    return None if any(score.runs for score in scores) else "No condition could be run."


def _unreachable(result: Analysis) -> str | None:
    codes = ("provider_auth", "provider_unreachable", "model_not_found")
    return next((check.message for check in result.checks if check.code in codes), None)


def _why_skipped(
    app: App, condition: Condition, cases: Sequence[Case], may_send: bool
) -> str | None:
    if condition.mode == "provider_send" and not (may_send or condition.is_wrong_source):
        return "needs --send-to-provider"
    if not condition.has_index:
        return None
    if not extras.is_installed("index"):
        return "needs the `index` extra"
    # An index needs a registration of its own, which would not obey another's exclusions.
    borrow = app.codebases.exclusions_over
    scopes = [folder_scope(case.source, app.settings, borrow=borrow) for case in cases]
    is_restricted = any(each.globs for scope in scopes for each in scope.consent().borrowed)
    return "a source overlaps a codebase with exclusions" if is_restricted else None


@contextmanager
def _source_for(app: App, case: Case, condition: Condition) -> Iterator[SourceRequest]:
    if not condition.has_index:
        folder = bundled("codebases") / "demo-kiosk" if condition.is_wrong_source else case.source
        yield SourceRequest(
            folders=[] if condition.mode == "off" else [folder],
            code_aware_mode=condition.mode,
            send_to_provider=condition.mode == "provider_send",
        )
        return
    # The id makes it no other registration's twin, since it is deleted below.
    asked = Registration(name="evaluation", build_id=new_id("eval"), send_to_provider=True)
    codebase_id = app.codebases.register(case.source, asked).codebase_id
    try:
        app.indexes.reindex(codebase_id)
        yield SourceRequest(codebase_ids=[codebase_id], code_aware_mode=condition.mode)
    finally:
        app.delete_codebase(codebase_id)


def _place(text: str) -> Place | None:
    path, _, line = text.rpartition(":")
    return Place(path, LineRange.at(int(line))) if line.isdecimal() and int(line) else None


def _is_at(known: Place, other: Place) -> bool:
    one, two = f"/{known.path}", f"/{other.path}"
    is_same_line = known.lines and other.lines and known.lines.start == other.lines.start
    return bool(is_same_line) and (one.endswith(two) or two.endswith(one))
