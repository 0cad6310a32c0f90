"""Lessons from fixes: the signs of a problem, the change that was tried, and what it gained."""

from difflib import SequenceMatcher
from statistics import median
from typing import Literal

from tracepin.domain.analysis import Analysis
from tracepin.domain.claim import Claim
from tracepin.domain.errors import BadInput, Conflict, NotFound
from tracepin.domain.knowledge import Lesson, Signals
from tracepin.domain.terminal import printable
from tracepin.store.database import Store, stored

# With at most three to a finding, this bounds what a model is given.
_MAX_FIX_CHARS = 400
_MAX_SHOWN = 3
# One pair of runs differs by this much with no change at all.
_LEAST_GAIN = 0.1
_DUPLICATE_FROM = 0.8


def signals_of(claim: Claim) -> Signals:
    in_startup = claim.startup_ms > claim.cost_ms / 2
    return Signals(kind=claim.kind, on_main_thread=claim.on_main_thread, in_startup=in_startup)


def matching(lessons: list[Lesson], claim: Claim) -> list[Lesson]:
    """Approved ones only, the largest change first."""
    fitting = [each for each in lessons if each.approved and each.signals == signals_of(claim)]
    return sorted(fitting, key=lambda each: each.after / (each.before or 1))[:_MAX_SHOWN]


class Lessons:
    def __init__(self, store: Store) -> None:
        self._store = store

    def draft(
        self, before: Analysis, after: Analysis, fix: str, author: Literal["user", "model"] = "user"
    ) -> Lesson:
        fix = printable(" ".join(fix.split()))
        if not 0 < len(fix) <= _MAX_FIX_CHARS:
            raise BadInput(f"Say what the change was, in at most {_MAX_FIX_CHARS} characters.")
        lesson = _measured(before, after, fix)
        lesson.author = author
        with self._store.write() as db:
            for other in self.all():
                likeness = SequenceMatcher(None, other.fix.lower(), fix.lower()).ratio()
                is_alike = (other.signals, other.helped) == (lesson.signals, lesson.helped)
                if is_alike and likeness >= _DUPLICATE_FROM:
                    raise Conflict(
                        f"{other.id} says nearly the same. Approve that one, or delete it first.",
                        code="DUPLICATE_LESSON",
                    )
            db.execute("INSERT INTO lessons VALUES (?, ?)", (lesson.id, lesson.model_dump_json()))
        return lesson

    def all(self) -> list[Lesson]:
        rows = self._store.read("SELECT lesson FROM lessons ORDER BY rowid")
        return [stored(Lesson, row["lesson"]) for row in rows]

    def approve(self, lesson_id: str) -> Lesson:
        lesson = self._get(lesson_id).model_copy(update={"approved": True})
        with self._store.write() as db:
            values = (lesson.model_dump_json(), lesson_id)
            db.execute("UPDATE lessons SET lesson = ? WHERE id = ?", values)
        return lesson

    def delete(self, lesson_id: str) -> None:
        with self._store.write() as db:
            db.execute("DELETE FROM lessons WHERE id = ?", (self._get(lesson_id).id,))

    def _get(self, lesson_id: str) -> Lesson:
        for lesson in self.all():
            if lesson.id == lesson_id:
                return lesson
        raise NotFound(f"There is no lesson {lesson_id}. `tracepin lesson list` names them.")


def _measured(before: Analysis, after: Analysis, fix: str) -> Lesson:
    if before.trace.sha256 == after.trace.sha256 and before.trace.part == after.trace.part:
        raise BadInput(
            "Both analyses are of one recording, so no fix lies between them. "
            "Record again after the fix, and give the analysis of that.",
            code="SAME_RECORDING",
        )
    claims = [c for c in before.claims if c.author == "built_in" and c.trace_status == "verified"]
    if not claims:
        raise BadInput(f"{before.id} has no finding to learn from. Give the slow run first.")
    apps = {each.trace.process and each.trace.process.name for each in (before, after)}
    if len(apps) > 1:
        raise BadInput("The two analyses are of different apps. Give a run before and after a fix.")
    lacks_more = set(after.trace.not_recorded) - set(before.trace.not_recorded)
    if (
        after.status != "completed"
        or lacks_more
        or after.selection.section != before.selection.section
    ):
        raise BadInput(f"{after.id} saw less than {before.id}, so it cannot show a gain.")

    def cost_after(claim: Claim) -> float:
        return sum(_cost(other) for other in after.claims if _is_same(claim, other))

    # The worst finding that shrank. If none did, the fix was presumably aimed at the worst.
    shrunk = (c for c in claims if cost_after(c) <= _cost(c) * (1 - _LEAST_GAIN))
    claim = next(shrunk, claims[0])
    signals = signals_of(claim)
    by_start = signals.in_startup and before.startups and after.startups
    was, now = _cost(claim), cost_after(claim)
    if by_start:
        was, now = (median(s.duration_ms for s in each.startups) for each in (before, after))
    return Lesson(
        signals=signals,
        fix=fix,
        measure="start time" if by_start else "the finding's cost",
        unit="ms" if claim.cost_bytes is None else "bytes",
        before=was,
        after=now,
        helped=now <= was * (1 - _LEAST_GAIN),
    )


def _cost(claim: Claim) -> float:
    return claim.cost_ms if claim.cost_bytes is None else claim.cost_bytes


def _is_same(one: Claim, other: Claim) -> bool:
    first, second = (
        (c.author, c.on_main_thread, [a.label for a in c.anchors[:1]]) for c in (one, other)
    )
    return first == second
