"""The components that an AndroidManifest.xml declares."""

import re
from dataclasses import dataclass
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import fromstring

_ANDROID = "{http://schemas.android.com/apk/res/android}"
_TOOLS = "{http://schemas.android.com/tools}"


@dataclass(frozen=True)
class Component:
    element: str
    # Whole, or starting with a dot where the package is in the build's files and not here.
    class_name: str
    # Such as `:sync`. None for the app's main process.
    process: str | None
    actions: frozenset[str]

    def runs_in(self, process: str | None) -> bool:
        if process is None or self.element == "application":
            return True
        return process.endswith(self.process) if self.process else ":" not in process


def components(manifest: str) -> list[Component]:
    try:
        root = fromstring(re.sub(r"^\s*<\?xml.*?\?>", "", manifest))
    except (ParseError, DefusedXmlException):
        return []
    return [
        _component(element, name, root.get("package", ""))
        for application in root.findall("application")
        for element in (application, *application)
        if (name := element.get(f"{_ANDROID}name")) and element.get(f"{_TOOLS}node") != "remove"
    ]


def _component(element: Element, name: str, package: str) -> Component:
    name = name if "." in name else f".{name}"
    return Component(
        element.tag,
        package + name if name.startswith(".") else name,
        element.get(f"{_ANDROID}process"),
        frozenset(action.get(f"{_ANDROID}name", "") for action in element.iter("action")),
    )
