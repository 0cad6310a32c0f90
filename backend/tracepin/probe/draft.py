"""A probe while it is written: the sections so far, and what was left out."""

from collections.abc import Callable, Iterable, Sequence

from tracepin.domain.anchor import Anchor
from tracepin.domain.probe import SECTION_COST_MS, Section, SkipCode, Skipped
from tracepin.domain.source import Location
from tracepin.domain.units import counted, ms
from tracepin.probe.code import Code
from tracepin.probe.descent import Candidate, Descent
from tracepin.probe.file import ProbedFile
from tracepin.probe.loops import Loops
from tracepin.probe.reasons import skipped

_LOOPS_NAMED = 5
_NOTICEABLE_SHARE = 0.2
_EACH = f"A section costs about {SECTION_COST_MS * 1000:.0f} µs"


class Draft:
    """`may_show` says whether a file's text may be in the diff."""

    def __init__(
        self, code: Code, anchor: Anchor, max_sections: int, may_show: Callable[[Location], bool]
    ) -> None:
        self._code, self._anchor, self._max, self._may_show = code, anchor, max_sections, may_show
        self._loops = Loops(code, anchor)
        self._files: dict[str, ProbedFile] = {}
        self._chosen: list[Candidate] = []
        self._skipped: dict[Location, SkipCode] = {}
        self._tight: list[Location] = []
        self._is_full = False

    def cover(self, sites: Sequence[Location], suspects: Sequence[Location]) -> None:
        measured = {each.name for each in self._anchor.children}
        descent = Descent(self._code, self._loops, measured, self._max)
        candidates = descent.candidates(sites, suspects)
        self._skipped |= descent.unreadable
        self._is_full = descent.is_cut_short
        # What was timed before keeps its section, or its time would pass for the finding's. It is
        # not counted, so that each probe gets further than the last.
        again = [each for each in candidates if descent.is_measured(each.step)]
        new = [each for each in candidates if each not in again]
        for candidate in again:
            self._consider(candidate)
        most = self._max + len(self._chosen)
        for candidate in filter(self._is_worth_a_section, new):
            if len(self._chosen) >= most:
                self._is_full = True
                break
            self._consider(candidate)

    @property
    def sections(self) -> list[Section]:
        return [
            Section(
                label=each.step.file.label(each.step.statement),
                location=each.step.location,
                in_loop=each.frequency != self._loops.at_site,
            )
            for each in self._chosen
        ]

    @property
    def skipped(self) -> list[Skipped]:
        return [skipped(location, code) for location, code in self._skipped.items()]

    @property
    def diff(self) -> bytes:
        return b"".join(file.patch.diff() for _, file in sorted(self._files.items()))

    @property
    def shown(self) -> list[Location]:
        files = (file for _, file in sorted(self._files.items()))
        return [file.source.location(hunk) for file in files for hunk in file.patch.hunks()]

    @property
    def warnings(self) -> list[str]:
        found = []
        if loops := [loop for each in self._chosen for loop in each.frequency.open_loops]:
            found.append(
                f"Sections stand inside {_named(loops)}. {_EACH}, so in a tight loop it costs "
                "more than it measures. Distrust one that the next trace shows as that short."
            )
        if self._tight:
            found.append(
                f"Statements inside {_named(self._tight)} got no section: in a tight loop one "
                "would cost more than it measures. Their time counts as the loop's."
            )
        cost_ms = SECTION_COST_MS * sum(each.frequency.passes for each in self._chosen)
        if 0 < self._anchor.total_ms * _NOTICEABLE_SHARE < cost_ms:
            found.append(
                f"{_EACH}, so these may add {ms(cost_ms)} to the {ms(self._anchor.total_ms)} "
                "that they measure. Ask for fewer."
            )
        if self._is_full:
            found.append(
                f"It stops at {counted(self._max, 'section')}, with more code below. Probe the "
                "next trace's finding to go on below the heaviest."
            )
        return found

    def _is_worth_a_section(self, candidate: Candidate) -> bool:
        step = candidate.step
        is_idle = not (candidate.is_suspect or step.does_work or step.statement.may_run_code)
        return not is_idle and not step.file.has_section(step.statement)

    def _consider(self, candidate: Candidate) -> None:
        step, frequency = candidate.step, candidate.frequency
        if step.file.has_section(step.statement):
            return
        loop = frequency.tight
        if frequency.open_loops and not candidate.is_suspect and self._loops.is_quick(step):
            loop = loop or frequency.open_loops[-1]
        if not self._may_show(step.location):
            self._skipped[step.location] = "outside_grant"
        elif loop:
            self._skipped[step.location] = "tight_loop"
            self._tight.append(loop)
        elif code := self._code.refusal(step):
            if step.does_work or candidate.is_suspect:
                self._skipped[step.location] = code
        else:
            step.file.wrap(step.statement)
            self._files[step.location.file_path] = step.file
            self._chosen.append(candidate)


def _named(loops: Iterable[Location]) -> str:
    places = list(dict.fromkeys(map(str, loops)))
    more = f" and {len(places) - _LOOPS_NAMED} more" if places[_LOOPS_NAMED:] else ""
    return f"the loop{'s' * bool(places[1:])} at {', '.join(places[:_LOOPS_NAMED])}{more}"
