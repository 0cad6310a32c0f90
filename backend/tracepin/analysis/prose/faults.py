"""The figures, lines and words of a text that our own reading does not bear out.

A figure or a line counts only in a sentence that names one subject, and only if it is that
subject's, in the sense that the words beside it give. All else is a fault, though it may be true.
"""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, permutations
from typing import Literal

from tracepin.analysis.numbers import Number, Quantity
from tracepin.analysis.prose import subjects
from tracepin.analysis.prose.names import Mention, Names, is_same_name
from tracepin.analysis.prose.places import Place, Span
from tracepin.analysis.prose.sentences import Clause, Cue, Figure, Sentence, read
from tracepin.analysis.prose.subjects import Fact, Subject, fact
from tracepin.domain.analysis import Analysis
from tracepin.domain.claim import Claim

_START_TYPE = re.compile(r"\b(cold|warm|hot)(?=[ -](?:start|launch))", re.IGNORECASE)
_GOES_ON = re.compile(r"\W*(?:it|its|this|that|they)\b", re.IGNORECASE)
_WRITTEN_SLEEP = re.compile(r"\bsleep\((\d[\d_]{0,12})L?\)")
_NOT_ONE = "Its sentence must name exactly one finding."


@dataclass(frozen=True)
class Fault:
    kind: Literal["figure", "place", "words"]
    span: Span
    reason: str


class Checker:
    def __init__(self, result: Analysis, claim: Claim | None = None) -> None:
        """With a claim, a sentence that names nothing is about it, and one may name several."""
        self._result = result
        self._own = subjects.subjects_of(claim, result) if claim else []
        taken = {each.name for each in self._own}
        others = chain(subjects.findings_of(result), subjects.nodes_of(result))
        self._subjects = [*self._own, *(each for each in others if each.name not in taken)]
        self._names = Names(self._subjects)
        self._wholes = subjects.wholes_of(result)
        verified = [each for each in result.claims if each.trace_status == "verified"]
        # A model's finding about several anchors is one finding.
        self._groups = [
            set(map(subjects.name_of, each.anchors)) for each in verified if each.author == "model"
        ]
        self._ours = [result.summary, *(c.text for c in verified if c.author == "built_in")]

    def names_its_anchor(self, text: str) -> bool:
        mentions = self._names.mentions(text, [])
        return any(self._own[0].name in each.names for each in mentions)

    def faults(self, text: str) -> list[Fault]:
        found, last = list[Fault](), list[Subject]()
        for sentence in read(text, self._names):
            choices = self._choices(sentence)
            before = last if _GOES_ON.match(sentence.text) else []
            trials = [(list(self._in_sentence(sentence, each, before)), each) for each in choices]
            faults, about = min(trials, key=lambda trial: len(trial[0]))
            found += [] if self._is_ours(sentence) else faults
            found += _in_quoted_sleeps(text, sentence, about)
            last = about or before
        types = {each.type for each in self._result.startups}
        for each in _START_TYPE.finditer(text):
            if types and each[1].lower() not in types and None not in types:
                found.append(Fault("words", each.span(), f"No {each[1]} start was recorded."))
        return sorted(found, key=lambda fault: fault.span)

    def _is_ours(self, sentence: Sentence) -> bool:
        """Word for word. Outside the summary, one that names no finding could be about another."""
        texts = self._ours if any(n.mention.is_finding for n in sentence.names) else self._ours[:1]
        words = sentence.text.lstrip("0123456789.-*> ")
        return words.endswith(".") and any(f". {words}" in f". {each}" for each in texts)

    def _choices(self, sentence: Sentence) -> list[list[Subject]]:
        """What it may be about. A name may be that of a finding on each of two threads."""
        mentions = [each.mention for each in sentence.names if each.mention.subjects]
        direct = [each for each in mentions if not each.is_by_code]
        leading = [n.mention for n in sentence.names if n.mention in direct and not n.is_aside]
        named = (
            [each for each in direct if each.is_finding] or leading[:1] or direct[:1] or mentions
        )
        if self._own and not any(each.is_finding and not each.is_by_code for each in named):
            return [self._own[:1]]
        landmarks = [each.mention for each in sentence.names if each.is_landmark]
        if all(each in landmarks for each in named):
            return [self._own[:1]]
        common = set.intersection(*(each.names for each in named))
        if len(common) == 1:
            shown = [each.shown for each in mentions]
            return [
                [each]
                for each in named[0].subjects
                if each.name in common
                and not (each.is_one_callers and not _is_among(each.parents[0], shown))
            ] or [[]]
        return [list({each.name: each for m in named for each in m.subjects[::-1]}.values())]

    def _in_sentence(
        self, sentence: Sentence, about: list[Subject], before: list[Subject]
    ) -> Iterator[Fault]:
        is_one = len(about) == 1 or (
            bool(about) and (bool(self._own) or {each.name for each in about} in self._groups)
        )
        for clause in sentence.clauses:
            here = _named_in(clause, about) or about
            for figure in clause.figures:
                facts = (
                    self._facts_for(figure, clause, sentence, about) if is_one or not about else []
                )
                if not (
                    _is_borne_out(figure, facts)
                    or (not about and self._is_headline(figure, clause))
                ):
                    yield Fault("figure", figure.number.span, _figure_reason(figure, here, is_one))
            for span, place in clause.places:
                known = [
                    p
                    for each in (here if place.lines else here or self._subjects)
                    for p in each.places
                ]
                if (place.lines and not is_one) or not place.is_among(_meant(clause, known)):
                    reason = f"It is not that line of `{here[0].name}`." if is_one else _NOT_ONE
                    yield Fault("place", span, reason)
            yield from _in_words(clause, here or before, about)

    def _facts_for(
        self, figure: Figure, clause: Clause, sentence: Sentence, about: list[Subject]
    ) -> list[Fact]:
        wholes = self._wholes
        if not about:
            # A name that the result does not know may be what the figure is said of.
            if any(not each.is_aside for each in clause.names or sentence.names) or figure.spent_in:
                return []
            whole = clause.whole or next((c.whole for c in sentence.clauses if c.whole), None)
            return [*wholes[whole or ""].facts, *wholes[""].facts]
        if "whole" in figure.tags:
            return [f for each in (*about, *wholes.values()) for f in each.facts]
        named = _named_in(clause, about)
        if clause.whole and not named and not _is_said_of_it(figure, clause):
            return wholes[clause.whole].facts
        if len(about) > 1 and (len(named) != 1 or figure.tags & {"sum", "more", "less", "apart"}):
            group = named if len(named) > 1 else _in_order(sentence, about)
            return list(_between(group, self._result))
        subject = named[0] if named else about[0]
        other = figure.spent_in if figure.spent_in and _parts(subject, figure.spent_in) else None
        other = other or _other_owner(figure, clause, sentence, subject)
        if not other:
            return subject.facts
        parts = _parts(subject, other)
        shares = [_share(part, subject) for part in parts]
        return [*(f for part in parts for f in part.facts), *filter(None, shares)]

    def _is_headline(self, figure: Figure, clause: Clause) -> bool:
        """One that has no cue of its own goes by the words of its title."""
        words = set(
            re.findall(r"[a-z]{4}", " ".join(w[:4] for w in clause.outline.lower().split()))
        )
        return not (clause.names or figure.is_negated) and any(
            figure.number.fits(Quantity(each.value, each.unit), figure.manner)
            and not words.isdisjoint(w[:4] for w in each.title.lower().split() if w != "time")
            for each in self._result.figures
            if each.scene not in ("startup", "frames")
        )


