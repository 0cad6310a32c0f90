"""Outlines and statements of source texts, read in child processes.

A grammar can hang while it holds the interpreter's lock, or crash. Either ends the child and costs
that one file: the next file gets a new child.
"""

import atexit
import gc
import hashlib
import os
import pickle
import subprocess
import sys
import threading
from collections import OrderedDict, deque
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import cycle, repeat
from pathlib import Path
from typing import Any, Literal

from tracepin.syntax.outline import Outline
from tracepin.syntax.record import Record
from tracepin.syntax.statements import Statements

LANGUAGES = frozenset(
    {"java", "kotlin", "c", "cpp", "rust", "dart", "typescript", "javascript", "swift", "objc"}
)
_REMEMBERED_FILES = 2000
# Between two runs of the garbage collector. Outlines are many small objects that stay alive, and
# with Python's default, looking through them takes four times as long as loading them.
_YOUNG_OBJECTS = 100_000
# Less than this is parsed before a second child has started.
_BYTES_TO_SHARE = 100_000
_MAX_CHILDREN = 4

_Source = tuple[bytes, str, tuple[int, ...]]  # as `readers.read` takes it
# What the child is to read, and that reader's arguments, of which the first is the text.
_Job = tuple[Literal["outline", "record", "statements"], tuple[Any, ...]]


def collect_seldom() -> None:
    """For a process that is about to load outlines."""
    gc.set_threshold(_YOUNG_OBJECTS)


class _Child:
    """It ends when its input closes, so it never outlives this process."""

    def __init__(self, patience_s: float) -> None:
        self._patience_s = patience_s
        self._waiting: deque[_Job] = deque()
        self.process: subprocess.Popen[bytes] | None = None

    def start(self) -> subprocess.Popen[bytes]:
        if self.process is None or self.process.poll() is not None:
            self.close()
            collect_seldom()
            # -P keeps the current folder, which may be someone's checkout, off the import path.
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-m", "tracepin.syntax.child", str(self._patience_s)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env={**os.environ, "PYTHONPATH": str(Path(__file__).parents[2])},
            )
        return self.process

    def ask(self, jobs: Iterable[_Job]) -> None:
        self._waiting = deque(jobs)
        if self._waiting and (pipe := self.start().stdin):
            with suppress(OSError):  # `answer` finds out
                pickle.dump(self._waiting, pipe)
                pipe.flush()

    def answer(self) -> Any:
        """For the next of its jobs. None if that one ended it."""
        assert self.process and self.process.stdout
        self._waiting.popleft()
        try:
            return pickle.load(self.process.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            self.close()
            self.ask(self._waiting)
            return None

    def close(self) -> None:
        process, self.process = self.process, None
        if process:
            process.kill()
            with suppress(OSError, ValueError):
                process.communicate()


class Parser:
    """Thread-safe. A large request is shared among several children."""

    def __init__(self, patience_s: float = 5) -> None:
        self._lock = threading.Lock()
        count = min(os.cpu_count() or 1, _MAX_CHILDREN)
        self._children = [_Child(patience_s) for _ in range(count)]
        self._known: OrderedDict[_Source, Outline | None] = OrderedDict()

    def warm(self) -> None:
        """Start a child without waiting for it."""
        with self._lock:
            self._children[0].start()

    def outlines(
        self,
        sources: Sequence[tuple[str, str | None]],
        *,
        keep: bool = True,
        only_at: Sequence[Sequence[int]] = (),
    ) -> list[Outline | None]:
        """For each (text, language). None where there is no grammar, or parsing failed.

        A caller that walks a whole tree once should not `keep` them. With `only_at`, some lines
        for each source, functions that hold none of those are left empty, which is much faster.
        """
        encoded = [
            (text.encode(errors="replace"), language or "", tuple(lines))
            for (text, language), lines in zip(sources, only_at or repeat(()), strict=False)
        ]
        asked = [(hashlib.sha256(each[0]).digest(), *each[1:]) for each in encoded]
        with self._lock:
            # What is known of a whole file answers for any lines of it.
            keys = [_whole(key) if _whole(key) in self._known else key for key in asked]
            new = {
                key: source
                for key, source in zip(keys, encoded, strict=True)
                if key not in self._known and key[1] in LANGUAGES
            }
            parsed = self._run([("outline", source) for source in new.values()])
            self._known.update(zip(new, parsed, strict=True))
            self._known.update({_whole(key): None for key in new if not self._known[key]})
            found = [self._known.get(key) for key in keys]
            for key in () if keep else new:
                del self._known[key]
            while len(self._known) > _REMEMBERED_FILES:
                self._known.popitem(last=False)
            return found

    def statements(self, sources: Sequence[tuple[str, str]]) -> list[Statements | None]:
        """For each (text, language), of Java or Kotlin. None where parsing failed."""
        return self._each("statements", sources)

    def records(self, sources: Sequence[tuple[str, str]]) -> list[Record | None]:
        """As `outlines`, but packed, and never kept."""
        return self._each("record", sources)

    def close(self) -> None:
        for child in self._children:
            child.close()

    def _each(
        self, job: Literal["record", "statements"], sources: Sequence[tuple[str, str]]
    ) -> list[Any]:
        encoded = [(text.encode(errors="replace"), language) for text, language in sources]
        with self._lock:
            return self._run([(job, source) for source in encoded])

    def _run(self, jobs: list[_Job]) -> list[Any]:
        sizes = [len(arguments[0]) for _, arguments in jobs]
        children = self._children[: len(jobs) if sum(sizes) > _BYTES_TO_SHARE else bool(jobs)]
        # Answers are taken in turn, so files of like size keep every child busy.
        order = sorted(range(len(jobs)), key=lambda index: -sizes[index])
        try:
            for child in children:
                child.start()
            for turn, child in enumerate(children):
                child.ask(jobs[index] for index in order[turn :: len(children)])
            done = {index: child.answer() for index, child in zip(order, cycle(children))}
        except BaseException:
            # Their unread replies would be taken for those of the next request.
            self.close()
            raise
        return [done[index] for index in range(len(jobs))]


def _whole(key: _Source) -> _Source:
    return key[0], key[1], ()


_shared = Parser()
atexit.register(_shared.close)
outlines = _shared.outlines
records = _shared.records
statements = _shared.statements
warm = _shared.warm
