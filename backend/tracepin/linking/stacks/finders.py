"""What frames add to linking: sites of their own, a choice among others', and the other side."""

import re
from collections.abc import Sequence
from dataclasses import replace

from tracepin.domain.anchor import Anchor, Frame, Stack
from tracepin.domain.source import Location
from tracepin.linking.causes import explain
from tracepin.linking.found import Link
from tracepin.linking.names import Names
from tracepin.linking.program import JVM
from tracepin.linking.site import Site
from tracepin.linking.stacks.callers import stack_link
from tracepin.linking.stacks.frames import spots
from tracepin.linking.stacks.locks import lock_link, owner_doubts, owner_side
from tracepin.linking.stacks.platform import kernel_sites, platform_sites
from tracepin.linking.stacks.spelling import parse

# Compose's runtime tracing: `a.b.Feed.<anonymous> (Feed.kt:12)`.
_COMPOSABLE = re.compile(r"(?P<name>[\w.<>-]+) \((?P<file>[^/():]+)\.kt:(?P<line>\d+)\)")
# An ART method trace has a slice for each call: `a.b.Feed.load: (I)V`.
_TRACED_METHOD = re.compile(r"[\w.$<>-]+: \(\S*\)\S+")
_WRITTEN_FRAME = re.compile(
    r"\s*(?:at )?(?P<function>.+?)"
    r"(?:\((?P<file>[^()]*\.\w+|SourceFile|r8-map-id-\w+|Unknown Source):(?P<line>\d+)\))?\s*"
)


def method_link(names: Names, anchor: Anchor) -> list[Site] | Link:
    """A traced method's slice and those around it are a stack."""
    if anchor.type != "slices" or not _TRACED_METHOD.fullmatch(anchor.name):
        return []
    frames = [Frame(function=name) for name in (anchor.name, *anchor.parents)]
    stacks = [Stack(frames=frames, weight=1)]
    return stack_link(names, anchor.model_copy(update={"stacks": stacks, "stack_unit": "ms"})) or []


def composable_sites(names: Names, anchor: Anchor) -> list[Site]:
    if not (named := _COMPOSABLE.fullmatch(anchor.name)):
        return []
    line, sites = int(named["line"]), []
    for file in names.program.open(names.program.named(named["file"])):
        package = file.outline.package
        path = named["name"].removeprefix(f"{package}.").split(".")
        if file.outline.language != "kotlin" or not named["name"].startswith(f"{package}."):
            continue
        written = ".".join(part for part in path if not part.startswith("<"))
        kinds = ("lambda",) if path[-1] == "<anonymous>" else ("function", "accessor")
        found = [
            place
            for place in file.places
            if place.declaration.kind in kinds
            and f".{place.declaration.symbol}".endswith(f".{written}")
        ]
        # The compiler gives the line of the header, or of the body's start, counted from 0 or 1.
        near = [p for p in found if p.declaration.start_line - 1 <= line <= p.declaration.end_line]
        for place in near[-1:] or found:
            site = Site.of_function(place, is_named=True, reason="The slice names the composable.")
            if not near:
                site.doubts.append(f"The trace puts it at line {line}, as in another revision.")
            sites.append(site)
    return sites


def by_frames(names: Names, anchor: Anchor, found: list[Site] | Link) -> list[Site] | Link:
    """Frames show where the thread was, which is better than any inference from a site."""
    if isinstance(found, Link) or not (traced := _traced(names, anchor)):
        return found
    path = [*traced.calls, *traced.causes[:1]]
    passed = [site for site in found if _entry(site, path) is not None]
    fitting = passed or found
    if len(fitting) != 1:
        # Guesses that the frames do not bear out give way to them. A label's sites stay.
        return passed or (found if found and anchor.is_app_label else traced)
    site = replace(fitting[0], is_named=fitting[0].is_named or not anchor.is_app_label)
    doubts = [*site.doubts, *traced.doubts]
    if not passed:
        # A lock's frame has no callers, so the walk from the site has to find the way to it.
        if anchor.activity == "lock" and explain(names, anchor, found).causes[:1] == path[-1:]:
            return [site]
        if not anchor.is_app_label:
            return traced
        doubts.append("No way was found from the section to the code that the frames name.")
    return traced.model_copy(
        update={
            "sites": [site.location],
            "calls": traced.calls[_entry(site, path) or 0 :],
            "site_is_named": site.is_named,
            "doubts": doubts + _outside(site, path),
            "reason": f"{site.reason} {traced.reason}",
        }
    )