def _in_quoted_sleeps(text: str, sentence: Sentence, about: Sequence[Subject]) -> Iterator[Fault]:
    """Other numbers in code are no measurements. This one says how long its subject slept."""
    slept = [f for each in about for f in each.facts if "sleep" in f.needs | f.allows]
    for found in _WRITTEN_SLEEP.finditer(text, *sentence.span):
        number = Number(found[1], int(found[1].replace("_", "")), 0, "ms", found.span())
        if about and not any(number.fits(each.quantity, "about") for each in slept):
            yield Fault("figure", found.span(), f"`{about[0].name}` did not sleep that long.")


def _is_borne_out(figure: Figure, facts: Sequence[Fact]) -> bool:
    return not figure.is_negated and any(
        each.needs <= figure.tags <= each.needs | each.allows
        and figure.number.fits(each.quantity, figure.manner)
        for each in facts
    )


def _figure_reason(figure: Figure, about: Sequence[Subject], is_one: bool) -> str:
    if math.isnan(figure.number.value):
        return "Write a figure in digits, so that it can be checked."
    if not is_one:
        return _NOT_ONE
    names = " and ".join(f"`{each.name}`" for each in about)
    return f"That figure is not what reading {names} again gives, in the sense of its words."


def _named_in(clause: Clause, about: Sequence[Subject]) -> list[Subject]:
    direct = (each.mention for each in clause.names if not each.mention.is_by_code)
    return list({s.name: s for m in direct for s in about if s.name in m.names}.values())


def _in_order(sentence: Sentence, about: Sequence[Subject]) -> list[Subject]:
    return list({s.name: s for c in sentence.clauses for s in _named_in(c, about)}.values())


def _is_said_of_it(figure: Figure, clause: Clause) -> bool:
    """In "..., which is 35% of the start" and "..., 801 ms of the start", the start is no owner."""
    after = clause.outline.rpartition("#")[2]
    is_a_share = figure.number.measure == "percent" and "janky" not in figure.tags
    return is_a_share or bool(re.match(r" (?:of|during|in|at|to|from) ", after))


