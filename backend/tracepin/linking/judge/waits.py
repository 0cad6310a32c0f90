"""The Identified and the Only one proofs: where a thread waited, with no stack to say."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

from tracepin.domain.anchor import Anchor, Waker
from tracepin.domain.source import Doubt
from tracepin.linking.doubts import doubt
from tracepin.linking.facts.files import JVM
from tracepin.linking.judge import revision, shown
from tracepin.linking.judge.counts import count_doubts, first_condition, most_times
from tracepin.linking.judge.verdict import WAITED, Verdict
from tracepin.linking.resolve.resolver import Resolver
from tracepin.linking.tables import all_effects, is_listed
from tracepin.linking.walk.backward import NEAR_BODIES, Node, Ways, ways_to
from tracepin.linking.walk.callbacks import chain_of
from tracepin.linking.walk.edges import Use
from tracepin.linking.walk.forward import Walk
from tracepin.linking.walk.step import Step
from tracepin.syntax.outline import Call, parts_of

# What else may lie behind an activity, when the trace lacks the data that tells them apart.
_MISTAKEN_FOR = {"sleep": ("wait", "binder"), "wait": ("binder",), "lock": ("wait",)}
# In one instance. One call seldom makes more.
_MANY_WAITS = 20
_BLOCKING_AWAIT = re.compile("(?i)latch|barrier|condition|tasks|executor")
_FILLER_WORDS = {"get", "set", "is", "i", "manager", "service", "as", "user", "for", "with", "info"}


def ways_for(
    resolver: Resolver,
    anchor: Anchor,
    languages: frozenset[str],
    most: int = NEAR_BODIES,
    reached: Node | None = None,
) -> Ways:
    """Back from each statement that has the effect which the trace shows."""
    rows = [row for row in all_effects() if anchor.activity in row.fits]
    if anchor.activity == "sleep":
        rows += [row for row in all_effects() if row.unit]
    named = shown.transaction(anchor)
    cues = named[1] if named else list(dict.fromkeys(cue for row in rows for cue in row.cues))

    def is_sought(use: Use) -> bool:
        if named:
            return use.is_unread or bool(use.may)
        return _may_last(anchor, use) if anchor.activity == "sleep" else use.effect in rows

    lengths = (*shown.waits_ms(anchor), anchor.is_open) if anchor.activity == "sleep" else ()
    key = "ways", most, reached, languages, anchor.activity, *cues, *lengths
    search = partial(ways_to, resolver, cues, is_sought, languages, most, reached)
    return resolver.remember(key, partial(search, is_thorough=is_identifying(anchor)))


def is_identifying(anchor: Anchor) -> bool:
    return anchor.activity == "sleep" or shown.transaction(anchor) is not None


def is_enough(anchor: Anchor, step: Step) -> bool:
    """Whether this way to the statement is as good as any, and accounts for the trace alone."""
    route = step.route
    if route.doubt or route.other_body or anchor.wait_count > anchor.count:
        return False
    if anchor.activity == "sleep":
        return shown.lasts(anchor, step.use.durations_ms)
    return bool(step.effect) and not route.guards


def _may_last(anchor: Anchor, use: Use) -> bool:
    """A sleep or a timeout that may be as long as the trace's sleep."""
    if not use.effect or not ("sleep" in use.effect.fits[:1] or use.durations_ms is not None):
        return False
    return not use.durations_ms or shown.lasts(anchor, use.durations_ms)


def _is_timed(anchor: Anchor, use: Use) -> bool:
    """Also a longer timeout, in case the trace lacks the thread that ended the wait early."""
    is_wait = use.effect and "sleep" not in use.effect.fits
    longer = [ms for ms in use.durations_ms or () if ms > min(shown.waits_ms(anchor), default=0)]
    return _may_last(anchor, use) or bool(is_wait and longer)


