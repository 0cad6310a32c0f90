"""Writes a file so that it is whole or as it was, whenever the writer fails or is killed."""

import os
import secrets
import shutil
from contextlib import suppress
from pathlib import Path


def write_whole(path: Path, content: bytes, *, private: bool = False) -> None:
    """A link is followed, and a file that was there keeps its permissions unless `private`."""
    path = path.resolve()
    draft = path.with_name(f".tracepin-{secrets.token_hex(6)}.part")
    mode = 0o600 if private or path.exists() else 0o666
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if not private:
            with suppress(FileNotFoundError):
                shutil.copymode(path, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
