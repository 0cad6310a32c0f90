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
from functools import cached_property
from pathlib import Path

from tracepin.codebases.scope import Scope
from tracepin.domain.anchor import Anchor, Child
from tracepin.domain.source import Link, Location
from tracepin.linking.apps import Apps
from tracepin.linking.causes import explain
from tracepin.linking.labels import label_sites
from tracepin.linking.names import Names
from tracepin.linking.program import Program
from tracepin.linking.proposals import check_link, check_sites
from tracepin.linking.site import Site
from tracepin.syntax.parser import warm

Finder = Callable[[Names, Anchor], list[Site] | Link]

# The first that finds something decides.
FINDERS: list[Finder] = [label_sites]

_MAX_PARENTS = 4


class Linker:
    """For one run, and one thread at a time: it keeps the files that it has read."""

    def __init__(self, scopes: Sequence[Scope], *, mapping: Path | None = None) -> None:
        self._mapping = mapping
        self._program = Program(scopes)
        self._names = Names(self._program)
        warm()

    def app_ids(self) -> list[str]:
        """The application ids, namespaces and manifest packages that the source declares."""
        return self._apps.ids()

    def mismatch(self, process_name: str | None) -> str | None:
        """A sentence, if the source declares app ids and none fits the process."""
        return self._apps.mismatch(process_name)

    def link_all(self, anchors: Sequence[Anchor]) -> list[Link]:
        def link(anchor: Anchor) -> Link:
            anchor, found = self._find(anchor)
            return found if isinstance(found, Link) else explain(self._names, anchor, found)

        return self._settled(anchors, link)

    def locate(self, name: str) -> Link:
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

        return self._settled([Anchor(name=name, is_app_label=True)], link)[0]

    def check_path(self, anchor: Anchor, locations: Sequence[Location]) -> Link:
        """Judges cited code as the way from the anchor to its cause. The order does not matter."""

        def link(anchor: Anchor) -> Link:
            anchor, found = self._find(anchor)
            if isinstance(found, Link):
                return check_link(anchor, found, locations)
            return check_sites(self._names, anchor, found, locations)

        return self._settled([anchor], link)[0]

    @cached_property
    def _apps(self) -> Apps:
        return Apps(self._program)

    def _settled(self, anchors: Sequence[Anchor], work: Callable[[Anchor], Link]) -> list[Link]:
        links = []
        for anchor, (link, gaps) in zip(anchors, self._program.settle(anchors, work), strict=True):
            doubts = [*link.doubts, *gaps]
            if mismatch := self.mismatch(anchor.process):
                doubts.insert(0, mismatch)
            elif link.sites and self._apps.is_foreign(link.sites[0], anchor.process):
                doubts.insert(0, f"The site lies in another app than {anchor.process}.")
            links.append(link.model_copy(update={"doubts": doubts}))
        return links

    def _find(self, anchor: Anchor) -> tuple[Anchor, list[Site] | Link]:
        """Its sites; or else those of the nearest section around it, whose child it becomes."""
        if found := self._find_own(anchor):
            return anchor, found
        for parent in anchor.parents[:_MAX_PARENTS]:
            own = Child(name=anchor.name, count=anchor.count, total_ms=anchor.total_ms)
            changes = {"name": parent, "other_names": [], "children": [own, *anchor.children]}
            around = anchor.model_copy(update={**changes, "type": "slices", "is_app_label": True})
            sites = self._find_own(around)
            if sites and not isinstance(sites, Link):
                reason = (
                    f"{anchor.name} has no site of its own; this is that of {parent}, around it."
                )
                return around, [Site(s.location, s.extents, False, reason, s.doubts) for s in sites]
        return anchor, Link(reason=f"No code that was searched writes or implements {anchor.name}.")

    def _find_own(self, anchor: Anchor) -> list[Site] | Link:
        for finder in FINDERS:
            found = finder(self._names, anchor)
            if isinstance(found, Link):
                return found
            if found:
                ours = [s for s in found if not self._apps.is_foreign(s.location, anchor.process)]
                return ours or found
        return []
