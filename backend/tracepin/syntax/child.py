"""The parser's child process: pickled lists of jobs in, one answer each out."""

import faulthandler
import gc
import os
import pickle
import signal
import sys
from collections.abc import Callable

from tracepin.syntax.readers import read
from tracepin.syntax.record import Record
from tracepin.syntax.statements.read import read_statements

_JOBS: dict[str, Callable[..., object]] = {
    "outline": read,
    "record": lambda *source: Record.of(read(*source)),
    "statements": read_statements,
}
_SLOWEST_BYTES_PER_S = 100_000


def _limit(seconds: float) -> None:
    """Ends this process then, even while a grammar holds the interpreter's lock. 0 is never."""
    if sys.platform != "win32":
        # Of CPU time, so that a busy machine does not lose files.
        signal.setitimer(signal.ITIMER_PROF, seconds)
    elif seconds:
        faulthandler.dump_traceback_later(seconds, exit=True)
    else:
        faulthandler.cancel_dump_traceback_later()


def serve(patience_s: float) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what Ctrl-C ends
    sys.setrecursionlimit(5000)
    gc.set_threshold(100_000)  # an outline is many small objects, and none is garbage yet
    for language in ("java", "kotlin"):  # loaded while the parent is still searching
        read(b"", language)
    # Under PYTHONUNBUFFERED `sys.stdout` is raw, and a signal can cut one of its writes short.
    replies = os.fdopen(sys.stdout.fileno(), "wb")
    while True:  # until the input closes, and loading raises
        for job, (text, *arguments) in pickle.load(sys.stdin.buffer):
            _limit(patience_s + len(text) / _SLOWEST_BYTES_PER_S)
            reply = pickle.dumps(_JOBS[job](text, *arguments))
            _limit(0)
            replies.write(reply)
            replies.flush()


if __name__ == "__main__":
    serve(float(sys.argv[1]))