def _other_owner(
    figure: Figure, clause: Clause, sentence: Sentence, subject: Subject
) -> Mention | None:
    """The name that the figure is said of, if that is not the subject's."""

    def is_it(mention: Mention) -> bool:
        return subject.name in mention.names and not mention.is_by_code

    if figure.spent_in and is_it(figure.spent_in):
        return None
    is_named_here = any(is_it(each.mention) for each in clause.names)
    for names in (clause.names, sentence.names):
        for each in (n for n in names if not n.is_aside and n.at < figure.at):
            # "The `Thread.sleep` in `Cache.warm` takes 40 ms."
            is_detail = is_named_here and (each.mention.is_by_code or not each.mention.subjects)
            if not (is_detail and not _is_among(each.mention.shown, subject.parents)):
                return None if is_it(each.mention) else each.mention
    later = [each.mention for each in sentence.names]
    return (
        next((each for each in later if each.is_by_code), None)
        if not any(map(is_it, later))
        else None
    )


def _parts(subject: Subject, mention: Mention) -> list[Subject]:
    if subject.name in mention.names and not mention.is_by_code:
        return []
    return [each for each in subject.parts if is_same_name(each.name, mention.shown)]


def _share(part: Subject, whole: Subject) -> Fact | None:
    if not (part.size and whole.size and whole.size.value):
        return None
    return fact(100 * part.size.value / whole.size.value, "percent", "", "total cost of_name")


def _is_among(name: str, names: Sequence[str]) -> bool:
    return any(is_same_name(name, each) for each in names)


def _between(group: Sequence[Subject], result: Analysis) -> Iterator[Fact]:
    """What can be worked out from several, in the order in which they are named."""
    sizes = [each.size for each in group if each.size and each.size.value]
    if len(sizes) < len(group) or len({each.measure for each in sizes}) != 1:
        return
    measure, values = sizes[0].measure or "", [each.value for each in sizes]
    common = set.intersection(*({t for t, holds in each.traits.items() if holds} for each in group))
    # One inside another would be counted twice.
    if not any(_is_among(a.name, b.parents) for a, b in permutations(group, 2)):
        allows = " ".join(["sum total cost", *_throughout(group)])
        yield fact(sum(values), measure, "", allows)
        if {"startup", "main"} <= common:
            yield from subjects.shares_of_start(sum(values), result, allows)
    if len(values) == 2:
        first, second = values
        way = "more" if first > second else "less"
        doing = " ".join(["cost", *_throughout(group)])
        yield fact(abs(first - second), measure, way, doing)
        yield fact(abs(first - second), measure, "apart", doing)
        yield fact(100 * abs(first - second) / second, "percent", way, doing)
        yield fact(max(values) / min(values), "count", way, doing)
        yield fact(100 * first / second, "percent", "of_name", doing)


def _throughout(group: Sequence[Subject]) -> set[str]:
    """The states that each was in for all of its time."""
    return set.intersection(*(set(each.facts[0].allows) for each in group)) & set(group[0].traits)


def _meant(clause: Clause, known: Sequence[Place]) -> list[Place]:
    """Where it sleeps is not where its section is written."""
    roles, has_cause = clause.tags("roles"), any(each.role == "cause" for each in known)
    if "site" in roles and "cause" not in roles:
        return [each for each in known if each.role == "site"]
    if has_cause and "site" not in roles and (roles or clause.tags("states")):
        # Such as where a callback was set, or what the other side of a wait did.
        beside = () if clause.is_other_side else ("related",)
        return [each for each in known if each.role not in ("site", *beside)]
    return list(known)


def _in_words(clause: Clause, here: Sequence[Subject], about: Sequence[Subject]) -> Iterator[Fault]:
    leading = next((each.mention for each in clause.names if not each.is_aside), None)
    is_anothers = (
        leading and leading.subjects and not _named_in(clause, about) and not leading.is_by_code
    )
    if clause.is_other_side or is_anothers:
        return
    for cue in clause.cues:
        if cue.is_advice or cue.is_attached:
            continue
        if cue.group in ("states", "traits"):
            yield from _unless_it_holds(cue, here)
        elif cue.tag in ("more", "less") and len(pair := _named_in(clause, about)) == 2:
            first, second = (each.size.value if each.size else 0 for each in pair)
            if ((first > second) == (cue.tag == "more")) == cue.is_negated:
                yield Fault("words", cue.span, "The trace has it the other way round.")


def _unless_it_holds(cue: Cue, about: Sequence[Subject]) -> Iterator[Fault]:
    tag = f"some {cue.tag}" if cue.is_in_part and cue.group == "states" else cue.tag
    for subject in about:
        holds = subject.traits.get(tag)
        if holds is None:
            yield Fault("words", cue.span, f"The trace does not show that of `{subject.name}`.")
        elif holds == cue.is_negated:
            yield Fault("words", cue.span, f"The trace shows otherwise of `{subject.name}`.")
        else:
            continue
        return
