"""Which app a trace is about. Real traces hold bystanders that are busier than it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from tracepin.domain.analysis import Candidate, Process
from tracepin.domain.errors import NotFound
from tracepin.skills.recording import Record

_NAMED_IN_CONFIG = re.compile(r'\b(?:atrace_apps|process_cmdline|target_cmdline): "([^"*]+)"')
_PID_IN_CONFIG = re.compile(r"\b(?:target_)?pid: (\d+)")
# They run, draw or are named by a stock config in almost every trace, which proves nothing.
_SYSTEM_APPS = re.compile(
    r"systemui|ndroid\.systemu|launcher|\.home$|wallpaper|inputmethod|honeyboard|swiftkey"
    r"|com\.android\.(shell|traceur)|\.android\.gms|^system_server$",
    re.IGNORECASE,
)
_THREAD_NAME_CHARS = 15
# An app in the background may draw a few frames, for a toast or a floating window.
_STRAY_FRAMES = 10
_MAX_CANDIDATES = 50
# By a config, a profiler's target, or being the first process of a dump.
_MADE_FOR_IT = "the recording was made for it"


@dataclass(frozen=True)
class Signs:
    """A row of the skill `processes`."""

    upid: int | None
    pid: int | None
    uid: int | None
    name: str
    has_name: bool
    is_app: bool
    is_in_front: bool
    launches: int
    anrs: int
    frames: int
    inputs: int
    profile_rows: int
    section_ms: float
    cpu_ms: float
    first_ts: str | None
    last_ts: str | None

    @property
    def has_data(self) -> bool:
        """Of its own. Scheduling data covers every process."""
        return bool(self.section_ms or self.profile_rows or self.frames)

    @property
    def is_users_app(self) -> bool:
        return self.is_app and not _SYSTEM_APPS.search(self.name)

    def is_one_of(self, packages: Sequence[str]) -> bool:
        return any(belongs_to(self.name, package) for package in packages)


def belongs_to(process_name: str, package: str) -> bool:
    """Allows a suffix such as `.debug` or `:remote`, and a name cut to a thread's length."""
    has_suffix = process_name.startswith((f"{package}:", f"{package}."))
    return process_name == package or has_suffix or _is_cut(process_name, package)


def _is_cut(process_name: str, package: str) -> bool:
    return len(process_name) == _THREAD_NAME_CHARS and package.endswith(process_name)


