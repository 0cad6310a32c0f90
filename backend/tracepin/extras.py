"""Optional features whose packages are too large to install for everyone."""

import importlib
import importlib.util
import os
import platform
import re
import subprocess
import sys
from pathlib import Path
from typing import Literal

from tracepin.domain.errors import BadInput, Failed
from tracepin.domain.events import Emit, ignore, progress

Extra = Literal["anthropic", "batch", "index", "vectors"]

# Extra: a module that it provides.
EXTRAS: dict[Extra, str] = {
    "anthropic": "anthropic",
    "batch": "distributed",
    "index": "lancedb",
    "vectors": "fastembed",
}
# Of pip's line, only the package and its size: the address may hold an index's password.
_FETCHING = re.compile(r"(?:Downloading|Using cached) (?:\S*/)?(\w+)-\S*\.whl( \(.*\))?$")


def is_installed(extra: Extra) -> bool:
    return importlib.util.find_spec(EXTRAS[extra]) is not None


def can_install() -> bool:
    """Only into the environment that start.sh made."""
    return bool(os.environ.get("_TRACEPIN_CHECKOUT"))


def require(extra: Extra, emit: Emit = ignore) -> None:
    """Installs an extra if it can; or else says how to."""
    if is_installed(extra):
        return
    is_intel_mac = (platform.system(), platform.machine()) == ("Darwin", "x86_64")
    if is_intel_mac and extra in ("index", "vectors"):
        raise BadInput(
            "The index needs LanceDB, which has no build for an Intel Mac. "
            "Lines are found and code is searched without it.",
            code="EXTRA_NOT_INSTALLED",
        )
    if not can_install():
        raise BadInput(
            f"This needs the optional `{extra}` packages. "
            f"In Tracepin's checkout, run: pip install '.[{extra}]'",
            code="EXTRA_NOT_INSTALLED",
        )
    from filelock import FileLock

    print(f"tracepin: Installing the `{extra}` packages. This happens once.", file=sys.stderr)
    emit(progress("Installing packages"))
    last_line = ""
    with FileLock(Path(sys.prefix) / "extras.lock"), _start_pip(extra) as pip:
        for line in filter(str.strip, pip.stdout or ()):
            last_line = line.strip()
            if fetched := _FETCHING.match(last_line):
                emit(progress(f"Installing packages: fetching {fetched[1]}{fetched[2] or ''}"))
            elif last_line.startswith("Installing collected"):
                emit(progress("Installing packages: unpacking"))
    if pip.returncode:
        raise Failed(f"Installing the `{extra}` packages failed: {last_line} Try again.")
    importlib.invalidate_caches()


def _start_pip(extra: Extra) -> subprocess.Popen[str]:
    pip = [sys.executable, "-m", "pip", "install", "--disable-pip-version-check"]
    return subprocess.Popen(
        [*pip, "--constraint", "requirements.lock", "--editable", f".[{extra}]"],
        cwd=os.environ["_TRACEPIN_CHECKOUT"],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    )
