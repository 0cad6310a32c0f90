"""When a folder was made. Unlike its inode, that does not pass to one made in its place."""

import os
import struct
import sys
from pathlib import Path

_AT_FDCWD = -100
_STATX_BTIME = 0x800
# Of Linux's `struct statx`: the mask of what it holds, and the birth's seconds and nanoseconds.
_STATX = struct.Struct("=I76xqI164x")


def born_ns(path: Path) -> int | None:
    """None where it is not known. Only Linux is asked: other systems do not hand an inode on."""
    if sys.platform != "linux":
        return None
    import ctypes

    # Python has no call for it.
    statx = getattr(ctypes.CDLL(None), "statx", None)
    found = ctypes.create_string_buffer(_STATX.size)
    if not statx or statx(_AT_FDCWD, os.fsencode(path), 0, _STATX_BTIME, found):
        return None
    mask, seconds, nanoseconds = _STATX.unpack(found.raw)
    return seconds * 10**9 + nanoseconds if mask & _STATX_BTIME else None