@dataclass
class Waits:
    anchor: Anchor
    walk: Walk

    def verdict(self) -> Verdict:
        anchor, did = self.anchor, self._did
        candidates, by = self._candidates()
        if not candidates:
            timed = [s for s in self._steps if shown.lasts(anchor, s.use.durations_ms)]
            others = [s for s in self._others if s.effect or s.use.is_library or s.use.may]
            others.sort(key=lambda step: (step.route.doubt is not None, step.route.is_once))
            doubts = [doubt("no_fit"), *shown.runtime_doubts(anchor), *self._cut[:1]]
            return Verdict([*timed, *others], f"The thread {did}.", "guess", None, doubts)
        first = min(candidates, key=self._unlikelihood)
        visits = self.walk.visits_of(first)
        rivals = [
            step
            for step in sorted(candidates, key=self._unlikelihood)
            if not self._is_part(step, first) and not self._gives_later(step)
        ]
        doubts = [*self._against(first, visits), *_several("rival", rivals)]
        is_exact = any(shown.lasts_exactly(anchor, each.use.durations_ms) for each in visits)
        is_timed = anchor.activity == "sleep" and shown.lasts(anchor, first.use.durations_ms)
        if (
            by == "length"
            and is_exact
            and not all(e.own_guards or e.route.other_body for e in visits)
        ):
            return self._identified(first, rivals, doubts, "sleeps for just that long")
        if by == "method" and self._is_each_call(visits):
            return self._identified(first, rivals, doubts, "makes that call")

        others = [s for s in self._others if s not in candidates and not self._is_part(s, first)]
        known = [each for each in others if not each.use.is_unread]
        unread = [each for each in others if each not in known]
        doubts += [*_several("rival", known), *_several("unread_code", unread), *self._cut]
        is_shown = (
            by in ("method", "slice", "sync")
            or is_timed
            or shown.is_woken_by(self._waker, first.effect)
        )
        # The condition tells why a call that was not read counts, even where the trace shows a run.
        if not is_shown or (is_exact and others) or all(e.route.other_body for e in visits):
            doubts += self._conditions(visits)
        if first.effect and first.effect.weak and not is_shown:
            doubts.append(doubt("usually_quick", name=first.name))
        what = first.effect.what if first.effect else "makes that call"
        only = "only " if not (rivals or others or self._cut) else ""
        reason = (
            f"The thread {did}, and {only}this statement {what}{', for just that long' * is_timed}."
        )
        # What was not read is listed only as a doubt, unless it is a library's.
        rivals += (
            [each for each in others if each.effect or each.use.is_library] if not is_timed else []
        )
        return Verdict([first, *rivals], reason, "fits", "only_one", doubts, is_shown)

    def _identified(
        self, first: Step, rivals: list[Step], doubts: list[Doubt], what: str
    ) -> Verdict:
        ways = self.walk.bounds.ways
        gaps = self._gaps_back(ways, first) if ways else self._cut
        some = (
            "this statement"
            if rivals or gaps
            else "of all that the section reaches only this statement"
        )
        reason = f"The thread {self._did}, and {some} {what}."
        return Verdict([first, *rivals], reason, "fits", "identified", doubts + gaps, True)

    def _gaps_back(self, ways: Ways, first: Step) -> list[Doubt]:
        """More ways to the statement itself would change nothing."""
        unknown = [e for end, gaps in ways.gaps.items() if end is not first.node for e in gaps]
        # Loose code is a rival if it names the very length, or if the section runs unknown code.
        runs_any = any(s.use.is_lost and is_listed(s.name, "invoking") for s in self.walk.steps)
        loose = [
            doubt("loose", code.location())
            for end, code in ways.loose.items()
            if end is not first.node and (runs_any or end in ways.timed)
        ]
        return [*self.walk.gaps, *unknown, *loose, *self._left_out]

    def _candidates(self) -> tuple[list[Step], str]:
        """The statements that fit best, and what in the trace they fit."""
        anchor, steps = self.anchor, self._steps
        names = named[1] if (named := shown.transaction(anchor)) else []
        if same := [
            s for s in steps if s.use.call and s.use.call.name in names and s.may("binder")
        ]:
            return same, "method"
        timed = [s for s in steps if anchor.activity == "sleep" and _is_timed(anchor, s.use)]
        if any(s.fits("sleep") or shown.lasts(anchor, s.use.durations_ms) for s in timed):
            return timed, "length"
        if writing := [step for step in steps if shown.writes(step, shown.long_children(anchor))]:
            return writing, "slice"
        syncing = [step for step in steps if step.effect and step.effect.syncs]
        if syncing and shown.is_blocked_in(anchor, "disk_syncs"):
            return syncing, "sync"
        return [step for step in steps if step.fits(anchor.activity)], "kind"

    @cached_property
    def _steps(self) -> list[Step]:
        """Without those that the thread which ended the wait rules out."""
        waker = self._waker if self.anchor.activity == "wait" else None
        steps = [
            s
            for s in self.walk.steps
            if not (waker and s.effect and s.effect.fits) or shown.can_end(waker, s.effect)
        ]
        # `wait()` needs the `synchronized` around it.
        waiting = {place for step in steps if step.name == "wait" for place in step.place.around}
        is_idle = self.anchor.activity != "lock"
        return [
            s for s in steps if not (is_idle and s.name == "synchronized" and s.place in waiting)
        ]

    @cached_property
    def _others(self) -> list[Step]:
        """All that nothing rules out."""
        anchor, (_, by) = self.anchor, self._candidates()
        kinds = (anchor.activity, *_MISTAKEN_FOR.get(anchor.activity, ()))
        if by in ("method", "slice", "sync"):  # A known call of another kind cannot have done that.
            return [s for s in self._steps if s.use.is_unread and not s.effect]
        # An uncontended lock costs nothing, and a contended one leaves a slice or a waker.
        found = [
            s
            for s in self._steps
            if any(map(s.may, kinds)) and (s.may(kinds[0]) or not s.fits("lock"))
        ]
        if by == "length":
            return [s for s in found if s.use.is_unread and not s.use.durations_ms]
        return found

    @cached_property
    def _waker(self) -> Waker | None:
        return shown.chief_waker(self.anchor)

    @cached_property
    def _left_out(self) -> list[Doubt]:
        return self.walk.resolver.facts.gaps(with_left_out=True)

    @cached_property
    def _cut(self) -> list[Doubt]:
        return [*self.walk.gaps, *self.walk.far_gaps, *self._left_out]

    @property
    def _did(self) -> str:
        children = shown.long_children(self.anchor)
        return WAITED.get(self.anchor.activity) or f"spent most of it in {children[0].name}"

    def _unlikelihood(self, step: Step) -> tuple[object, ...]:
        anchor, effect, written = self.anchor, step.effect, step.use.durations_ms
        is_timed = anchor.activity == "sleep" and shown.lasts(anchor, written)
        is_longest = is_timed and any(
            abs(anchor.longest_wait_ms - ms) < 0.1 * ms for ms in written or ()
        )
        return (
            not shown.is_woken_by(self._waker, effect),
            self._gives_later(step) is not None,
            bool(effect and effect.weak) and not is_timed,
            not is_longest,
            not is_timed,
            anchor.wait_count > _MANY_WAITS * anchor.count and not step.route.loops,
            step.route.doubt is not None,
            step.route.is_once,
            any(guard.depth < 0 for guard in step.route.guards),
            not effect or effect.fits[:1] != [anchor.activity],
            -len(step.route.loops),
            not (effect and effect.syncs),
            -effect.usual_ms if effect else 0,
        )

    def _is_part(self, step: Step, first: Step) -> bool:
        """Opening a file is part of reading it, and `runBlocking` is part of the `delay` in it."""
        effect, call = step.effect, first.use.call
        if step.node is first.node or (
            effect
            and step.statement == first.statement
            and step.use.call
            and call
            and _is_nested(step.use.call, call)
        ):
            return True
        if step.name == "runBlocking" and step.use.call in _takers(first):
            return True
        if first.name == "runBlocking" and call in _takers(step):
            return True
        if not call or not (effect.weak if effect else not step.use.is_unread):
            return False
        givers = [each for each, _ in chain_of(self.walk.resolver, call, first.place)]
        made = [part for each in (call, *givers) for part in parts_of(each)]
        if effect and effect.completes:
            is_near = step.place in first.place.around or first.place in step.place.around
            return is_near and bool(re.fullmatch(effect.completes, first.name))
        return step.node in made

    def _against(self, first: Step, visits: list[Step]) -> Iterator[Doubt]:
        """Why this statement may not be what the trace shows, whatever else there is."""
        anchor, resolver = self.anchor, self.walk.resolver
        blocked = [s.route.doubt or revision.closed_guard(resolver, anchor, s) for s in visits]
        yield from filter(None, blocked[:1] if all(blocked) else ())
        yield from filter(None, [self._gives_later(first)])
        yield from revision.of_durations(resolver, anchor, visits)
        yield from count_doubts(resolver, anchor, visits)
        yield from (
            shown.runtime_doubts(anchor) if first.name not in ("gc", "runFinalization") else ()
        )
        is_jvm = first.place.file.family == JVM
        if (
            is_jvm
            and first.fits("sleep")
            and first.effect
            and first.effect.unit
            and first.use.is_unread
        ):
            yield doubt("namesake", name=first.name)
        if anchor.activity == "wait" and first.name == "synchronized":
            yield doubt("no_contention")
        if shown.is_blocked_in(anchor, "disk_syncs") and not (first.effect and first.effect.syncs):
            yield doubt("no_sync")
        # A manager may call its service by another name, but then by a related one.
        named = shown.transaction(anchor)
        if named and first.name not in named[1] and not _words(first.name) & _words(named[1][0]):
            yield doubt("other_transaction", name=named[0])

    def _conditions(self, visits: list[Step]) -> list[Doubt]:
        """None if it always runs, by one of its routes."""
        guards = [first_condition(self.walk.resolver, self.anchor, each) for each in visits]
        if self.anchor.activity == "sleep":
            guards = [
                g or next(iter(s.own_guards), None) for g, s in zip(guards, visits, strict=True)
            ]
        found = [
            each.route.other_body or (guard and doubt("conditional", guard.location))
            for each, guard in zip(visits, guards, strict=True)
        ]
        return [found[0]] if found[0] and all(found) else []

    def _is_each_call(self, visits: list[Step]) -> bool:
        """A library can make the same call, so ours must account for every one in the trace."""
        anchor, named = self.anchor, shown.transaction(self.anchor)
        if not named or any(is_listed(each, "cached") for each in named[1]):
            return False
        seen = sum(each.count for each in anchor.binder_calls if each.method == named[0])
        is_sure = not any(self._conditions([each]) or each.route.doubt for each in visits)
        times = most_times(self.walk.resolver, visits)
        return is_sure and times is not None and times * max(anchor.count, 1) == seen

    def _gives_later(self, step: Step) -> Doubt | None:
        call, place = step.use.call, step.place
        if not call:
            return None
        # Room runs a DAO's function on its own threads if it suspends or returns a stream.
        declared = [each.declaration for each in self.walk.resolver.members(call, place)[0]]
        if any(
            "suspend" in d.modifiers or is_listed((d.type or "").partition("<")[0], "reactive")
            for d in declared
        ):
            return doubt("works_elsewhere", name=step.name)
        may_suspend = any("suspend" in each.modifiers for each in place.declaration.outward())
        awaits = (
            call.name.startswith("await")
            and may_suspend
            and not any(map(_BLOCKING_AWAIT.search, step.use.words))
        )
        suspends = (
            awaits
            or call.name == "delay"
            or step.use.words & {"async", "Deferred", "Job", "launch"}
        )
        is_blocking = any(each.name == "runBlocking" for each in _takers(step))
        is_operator = call.name == "delay" and call.receiver is not None
        if place.file.family == JVM and (is_operator or (suspends and not is_blocking)):
            return doubt("suspends", name=step.name)
        return None


def _takers(step: Step) -> list[Call]:
    """The calls in whose lambdas the way to it lies."""
    places = [step.place, *(place for place, _ in step.route.hops)]
    return [
        body.passed_to for each in places for body in each.declaration.outward() if body.passed_to
    ]


def _is_nested(one: Call, other: Call) -> bool:
    return one in parts_of(other) or other in parts_of(one)


def _several(reason: str, steps: Sequence[Step]) -> list[Doubt]:
    count = len({(step.statement, step.name) for step in steps}) - 1
    more = f", as can {count} more" * (count > 0)
    first = (
        min(steps, key=lambda step: not step.use.is_library, default=None)
        if reason != "rival"
        else next(iter(steps), None)
    )
    return [doubt(reason, first.location, name=first.name, more=more)] if first else []


def _words(text: str) -> set[str]:
    return {each.lower() for each in re.findall(r"[A-Z]?[a-z]+", text)} - _FILLER_WORDS
