"""Optional features whose packages are too large to install for everyone."""

import importlib
import importlib.util
import os
import subprocess
import sys
from pathlib import Path
from typing import Literal

from tracepin.domain.errors import BadInput, Failed

Extra = Literal["anthropic", "batch", "index", "vectors"]

# Extra: a module that it provides.
EXTRAS: dict[Extra, str] = {
    "anthropic": "anthropic",
    "batch": "distributed",
    "index": "lancedb",
    "vectors": "fastembed",
}


def is_installed(extra: Extra) -> bool:
    return importlib.util.find_spec(EXTRAS[extra]) is not None


def require(extra: Extra) -> None:
    """Install an extra into the environment that start.sh made; elsewhere, say how to."""
    if is_installed(extra):
        return
    checkout = os.environ.get("_TRACEPIN_CHECKOUT")
    if not checkout:
        raise BadInput(
            f"This needs the optional `{extra}` packages. "
            f"In Tracepin's checkout, run: pip install '.[{extra}]'",
            code="EXTRA_NOT_INSTALLED",
        )
    from filelock import FileLock

    print(f"tracepin: Installing the `{extra}` packages. This happens once.", file=sys.stderr)
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    with FileLock(Path(sys.prefix) / "extras.lock"):
        done = subprocess.run(
            [*pip, "--constraint", "requirements.lock", "--editable", f".[{extra}]"],
            cwd=checkout,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
        )
    if done.returncode:
        cause = done.stderr.strip().rpartition("\n")[2]
        raise Failed(f"Installing the `{extra}` packages failed: {cause} Run this again to retry.")
    importlib.invalidate_caches()
