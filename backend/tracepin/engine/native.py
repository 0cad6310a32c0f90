"""Downloads Perfetto's native trace processor, which is faster but needs the network once."""

import hashlib
import platform
import shutil
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from tracepin.domain.errors import BadInput, Failed

_FILE_NAME = "trace_processor_shell" + (".exe" if sys.platform == "win32" else "")


def installed(folder: Path) -> Path | None:
    return folder / _FILE_NAME if (folder / _FILE_NAME).is_file() else None


def install(folder: Path, manifest: Sequence[Mapping[str, Any]] | None = None) -> Path:
    """The manifest, by default the `perfetto` package's, pins each build's address and hash."""
    import urllib.request

    from perfetto.prebuilts.manifests.trace_processor_shell import TRACE_PROCESSOR_SHELL_MANIFEST

    manifest = manifest or TRACE_PROCESSOR_SHELL_MANIFEST
    machine = platform.machine().lower()
    builds = [b for b in manifest if b.get("platform") == sys.platform and machine in b["machine"]]
    if not builds:
        raise BadInput(
            f"Perfetto has no build for {sys.platform} on {machine}. Use the embedded one."
        )
    for each in (folder.parent, folder):  # this may be the data folder's first use
        each.mkdir(mode=0o700, parents=True, exist_ok=True)
    draft = folder / "download.draft"
    try:
        with (
            urllib.request.urlopen(builds[0]["url"], timeout=60) as source,
            draft.open("wb") as out,
        ):
            shutil.copyfileobj(source, out)
        if hashlib.sha256(draft.read_bytes()).hexdigest() != builds[0]["sha256"]:
            raise OSError("it does not match its published hash")
        draft.chmod(0o755)
        return draft.replace(folder / _FILE_NAME)
    except OSError as error:
        draft.unlink(missing_ok=True)
        raise Failed(
            f"The download failed: {error}. Try again, or stay with the embedded engine.",
            code="DOWNLOAD_FAILED",
        ) from error