def with_other_sides(names: Names, anchor: Anchor, link: Link) -> Link:
    """Adds where a lock's owner was, and the platform's and the kernel's part."""
    related, owner = owner_side(names, anchor) if _is_about_locks(anchor) else ([], "")
    moved = owner_doubts(names, anchor) if related else []
    if not link.sites and related:
        return Link(sites=related[:1], related=related[1:], reason=f"A library waited. {owner}")
    below = [
        site.location for find in (platform_sites, kernel_sites) for site in find(names, anchor)
    ]
    related = [each for each in (*related, *below) if each not in (*link.sites, *link.causes[:1])]
    return link.model_copy(
        update={
            "related": list(dict.fromkeys([*link.related, *related])),
            "reason": f"{link.reason} {owner}".strip(),
            "doubts": [*link.doubts, *filter(None, [anchor.retrace_doubt]), *moved],
        }
    )


def frame_anchor(written: str | Frame) -> Anchor:
    """For a frame that someone gives, perhaps as a line of a stack trace."""
    if isinstance(written, str):
        found = _WRITTEN_FRAME.fullmatch(written)
        written = Frame(**found.groupdict()) if found else Frame(function=written)
    stacks = [Stack(frames=[written], weight=1)]
    return Anchor(type="stack", name=written.function, stacks=stacks, stack_unit="threads")


def frame_link(names: Names, anchor: Anchor) -> Link:
    nothing = Link(reason=f"No code that was searched implements {anchor.name}.")
    name = parse(anchor.name)
    if link := stack_link(names, anchor):
        reason = f"{len(link.sites)} functions fit." if link.sites[1:] else "The frame names it."
        return Link(sites=link.sites, site_is_named=True, doubts=link.doubts, reason=reason)
    if not name.is_jvm or name.package:
        return nothing
    # `Cache.warm`, which only a person would ask for: a trace always gives the package.
    outermost = name.path[0]
    declaring = rf"\b(?:class|interface|object|enum|record)\s+{re.escape(outermost)}\b"
    packages = {file.outline.package for file in names.program.holding([outermost], declaring, JVM)}
    frames = [Frame(function=f"{package}.{anchor.name}") for package in sorted(packages)]
    sites = [spot.location for frame in frames for spot in spots(names, frame)]
    return Link(sites=sites, reason="A function of this name.") if sites else nothing


def _is_about_locks(anchor: Anchor) -> bool:
    return anchor.activity == "lock" or anchor.type == "stack"


def _traced(names: Names, anchor: Anchor) -> Link | None:
    locked = lock_link(names, anchor) if _is_about_locks(anchor) else None
    if locked and locked.doubts and anchor.type == "stack":
        return locked  # The stack's line would be taken on trust, and it holds no lock here.
    # Samples are taken while a thread runs, and say nothing of its waits.
    if anchor.type == "stack" or anchor.activity in ("cpu", "unknown"):
        link = stack_link(names, anchor)
        # A stray sample or two should not outweigh what the source shows.
        is_thin = anchor.type == "slices" and sum(stack.weight for stack in anchor.stacks) < 3
        if link and not is_thin:
            return link
    return locked


def _entry(site: Site, path: Sequence[Location]) -> int | None:
    """Where on the path the site's function is."""
    ours = {
        (place.file.source.codebase_id, place.file.path, place.declaration.symbol or None)
        for place in (extent.place for extent in site.extents)
    }
    ours.add((site.location.codebase_id, site.location.file_path, site.location.symbol))
    found = [
        at for at, hop in enumerate(path) if (hop.codebase_id, hop.file_path, hop.symbol) in ours
    ]
    return found[-1] if found else None


def _outside(site: Site, path: Sequence[Location]) -> list[str]:
    """The frames were recorded inside the section, so their statement must lie in it."""
    entry = _entry(site, path)
    line = path[entry].line_range.start if entry is not None else 0
    for extent in site.extents:
        body = extent.place.declaration
        offsets = [each.start for each in body.blocks if each.line == line]
        offsets += [each.end for each in body.calls if each.line == line]
        if not offsets or any(map(extent.covers, offsets)):
            return []
    return [f"The trace names line {line}, which is outside the section."] if site.extents else []
