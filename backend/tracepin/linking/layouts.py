"""The layout that a call inflates, and the app's own views in it."""

import re

from tracepin.linking.names import Names
from tracepin.linking.program import Path, Place, Program
from tracepin.syntax.outline import Call, Name, parts_of

_COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)
_VIEW = re.compile(r"""(?:<|<view\s[^>]*?\bclass=["'])(\w+(?:\.[\w$]+)+)""")
_INCLUDED = re.compile(r"""\slayout=["']@layout/(\w+)""")


def layout_of(call: Call) -> str | None:
    """`R.layout.feed`, or the one that `FeedBinding` was generated from."""
    for part in (part for argument in call.arguments for part in parts_of(argument)):
        if isinstance(part, Name) and getattr(part.receiver, "name", "") == "layout":
            return part.name
    if isinstance(call.receiver, Name) and call.receiver.name.endswith("Binding"):
        return re.sub(r"(?<=.)([A-Z])", r"_\1", call.receiver.name.removesuffix("Binding")).lower()
    return None


def layout_files(program: Program, layout: str) -> list[Path]:
    """One for each configuration."""
    return [
        path
        for path in program.named(layout)
        if re.search(r"(?:^|/)layout[\w-]*/[^/]+\.xml$", path[1]) and program.bytes_of(path)
    ]


def views_of(names: Names, call: Call) -> list[Place]:
    """The classes of the source that it makes, those of included layouts too."""
    layout = layout_of(call) if call.name in ("inflate", "setContentView") else None
    layouts, views = [layout] if layout else [], []
    for each in layouts:
        for content in names.program.contents(layout_files(names.program, each)):
            text = _COMMENT.sub("", content.decode("utf-8-sig", "replace"))
            layouts += [name for name in _INCLUDED.findall(text) if name not in layouts]
            views += _VIEW.findall(text)
    return [owner for view in dict.fromkeys(views) for owner in names.classes.qualified(view)]
