"""Outlines of source texts, made in a child process.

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
from collections import OrderedDict
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from tracepin.syntax.outline import Outline

LANGUAGES = frozenset(
    {"java", "kotlin", "c", "cpp", "rust", "dart", "typescript", "javascript", "swift", "objc"}
)
_REMEMBERED_FILES = 2000
# Between two runs of the garbage collector. Outlines are many small objects that stay alive, and
# with Python's default, looking through them takes four times as long as loading them.
_YOUNG_OBJECTS = 100_000


class Parser:
    """Thread-safe. The child ends when its input closes, so it never outlives this process."""

    def __init__(self, patience_s: float = 5) -> None:
        self._patience_s = patience_s
        self._lock = threading.Lock()
        self._child: subprocess.Popen[bytes] | None = None
        self._known: OrderedDict[tuple[bytes, str], Outline | None] = OrderedDict()

    def warm(self) -> None:
        """Start the child without waiting for it."""
        with self._lock:
            self._started()

    def outlines(
        self, sources: Sequence[tuple[str, str | None]], *, keep: bool = True
    ) -> list[Outline | None]:
        """For each (text, language). None where there is no grammar, or parsing failed.

        A caller that walks a whole tree once should not `keep` them.
        """
        encoded = [(text.encode(errors="replace"), language or "") for text, language in sources]
        keys = [(hashlib.sha256(text).digest(), language) for text, language in encoded]
        with self._lock:
            new = {
                key: source
                for key, source in zip(keys, encoded, strict=True)
                if key not in self._known and key[1] in LANGUAGES
            }
            self._known.update(zip(new, self._parse(list(new.values())), strict=True))
            found = [self._known.get(key) for key in keys]
            for key in () if keep else new:
                del self._known[key]
            while len(self._known) > _REMEMBERED_FILES:
                self._known.popitem(last=False)
            return found

    def close(self) -> None:
        child, self._child = self._child, None
        if child:
            child.kill()
            with suppress(OSError, ValueError):
                child.communicate()

    def _parse(self, sources: list[tuple[bytes, str]]) -> list[Outline | None]:
        done: list[Outline | None] = []
        while len(done) < len(sources):
            child = self._started()
            assert child.stdin and child.stdout
            try:
                pickle.dump(sources[len(done) :], child.stdin)
                child.stdin.flush()
                while len(done) < len(sources):
                    done.append(pickle.load(child.stdout))
            except (EOFError, OSError, pickle.UnpicklingError):
                done.append(None)
                self.close()
            except BaseException:
                # Its unread replies would be taken for those of the next request.
                self.close()
                raise
        return done

    def _started(self) -> subprocess.Popen[bytes]:
        if self._child is None or self._child.poll() is not None:
            self.close()
            gc.set_threshold(_YOUNG_OBJECTS)
            # -P keeps the current folder, which may be someone's checkout, off the import path.
            self._child = subprocess.Popen(
                [sys.executable, "-P", "-m", "tracepin.syntax.child", str(self._patience_s)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env={**os.environ, "PYTHONPATH": str(Path(__file__).parents[2])},
            )
        return self._child


_shared = Parser()
atexit.register(_shared.close)
outlines = _shared.outlines
warm = _shared.warm
