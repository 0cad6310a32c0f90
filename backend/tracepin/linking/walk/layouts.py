"""The layout that a call inflates, and the app's own views in it."""

import re

from tracepin.linking.facts.facts import Facts
from tracepin.linking.facts.files import Place
from tracepin.linking.facts.tree import Path
from tracepin.linking.resolve.resolver import Resolver
from tracepin.syntax.outline import Call, Name, parts_of

_LAYOUT = re.compile(r"(?:^|/)layout[\w-]*/[^/]+\.xml$")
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


def layout_files(facts: Facts, layout: str) -> list[Path]:
    """One for each configuration."""
    return [path for path in facts.named(layout) if _LAYOUT.search(path[1]) and facts.text(path)]


def layouts_with(facts: Facts, view: Place) -> list[str]:
    """The names, in code, of the layouts that hold the view or include one that does."""
    paths = [path for path in facts.paths if _LAYOUT.search(path[1])]
    wanted, found = [rf"[.$]{re.escape(view.declaration.name)}\b"], list[str]()
    for pattern in wanted:
        for _, path in facts.matching(paths, pattern):
            if (layout := path.rpartition("/")[2].removesuffix(".xml")) not in found:
                found.append(layout)
                wanted.append(rf"@layout/{re.escape(layout)}\b")
    return found + [f"{each.title().replace('_', '')}Binding" for each in found]


def views_of(resolver: Resolver, call: Call) -> list[Place]:
    """The classes of the source that it makes, those of included layouts too."""
    layout = layout_of(call) if call.name in ("inflate", "setContentView") else None
    layouts, views = [layout] if layout else [], []
    for each in layouts:
        for path in layout_files(resolver.facts, each):
            text = _COMMENT.sub("", resolver.facts.text(path))
            layouts += [name for name in _INCLUDED.findall(text) if name not in layouts]
            views += _VIEW.findall(text)
    return [owner for view in dict.fromkeys(views) for owner in resolver.qualified(view)]
