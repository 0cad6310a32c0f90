"""Checks that this machine can run Tracepin, by really using each part."""

import platform
import shutil
import tempfile
from collections.abc import Callable

from tracepin import __version__
from tracepin.app.context import App
from tracepin.app.traces import start_engine
from tracepin.bundled import bundled
from tracepin.domain.errors import Failed, TracepinError
from tracepin.domain.model import Model
from tracepin.extras import EXTRAS, is_installed
from tracepin.skills.catalog import Catalog
from tracepin.syntax.parser import outlines


class Diagnosis(Model):
    part: str
    ok: bool
    detail: str


def diagnose(app: App) -> list[Diagnosis]:
    def data_folder() -> str:
        app.analyses.history(1)
        tempfile.TemporaryFile(dir=app.settings.home).close()
        return "usable"

    def engine() -> str:
        demo = bundled("traces") / "demo-startup.pftrace"
        with start_engine(app.settings, demo, use_cache=False)[0] as loaded:
            loaded.query("SELECT count(*) FROM slice")
            return f"{loaded.version}, {loaded.program.native or 'embedded'}"

    def parser() -> str:
        if not all(outlines([("class A {}\n", "java"), ("class A\n", "kotlin")])):
            raise Failed("tree-sitter cannot parse. Install Tracepin again.")
        return "tree-sitter"

    parts: dict[str, Callable[[], str]] = {
        "tracepin": lambda: f"{__version__} on Python {platform.python_version()}",
        f"data folder {app.settings.home}": data_folder,
        "engine": engine,
        "skills": lambda: str(len(Catalog().skills)),
        "parser": parser,
        "ripgrep": lambda: shutil.which("rg") or "not found; large trees are searched more slowly",
        "adb": lambda: shutil.which("adb") or "not found; only `tracepin record` needs it",
        "extras": lambda: ", ".join(e for e in EXTRAS if is_installed(e)) or "none installed",
    }
    return [_tried(part, check) for part, check in parts.items()]


def _tried(part: str, check: Callable[[], str]) -> Diagnosis:
    try:
        return Diagnosis(part=part, ok=True, detail=check())
    except (TracepinError, OSError) as error:
        return Diagnosis(part=part, ok=False, detail=str(error))
