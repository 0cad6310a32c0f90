"""Slices that are named after a function: by Compose, or by a build plugin that adds sections."""

import re

from tracepin.domain.anchor import Anchor
from tracepin.linking.facts.files import Place
from tracepin.linking.resolve.declarations import meanings
from tracepin.linking.resolve.resolver import Resolver
from tracepin.linking.resolve.spelling import parse
from tracepin.linking.sites.overrides import named_classes
from tracepin.linking.sites.site import Site
from tracepin.linking.walk.sections import Extent

# `a.b.Feed.<anonymous> (Feed.kt:12)`
_COMPOSABLE = re.compile(r"(?P<name>[\w.<>-]+) \((?P<file>[^/():]+)\.kt:(?P<line>\d+)\)")
# `Feed#load`, `a.b.Feed.load`, `a/b/Feed:load(I)V`
_METHOD = re.compile(
    r"(?P<owner>(?:[a-z]\w*[./])*[A-Z][\w$]*)(?P<sign>#|::?|\.)(?P<method>[\w$<>-]+)(?:[.: ]*\(.*)?"
)


def composable_sites(resolver: Resolver, anchor: Anchor) -> list[Site]:
    if not (named := _COMPOSABLE.fullmatch(anchor.name)):
        return []
    line, sites = int(named["line"]), []
    for file in resolver.facts.open(resolver.facts.named(named["file"]), ["kotlin"]):
        package = file.outline.package
        path = named["name"].removeprefix(f"{package}.").split(".")
        written = ".".join(part for part in path if not part.startswith("<"))
        kinds = ("lambda",) if path[-1] == "<anonymous>" else ("function", "accessor")
        found = [
            place
            for place in file.places
            if named["name"].startswith(f"{package}.") and place.declaration.kind in kinds
            if f".{place.declaration.symbol}".endswith(f".{written}")
        ]
        # The compiler gives the line of the header, or of the body's start, counted from 0 or 1.
        near = [p for p in found if p.declaration.start_line - 1 <= line <= p.declaration.end_line]
        for place in near[-1:] or found:
            sites.append(
                Site.of_function(place, is_named=True, reason="The slice names the composable.")
            )
            sites[-1].misfit_line = None if near else line
    return sites


def method_sites(resolver: Resolver, anchor: Anchor) -> list[Site]:
    """For a label that no code writes. People write `Feed.load` too, so that form says nothing."""
    is_label = anchor.type == "slices" and anchor.is_app_label
    return [site for site in function_sites(resolver, anchor.name * is_label) if site.is_named]


def function_sites(resolver: Resolver, label: str) -> list[Site]:
    if not (named := _METHOD.fullmatch(label)):
        return []
    owner = named["owner"].replace("/", ".")
    package, _, short = owner.rpartition(".")
    outermost, facts = short.partition("$")[0], resolver.facts
    files = [each.file for each in named_classes(resolver, f"{package}.{outermost}")]
    files += facts.open(facts.named(outermost.removesuffix("Kt")), ["kotlin"])
    is_named = bool(package) or named["sign"] == "#"
    sites, reason = [], "The slice is named after this function."
    for file in dict.fromkeys(files):
        name = parse(f"{package or file.outline.package}.{short}.{named['method']}".lstrip("."))
        for each in (m for m in meanings(name, file) if m.bodies and m.declaration.has_body):
            location = Place(file, each.declaration).location()
            sites.append(Site(location, [Extent(Place(file, each.bodies[0]))], is_named, reason))
    return sites
