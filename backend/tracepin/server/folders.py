"""The folders that a client may name: those under the allowed roots, and one that was picked."""

import os
import secrets
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from pydantic import Field

from tracepin.domain.errors import BadInput, Conflict, Forbidden
from tracepin.domain.model import Model
from tracepin.domain.terminal import printable

PICK_LASTS_S = 300
_TITLE = "Tracepin: choose a folder"
# Platform: commands that show its folder picker and print the path.
_PICKERS = {
    "darwin": [
        [
            "osascript",
            "-e",
            "activate",
            "-e",
            f'POSIX path of (choose folder with prompt "{_TITLE}")',
        ]
    ],
    "win32": [
        [
            *("powershell", "-NoProfile", "-STA", "-Command"),
            "[Console]::OutputEncoding = New-Object Text.UTF8Encoding $false;"
            "(New-Object -ComObject Shell.Application)"
            f".BrowseForFolder(0, '{_TITLE}', 0).Self.Path",
        ]
    ],
    "linux": [
        ["zenity", "--file-selection", "--directory", "--title", _TITLE],
        ["kdialog", "--title", _TITLE, "--getexistingdirectory"],
    ],
}


class FolderChoice(Model):
    """One or the other."""

    root_path: str | None = Field(None, description="A folder under TRACEPIN_CODEBASE_ROOTS.")
    pick_id: str | None = Field(None, description="From `POST /api/codebases/pick`.")


class Pick(Model):
    """Both are null if the picker was dismissed. The folder's path stays on the server."""

    pick_id: str | None = None
    name: str | None = None


def picker_command() -> list[str] | None:
    """None where there is no desktop to show one on."""
    if sys.platform == "linux" and not any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY"))):
        return None
    commands = _PICKERS.get(sys.platform, [])
    return next((command for command in commands if shutil.which(command[0])), None)


class Folders:
    def __init__(self, roots: Sequence[Path], *, may_pick: bool) -> None:
        self._roots = roots
        self._may_pick = may_pick
        self._picked: dict[str, tuple[Path, float]] = {}
        self._picker_is_open = threading.Lock()

    @property
    def picker(self) -> list[str] | None:
        return picker_command() if self._may_pick else None

    def pick(self) -> Pick:
        """Shows the system's picker, and waits for the user."""
        command = self.picker
        if not command:
            raise Conflict(
                "The folder picker is turned off, or has no desktop. Start the server with "
                "TRACEPIN_CODEBASE_ROOTS set to a folder that holds the source, and give its path.",
                code="PICKER_UNAVAILABLE",
            )
        if not self._picker_is_open.acquire(blocking=False):
            raise Conflict("A folder picker is open already. Look for its window.")
        try:
            shown = subprocess.run(command, capture_output=True, timeout=PICK_LASTS_S)
        except subprocess.TimeoutExpired:
            return Pick()
        finally:
            self._picker_is_open.release()
        chosen = os.fsdecode(shown.stdout).rstrip("\r\n")
        if shown.returncode or not chosen:
            return Pick()
        pick_id, folder = secrets.token_urlsafe(24), Path(chosen).resolve()
        self._picked[pick_id] = (folder, time.monotonic() + PICK_LASTS_S)
        return Pick(pick_id=pick_id, name=printable(folder.name))

    @contextmanager
    def claim(self, choice: FolderChoice, *, use_up: bool) -> Iterator[Path]:
        """With `use_up`, as for a registration, a pick ends unless the block raises."""
        if (choice.root_path is None) == (choice.pick_id is None):
            raise BadInput("Give either rootPath or pickId.")
        if choice.pick_id is None:
            yield self._under_a_root(choice.root_path or "")
            return
        take = self._picked.pop if use_up else self._picked.get
        picked = take(choice.pick_id, None)
        if not picked or time.monotonic() > picked[1] or picked[0].resolve() != picked[0]:
            raise Forbidden(
                "A picked folder is good for five minutes and one registration. Pick it again.",
                code="PICK_EXPIRED",
            )
        try:
            yield picked[0]
        except BadInput:
            if use_up:
                self._picked[choice.pick_id] = picked
            raise

    def _under_a_root(self, root_path: str) -> Path:
        with suppress(OSError, ValueError, RuntimeError):
            asked = Path(root_path).expanduser()
            # On Windows, resolving a share's path would connect to it.
            roots = [root.expanduser().resolve() for root in self._roots]
            if asked.is_absolute() and asked.drive.lower() in {r.drive.lower() for r in roots}:
                folder = asked.resolve()
                if any(map(folder.is_relative_to, roots)):
                    return folder
        raise Forbidden(
            "Over HTTP a folder must be given by its full path, and lie under "
            "TRACEPIN_CODEBASE_ROOTS. Start the server with that set to a folder that holds it, "
            "or register it with `tracepin codebase register DIR`.",
            code="CODEBASE_ROOT_NOT_ALLOWED",
        )
