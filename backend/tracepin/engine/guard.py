"""Ends the engine when our own process dies, even by SIGKILL, which closes this one's stdin.

A busy engine does not notice that its own stdin has closed. This runs as a script with no
site-packages, so that it starts in milliseconds.
"""

import contextlib
import os
import signal
import sys


def kill_with_forks(pid: int) -> None:
    with contextlib.suppress(OSError):
        if sys.platform == "win32":
            os.kill(pid, signal.SIGTERM)
        else:
            os.killpg(pid, signal.SIGKILL)


if __name__ == "__main__":
    sys.stdin.buffer.read()
    kill_with_forks(int(sys.argv[1]))
