"""Which parts of the account are large enough to be findings."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from tracepin.analysis.breakdown import functions
from tracepin.analysis.breakdown.account import Branch
from tracepin.analysis.breakdown.parts import Division, Key, Part, divide
from tracepin.analysis.breakdown.roots import Account
from tracepin.skills.parameters import values_for
from tracepin.skills.recording import Recording

# With this many frames, work that made none of them late is known to be harmless.
_ENOUGH_FRAMES = 30
# Fewer samples than this are chance.
_ENOUGH_SAMPLES = 3
# Above this Android vitals calls even a hot start slow to respond, whatever its parts are.
_SLOW_START_NS = 500e6
_DRAWS = ("main", "ui", "render")


@dataclass
class Finding:
    part: Part
    # Only its instances in a felt wait count: the others did no harm.
    is_felt_only: bool = False


def findings_of(account: Account, recording: Recording) -> tuple[list[Finding], Division]:
    judge = _Judge(account, recording)
    division = divide(account)
    sections = [f.part.key for f in judge.findings(division) if f.part.key.kind == "section"]
    if apart := list(judge.hot_functions(division, sections)):
        division = divide(account, {*sections, *apart})
    return list(judge.findings(division)), division


class _Judge:
    def __init__(self, account: Account, recording: Recording) -> None:
        self._recording = recording
        self._main = _bars(recording, "main_thread_sections")
        self._workers = _bars(recording, "worker_sections")
        self._stretches = _bars(recording, "unnamed_work")
        self._ui = _bars(recording, "flutter_ui")
        self._calls = _bars(recording, "hot_code" if account.sample_ns else "traced_methods")
        roots = [root for root in account.roots if root.name.kind != "frame"]
        self._felt = [root for root in roots if root.name.kind != "thread"]
        self._busy = sum(_running(root) for root in roots)
        self._span = recording.focus.end_ts - recording.focus.start_ts
        self._sample = account.sample_ns
        self._shows_frames = account.frame_count >= _ENOUGH_FRAMES
        self._is_profile = not (self._felt or account.frame_count or recording.has("sections"))
        self._repeats = account.repeats

    def findings(self, division: Division) -> Iterator[Finding]:
        parts = [part for part in division.parts.values() if part.total]
        largest = {self._largest(root, parts) for root in self._felt}
        on_main = sum(part.total for part in parts if part.key.on_main or part.blamed)
        ours = sum((part.blamed for part in parts if part.role != "render"), Counter[Branch]())
        for part in parts:
            kind = part.key.kind
            if kind in ("gpu", "surface_flinger"):
                continue  # on no thread, so only the skills of frames can read them
            # Whoever picks a section or a range wants its largest parts, however small.
            is_picked = self._recording.focus.is_narrowed and kind in ("section", "stretch")
            if is_picked and (part.key.on_main or part.blamed) and 10 * part.total >= on_main:
                yield Finding(part)
            elif kind in ("rest", "outside") and _has_findings_inside(part):
                continue  # what those leave is many small things, and no cause
            elif kind == "function" or self._is_costly(part):
                yield Finding(part)
            elif part in largest or any(self._is_felt(part, r, ours[r]) for r in part.blamed):
                yield Finding(part, is_felt_only=True)

    def hot_functions(self, division: Division, sections: list[Key]) -> Iterator[Key]:
        parts = [part for key, part in division.parts.items() if key not in sections]
        on_main, elsewhere = (
            functions.stacks_of(
                branch
                for part in parts
                for branch in part.branches
                if branch.thread and branch.thread.role in roles
            )
            for roles in (("main",), ("ui", "render", "worker"))
        )
        home = functions.home_of(self._recording.focus.process, on_main + elsewhere)
        for is_main, weights in ((True, on_main), (False, elsewhere)):
            least = self._least_function(is_main)
            for name in functions.owners_of(weights, home, least, self._busy / 10 * is_main):
                yield Key("function", name, is_main)

    def _least_function(self, on_main: bool) -> float:
        least = self._calls["main_ms"] * (1 if on_main else 2)
        least = max(least, self._busy / (100 if on_main else 10))
        if self._is_profile:  # it was recorded to see what is largest, however short it is
            least = min(least, self._busy * (self._calls["share_percent"] if on_main else 0.1))
        return max(1, least, min(_ENOUGH_SAMPLES * self._sample, self._busy))

    def _largest(self, root: Branch, parts: list[Part]) -> Part | None:
        """A wait that was felt is never left without its largest part."""
        if root.name.kind == "startup" and root.total < root.count * _SLOW_START_NS:
            return None
        # A name leads somewhere, so it is worth twice the time.
        part = max(
            parts,
            key=lambda part: part.blamed[root] / (1 + (part.key.kind in ("outside", "system"))),
            default=None,
        )
        return part if part and part.blamed[root] > 0 else None

    def _is_felt(self, part: Part, root: Branch, ours: int) -> bool:
        """`ours` is the root's time on the threads that run the app's code."""
        ns, kind, bars = part.blamed[root], part.key.kind, self._main
        is_start = root.name.kind == "startup"
        if part.is_label:
            least = bars["long_ms"] / 3 * root.count if is_start else bars["long_ms"]
            return ns >= min(2 * least + ours / 100, max(least, ours / 25))
        if kind in ("system", "render_thread", "outside") or part.ceded.total() > 2 * part.total:
            # Every wait has some of these, and no name in them leads to code.
            return ns >= max(
                2 * bars["repeats_ms"] * (root.count if is_start else 1), root.total / 3
            )
        if kind == "stretch" and ns < self._stretches["long_ms"]:
            return False
        if part.role == "ui":
            return ns >= self._ui["late_ms"]
        if is_start:
            share = min(root.total * bars["startup_percent"], 2 * bars["repeats_ms"] * root.count)
            return ns >= max(2 * bars["long_ms"] * root.count, share)
        return ns >= max(2 * bars["long_ms"], ours / 10)

    def _is_costly(self, part: Part) -> bool:
        """By its own size, whether or not anything was seen to wait for it."""
        if part.role == "platform" or part.head.name.origin == "runtime":
            return False
        if part.key.kind == "rest":
            return self._is_busy_thread(part)
        if not part.key.on_main:
            return part.key.kind == "section" and self._is_busy_worker(part)
        bars, unblamed = self._main, part.total - part.blamed.total()
        # Work in frames that were on time is harmless, if there are enough of them to tell.
        unfelt = unblamed - part.in_frames * self._shows_frames
        is_much = unfelt >= max(bars["repeats_ms"], self._span / 10)
        if part.key.kind == "stretch":
            return is_much or (unfelt >= self._stretches["repeats_ms"] and not self._shows_frames)
        row = self._repeats.get(part.key.name)
        if part.key.kind != "section" or not row or unblamed < part.total / 3:
            return False
        median, worst = row["median_ms"] * 1e6, row["worst_ms"] * 1e6
        if not part.is_label:
            return bool(worst >= bars["long_ms"] and not self._shows_frames)
        # But a callback that draws nothing makes no frame late, however long it takes.
        is_heavy = median >= bars["long_ms"] or worst >= max(2 * bars["long_ms"], unblamed / 10)
        if is_heavy or unblamed >= max(bars["repeats_ms"], self._span / 4):
            return True
        is_repeated = unfelt >= bars["repeats_ms"] and median >= 1e6
        return unfelt >= part.total / 3 and bool(worst >= bars["long_ms"] or is_repeated or is_much)

    def _is_busy_worker(self, part: Part) -> bool:
        """Sleeping there harms nobody."""
        states, bars = part.states, self._workers
        # A bare "Lock contention on" names no code, and is often the runtime's own.
        if states["lock"] >= max(bars["lock_ms"], states.total() / 3):
            return not part.key.name.startswith("Lock contention on")
        # An app that draws smoothly has workers too, which do a little for each frame or request.
        is_little = states["cpu"] < max(5 * bars["cpu_ms"], self._span / 10)
        is_brief = part.head.longest[0] < bars["cpu_ms"]
        if self._shows_frames and (part.role in _DRAWS or (is_brief and is_little)):
            return False
        # With no scheduling data it may only have waited. That is told if nothing else is.
        is_alone = not (self._felt or self._shows_frames)
        ran = states["cpu"] + states["unknown"] * is_alone
        least = max(bars["cpu_ms"], states.total() / 4, min(5 * bars["cpu_ms"], self._busy / 4))
        return part.is_label and ran >= least

    def _is_busy_thread(self, part: Part) -> bool:
        """No section and no one function stands for its time."""
        if any(branch.name.kind == "function" for branch in part.branches):
            if self._shows_frames and part.role in _DRAWS:
                return False
            share = 3 if part.role == "worker" else 5
            return part.total >= max(self._least_function(part.key.on_main), self._busy / share)
        least = max(5 * self._workers["cpu_ms"], self._span / 2, 0.8 * part.head.states["cpu"])
        return part.role == "worker" and not self._shows_frames and part.states["cpu"] >= least


def _has_findings_inside(part: Part) -> bool:
    return 5 * sum(ns for key, ns in part.ceded.items() if key.kind == "function") >= part.total


def _bars(recording: Recording, skill: str) -> dict[str, float]:
    """A skill's thresholds, in nanoseconds and as fractions."""
    values = values_for(recording.catalog.get(skill), recording.thresholds.get(skill, {}))
    return {
        name: float(str(value)) * (1e6 if name.endswith("_ms") else 0.01)
        for name, value in values.items()
    }


def _running(root: Branch) -> int:
    is_main = bool(root.thread and root.thread.role == "main")
    return root.total if is_main else root.states["cpu"] + root.states["unknown"]
