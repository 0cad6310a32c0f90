"""Which apps a source tree builds, by its Gradle files and manifests."""

import re
from dataclasses import dataclass, field

from tracepin.domain.source import Doubt, Location
from tracepin.linking.doubts import doubt
from tracepin.linking.facts.facts import Facts

_ID = r"([A-Za-z]\w*(?:\.\w+)+)"
_APPLICATION_ID = re.compile(rf"""^[^/\n]*?\bapplicationId\s*[=(]?\s*["']{_ID}["']""", re.MULTILINE)
_OTHER_ID = re.compile(
    rf"""(?:\bnamespace\s*[=(]?|<manifest\b[^>]*?\spackage\s*=|android:process\s*=)\s*["']{_ID}["']"""
)
_LAUNCHER = "android.intent.category.LAUNCHER"
# The kernel keeps the last 15 characters of a process's name, and text traces know no more.
_SHORT_NAME = 15


@dataclass
class _Module:
    application_ids: list[str] = field(default_factory=list)
    other_ids: list[str] = field(default_factory=list)
    is_app: bool = False  # as opposed to a library, which any app may hold

    def runs_as(self, process: str) -> bool:
        name = process.partition(":")[0]
        # With a space, it stands in for a name that a dump or a method trace does not give.
        return " " in process or any(
            f"{name}.".startswith(f"{each}.") or (len(process) == _SHORT_NAME and name in each)
            for each in self.application_ids + self.other_ids
        )


class Apps:
    def __init__(self, facts: Facts) -> None:
        self._modules: dict[tuple[str, str], _Module] = {}
        for path in facts.named("AndroidManifest") + facts.named("build"):
            scope, file_path = path
            if scope.kind != "app_source" or not file_path.endswith((".xml", ".gradle", ".kts")):
                continue
            text = facts.text(path)
            folder = re.sub(r"(src/\w+/)?[^/]+$", "", file_path)
            module = self._modules.setdefault((scope.codebase_id, folder), _Module())
            module.application_ids += _APPLICATION_ID.findall(text)
            module.other_ids += _OTHER_ID.findall(text)
            module.is_app |= bool(module.application_ids) or _LAUNCHER in text

    def ids(self) -> list[str]:
        """The likeliest to name a process first."""
        modules = sorted(self._modules.values(), key=lambda module: not module.is_app)
        found = [each for module in modules for each in module.application_ids]
        return list(dict.fromkeys(found + [each for m in modules for each in m.other_ids]))

    def mismatch(self, process: str | None) -> Doubt | None:
        ids = self.ids()
        if not process or not ids or any(m.runs_as(process) for m in self._modules.values()):
            return None
        return doubt("other_app", app=ids[0] + " and others" * bool(ids[1:]), process=process)

    def is_foreign(self, location: Location, process: str | None) -> bool:
        """Whether the place lies in the module of another app."""
        around = [
            (len(folder), module)
            for (codebase_id, folder), module in self._modules.items()
            if codebase_id == location.codebase_id and location.file_path.startswith(folder)
        ]
        _, module = max(around, key=lambda each: each[0], default=(0, _Module()))
        has_ids = bool(module.application_ids or module.other_ids)
        return bool(process) and module.is_app and has_ids and not module.runs_as(process or "")