class Processes:
    """A trace's processes, likeliest first."""

    def __init__(self, rows: Sequence[Record], config: str | None) -> None:
        processes = [Signs(**row) for row in rows]
        pids = set(map(int, _PID_IN_CONFIG.findall(config or "")))
        names = [
            *_NAMED_IN_CONFIG.findall(config or ""),
            *(each.name for each in processes if each.pid in pids),
        ]
        # Configs name lmkd in order to record the kills of other processes.
        self._configured = [name for name in dict.fromkeys(names) if name != "lmkd"]
        # The app that the recording was made for.
        self._meant = [name for name in self._configured if not _SYSTEM_APPS.search(name)]
        self._ranked = sorted(processes, key=self._likelihood, reverse=True)
        self._active = [each for each in self._ranked if each.has_data]

    def candidates(self) -> list[Candidate]:
        busy = (each for each in self._ranked if each.has_data or (each.is_app and each.cpu_ms))
        ordered = sorted(busy, key=lambda each: not each.is_users_app)
        return [Candidate(name=each.name, pid=each.pid) for each in ordered[:_MAX_CANDIDATES]]

    def holds(self, process: Process) -> bool:
        """False for an app that only the config knows of."""
        return any(each.upid == process.upid for each in self._ranked)

    def named(self, wanted: str) -> Process:
        """By its pid, only that process; by its name, every life of the app."""
        by_pid = [each for each in self._ranked if str(each.pid) == wanted]
        found = (
            by_pid
            or [each for each in self._ranked if each.name == wanted]
            or [each for each in self._ranked if belongs_to(each.name, wanted)]
            or (self._unnamed() if wanted in self._configured else [])
        )
        if found:
            process = self._described(found[0], "you named it")
            process.is_named, process.other_pids = True, [] if by_pid else process.other_pids
            return process
        # A pasted stack seldom names its app, and `tracepin.toml` names it for every run.
        if self._is_one_unnamed() and not wanted.isdigit():
            process = self._described(self._active[0], "it is the only one, and has no name")
            return process.model_copy(update={"name": wanted, "runners_up": []})
        names = list(dict.fromkeys(each.name for each in self._active or self._ranked))[:6]
        raise NotFound(
            f"The trace has no process `{wanted}`. Its likeliest are: {', '.join(names) or 'none'}."
            " `tracepin skill run processes TRACE` lists them all.",
            code="PROCESS_NOT_FOUND",
        )

    def likeliest(self, source_ids: Sequence[str]) -> Process | None:
        for reason, fitting in self._rules(source_ids):
            if fitting:
                return self._guessed(fitting[0], reason)
        if not self._configured:
            return None
        name = (self._meant or self._configured)[0]
        reason = "the recording's config names it, though it never ran"
        return Process(name=name, reason=reason, runners_up=self._runners_up(name))

    def _rules(self, source_ids: Sequence[str]) -> Iterator[tuple[str, list[Signs]]]:
        """Each reason to choose a process, strongest first, with the processes that it fits."""
        active, meant = self._active, self._meant
        if self._is_one_unnamed():
            yield "it is the only process with any data", active
        declared = [each for each in active if each.is_one_of(source_ids)]
        declared.sort(key=lambda each: (not each.is_one_of(meant), each.name not in source_ids))
        yield "the source declares its id", declared
        yield _MADE_FOR_IT, [each for each in active if each.is_one_of(meant)]
        if meant and not self._lists_the_meant():
            yield "it has the data that the recording's config asked for", self._unnamed()

        apps = [each for each in active if each.is_users_app]
        most_frames = max((each.frames for each in active), default=0)
        drawing = [each for each in apps if each.frames >= min(_STRAY_FRAMES, most_frames / 5) > 0]
        yield "the system reported an ANR in it", [each for each in apps if each.anrs]
        yield "it was launched during the trace", [each for each in apps if each.launches]
        yield "it handled the user's input, and drew", [each for each in drawing if each.inputs]
        if not meant:
            yield "it is the app that drew the most frames", drawing
        # Nobody used another app, so one that only ran beside the meant one is no answer.
        for reason, names in (
            (_MADE_FOR_IT, meant),
            ("the source declares its id", source_ids if not (meant or active) else []),
        ):
            yield reason, [each for each in self._ranked if each.is_one_of(names)]
        if not meant:
            yield from self._guesses(apps)

    def _guesses(self, apps: list[Signs]) -> Iterator[tuple[str, list[Signs]]]:
        active = self._active
        yield "it handled the user's input, and drew", [p for p in active if p.inputs and p.frames]
        yield "it was launched during the trace", [p for p in active if p.launches]
        yield (
            _MADE_FOR_IT,
            [p for p in active if p.is_one_of(self._configured)],
        )
        yield "it is the app with the most profile data", _most(apps, "profile_rows")
        yield "it drew the most frames", _most([p for p in active if p.is_app], "frames")
        yield "it is the app in front", [p for p in apps if p.is_in_front]
        yield "it drew the most frames", _most(active, "frames")
        yield "it is the app with the most time in sections", _most(apps, "section_ms")
        yield "it has the most profile data", _most(active, "profile_rows")
        yield "it has the most time in sections", _most(active, "section_ms")
        users_apps = [p for p in self._ranked if p.is_users_app]
        yield "it is the app that ran longest", _most(users_apps, "cpu_ms")

    def _likelihood(self, process: Signs) -> tuple[float, ...]:
        return (
            process.launches > 0,
            process.is_one_of(self._meant),
            process.frames,
            process.profile_rows,
            process.section_ms,
            process.cpu_ms,
        )

    def _is_one_unnamed(self) -> bool:
        return len(self._active) == 1 and not (self._active[0].has_name or self._configured)

    def _unnamed(self) -> list[Signs]:
        return [each for each in self._active if not each.has_name]

    def _described(self, process: Signs, reason: str) -> Process:
        names = [each for each in self._configured if _is_cut(process.name, each)]
        if self._unnamed() == [process] and len(self._meant) == 1 and not self._lists_the_meant():
            names = self._meant
        return Process(
            name=next(iter(names), process.name),
            pid=process.pid,
            upid=process.upid,
            reason=reason,
            runners_up=self._runners_up(process.name),
            other_pids=self._other_lives(process),
        )

    def _guessed(self, process: Signs, reason: str) -> Process:
        """Says so where that is not the app that the recording was made for."""
        chosen = self._described(process, reason)
        if not (self._meant and process.has_name) or process.is_one_of(self._configured):
            return chosen
        was_used = process.launches or process.inputs or process.anrs
        if was_used and not any(each.is_one_of(self._meant) for each in self._active):
            chosen.reason += f"; the config names {self._meant[0]}, of which nothing was recorded"
        else:
            chosen.instead_of = self._meant[0]
        return chosen

    def _lists_the_meant(self) -> bool:
        return any(each.is_one_of(self._meant) for each in self._ranked)

    def _runners_up(self, name: str) -> list[str]:
        return list(dict.fromkeys(c.name for c in self.candidates() if c.name != name))[:3]

    def _other_lives(self, process: Signs) -> list[int]:
        """Namesakes that run side by side, as a browser's renderers do, are not one app."""
        lives = [
            each
            for each in self._active
            if each.name == process.name
            and (each.uid == process.uid or not (each.uid and process.uid))
        ]
        spans = sorted((int(p.first_ts), int(p.last_ts)) for p in lives if p.first_ts and p.last_ts)
        if any(earlier[1] > later[0] for earlier, later in pairwise(spans)):
            return []
        return sorted(each.pid for each in lives if each.pid and each is not process)


def _most(processes: Sequence[Signs], sign: str) -> list[Signs]:
    having = [each for each in processes if getattr(each, sign)]
    return sorted(having, key=lambda each: getattr(each, sign), reverse=True)
