"""Links anchors to code: each to its site, and from there to its cause.

To link a new kind of anchor, write a finder and add it to `FINDERS`. A finder gets `Names` (name
resolution; `names.classes` finds declarations, `names.program` searches and opens files) and the
anchor, and returns:

- no sites, to leave the anchor to the next finder;
- the `Site`s that fit equally well (`Site.of_function` makes one of a whole function), in which
  `causes.explain` then looks for the cause;
- or a finished `Link`, where the trace gives the whole path. It may call `explain` itself.

A finder may be run several times for one anchor, so that searches can share a pass: see `Program`.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path

from tracepin.codebases.scope import Scope
from tracepin.domain import source
from tracepin.domain.anchor import Anchor, Child, Frame
from tracepin.domain.source import Location
from tracepin.linking.apps import Apps
from tracepin.linking.causes import explain
from tracepin.linking.found import Link
from tracepin.linking.framework.phases import advice_for, is_phase
from tracepin.linking.framework.sites import framework_sites, weigh
from tracepin.linking.labels import label_sites
from tracepin.linking.names import Names
from tracepin.linking.program import Program
from tracepin.linking.proposals import check_link, check_sites
from tracepin.linking.site import Site
from tracepin.linking.stacks import finders as frames
from tracepin.linking.stacks.heap import heap_link
from tracepin.linking.stacks.mapping import Mapping, found_mappings, given_mapping
from tracepin.linking.stacks.platform import kernel_sites, platform_sites
from tracepin.linking.stacks.retrace import retrace
from tracepin.syntax.parser import warm

Finder = Callable[[Names, Anchor], list[Site] | Link]

# The first that finds something decides.
FINDERS: list[Finder] = [
    frames.method_link,
    frames.composable_sites,
    label_sites,
    framework_sites,
    heap_link,
]
# For an anchor to which nothing in the app leads.
LAST_FINDERS: list[Finder] = [platform_sites, kernel_sites]

_MAX_PARENTS = 4


class Linker:
    """For one run, and one thread at a time: it keeps the files that it has read."""

    def __init__(self, scopes: Sequence[Scope], *, mapping: Path | None = None) -> None:
        self._mapping = given_mapping(mapping) if mapping else None
        self._program = Program(scopes)
        self._names = Names(self._program)
        if scopes:
            warm()

    def retrace(self, anchor: Anchor) -> Anchor:
        """With readable frames and class names. It needs no source, and linking does it too."""
        return retrace(anchor, self._mapping, lambda: self._found_mappings)

    def app_ids(self) -> list[str]:
        """The application ids, namespaces and manifest packages that the source declares."""
        return self._apps.ids()

    def mismatch(self, process_name: str | None) -> str | None:
        """A sentence, if the source declares app ids and none fits the process."""
        return self._apps.mismatch(process_name)

    def link_all(self, anchors: Sequence[Anchor]) -> list[source.Link]:
        def link(anchor: Anchor) -> Link:
            # The sites are usually settled some passes before the cause is.
            key = "sites", anchor.model_dump_json()
            anchor, found = self._program.remember(key, partial(self._find, anchor))
            return found if isinstance(found, Link) else explain(self._names, anchor, found)

        return self._settled(anchors, link)

    def locate(self, name: str) -> source.Link:
        """The sites of one label or frame. With no trace, there is no cause to tell."""

        def link(anchor: Anchor) -> Link:
            _, found = self._find(anchor)
            if isinstance(found, Link):
                return found
            return Link(
                sites=[site.location for site in found],
                site_is_named=found[0].is_named,
                doubts=found[0].doubts,
                reason=f"{len(found)} places fit equally well." if found[1:] else found[0].reason,
            )

        as_label = self._settled([Anchor(name=name, is_app_label=True)], link)[0]
        as_frame = as_label if as_label.sites else self.locate_frame(name)
        return as_frame if as_frame.sites else as_label

    def locate_frame(self, frame: Frame | str) -> source.Link:
        """A function as any trace spells it; a native one is best given with its module."""

        def link(anchor: Anchor) -> Link:
            return frames.frame_link(self._names, anchor)

        return self._settled([frames.frame_anchor(frame)], link)[0]

    def check_path(self, anchor: Anchor, locations: Sequence[Location]) -> source.Link:
        """Judges cited code as the way from the anchor to its cause. The order does not matter."""

        def link(anchor: Anchor) -> Link:
            anchor, found = self._find(anchor)
            if isinstance(found, Link):
                return check_link(anchor, found, locations)
            return check_sites(self._names, anchor, found, locations)

        return self._settled([anchor], link)[0]

    def declarations(self, name: str) -> list[Location]:
        """The functions and classes that are called so, each with all its lines."""
        return [
            place.location(each.start_line, each.end_line)
            for file in self._program.holding([name.rpartition(".")[2]])
            for place in file.places
            if f".{file.outline.package}.{(each := place.declaration).symbol}".endswith(f".{name}")
            and each.name
        ]

    def is_declared(self, name: str) -> bool:
        return bool(self.declarations(name))

    @cached_property
    def _found_mappings(self) -> list[Mapping]:
        return found_mappings(self._program.scopes)

    @cached_property
    def _apps(self) -> Apps:
        return Apps(self._program)

    def _settled(
        self, anchors: Sequence[Anchor], work: Callable[[Anchor], Link]
    ) -> list[source.Link]:
        def whole(anchor: Anchor) -> Link:
            return frames.with_other_sides(self._names, anchor, work(anchor))

        anchors, links = [self.retrace(anchor) for anchor in anchors], []
        for anchor, (link, gaps) in zip(anchors, self._program.settle(anchors, whole), strict=True):
            doubts = [*link.doubts, *gaps]
            if mismatch := self.mismatch(anchor.process):
                doubts.insert(0, mismatch)
            elif link.sites and self._apps.is_foreign(link.sites[0], anchor.process):
                doubts.insert(0, f"The site lies in another app than {anchor.process}.")
            links.append(link.model_copy(update={"doubts": doubts}).typed(anchor, mismatch))
        return links

    def _find(self, anchor: Anchor) -> tuple[Anchor, list[Site] | Link]:
        """Its sites; or else those of the nearest section around it, whose child it becomes."""
        names = self._names
        if found := frames.by_frames(names, anchor, self._find_own(anchor)):
            return anchor, found if isinstance(found, Link) else weigh(names, anchor, found)
        for parent in anchor.parents[:_MAX_PARENTS]:
            own = Child(name=anchor.name, count=anchor.count, total_ms=anchor.total_ms)
            changes = {"name": parent, "other_names": [], "children": [own, *anchor.children]}
            around = anchor.model_copy(update={**changes, "type": "slices", "is_app_label": True})
            sites = self._find_own(around, [label_sites] if is_phase(anchor) else FINDERS)
            if sites and not isinstance(sites, Link):
                reason = (
                    f"{anchor.name} has no site of its own; this is that of {parent}, around it."
                )
                return around, weigh(
                    names, around, [replace(s, is_named=False, reason=reason) for s in sites]
                )
        nothing = f"No code that was searched writes or implements {anchor.name}."
        if anchor.type == "interval":
            nothing = "No section or stack names the app's code behind this time."
        below = self._find_own(anchor, LAST_FINDERS)
        return anchor, below or Link(reason=f"{nothing} {advice_for(anchor)}".strip())

    def _find_own(self, anchor: Anchor, finders: Sequence[Finder] = FINDERS) -> list[Site] | Link:
        for finder in finders:
            found = finder(self._names, anchor)
            if isinstance(found, Link):
                return found
            if found:
                ours = [s for s in found if not self._apps.is_foreign(s.location, anchor.process)]
                return ours or found
        return []
