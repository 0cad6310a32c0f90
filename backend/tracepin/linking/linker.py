"""Links anchors to code: each to its site, and from there to its cause."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from tracepin.codebases.scope import Scope
from tracepin.domain.anchor import Anchor, Child, Frame, Stack
from tracepin.domain.source import Link, Location, NoSource
from tracepin.linking.doubts import doubt
from tracepin.linking.facts.facts import Facts
from tracepin.linking.judge import locks, named, proposals, revision
from tracepin.linking.judge.heap import heap_link
from tracepin.linking.judge.sections import explain, judge
from tracepin.linking.judge.verdict import fewest
from tracepin.linking.resolve.resolver import Resolver, TooMuchCode
from tracepin.linking.resolve.spelling import parse
from tracepin.linking.sites.apps import Apps
from tracepin.linking.sites.framework import framework_sites, is_phase, phases_of
from tracepin.linking.sites.functions import composable_sites, function_sites, method_sites
from tracepin.linking.sites.labels import label_sites
from tracepin.linking.sites.pieces import texts_for
from tracepin.linking.sites.probes import is_probe_label, probe_sites
from tracepin.linking.sites.site import Site
from tracepin.linking.stacks.mapping import Mapping, found_mappings, given_mapping
from tracepin.linking.stacks.platform import platform_sites
from tracepin.linking.stacks.retrace import looks_obfuscated, retrace

Finder = Callable[[Resolver, Anchor], list[Site]]

# The first that finds something decides.
_FINDERS: list[Finder] = [composable_sites, label_sites, framework_sites, method_sites]
_MAX_PARENTS = 4
# A stray sample or two should not outweigh what the source shows.
_FEWEST_SAMPLES = 3
# An ART method trace has a slice for each call: `a.b.Feed.load: (I)V`.
_TRACED_METHOD = re.compile(r"[\w.$/<>-]+:? \(\S*\)\S+")
_WRITTEN_FRAME = re.compile(
    r"\s*(?:at )?(?P<function>.+?) ?"
    r"(?:\((?P<file>[^()]*\.\w+|SourceFile|r8-map-id-\w+|Unknown Source):(?P<line>\d+)\))?\s*"
)


class Linker:
    """For one run, and one thread at a time: it keeps the files that it has read."""

    def __init__(self, scopes: Sequence[Scope], *, mapping: Path | None = None) -> None:
        self._mapping = given_mapping(mapping) if mapping else None
        self._facts = Facts(scopes)
        self.resolver = Resolver(self._facts)

    def on(self, scopes: Sequence[Scope]) -> "Linker":
        """With the same mapping, for other source."""
        other = Linker(scopes)
        other._mapping = self._mapping
        return other

    def retrace(self, anchor: Anchor) -> Anchor:
        """With readable frames and class names. It needs no source, and linking does it too."""
        return retrace(anchor, self._mapping, lambda: self._found_mappings)

    def fit(self, anchor: Anchor) -> revision.Fit:
        """How its frames' lines fit this source. Only their own files are read."""
        return revision.fit_of(self.resolver, self.retrace(anchor))

    def app_ids(self) -> list[str]:
        """The application ids, namespaces and manifest packages that the source declares."""
        return self._apps.ids()

    def mismatch(self, process_name: str | None) -> str | None:
        """A sentence, if the source declares app ids and none fits the process."""
        found = self._apps.mismatch(process_name)
        return found.text if found else None

    def link_all(self, anchors: Sequence[Anchor]) -> list[Link]:
        anchors = [self.retrace(anchor) for anchor in anchors]
        # One search for all their labels.
        names = {(a.name, a.is_app_label) for a in anchors if a.type == "slices"}
        self._facts.holding(
            [t for n, is_app in names for t in texts_for(self._facts, n, is_app_label=is_app)]
        )
        return [self._finished(anchor, self._link) for anchor in anchors]

    def check_path(self, anchor: Anchor, locations: Sequence[Location]) -> Link:
        """Judges cited code as the way from the anchor to its cause. The order does not matter."""

        def check(anchor: Anchor) -> Link:
            around, sites = self.sites_of(anchor)
            if not sites or self._traced(anchor):
                return proposals.check_link(anchor, self._link(anchor), locations)
            if sites[1:] and sites[0].kind == "callback":
                own = self._link(anchor)
                if any(proposals.is_cited(each, locations) for each in own.causes[:1]):
                    return own
            return proposals.check_sites(self.resolver, around, sites, locations)

        return self._finished(self.retrace(anchor), check)

    def locate(self, name: str) -> Link:
        """The sites of one label or frame. With no trace, there is no cause to tell."""

        def as_label(anchor: Anchor) -> Link:
            if not (sites := self._own_sites(anchor, _FINDERS[:-1])):
                return self._nothing(anchor)
            reason = f"{len(sites)} places fit equally well." if sites[1:] else sites[0].reason
            doubts = [*sites[0].doubts, *revision.of_site(self.resolver, anchor, sites[0])]
            locations = [site.location for site in sites]
            return Link(
                sites=locations, site_is_named=sites[0].is_named, doubts=doubts, reason=reason
            )

        label = self._finished(self.retrace(Anchor(name=name, is_app_label=True)), as_label)
        frame = label if label.sites else self.locate_frame(name)
        return frame if frame.sites else label

    def locate_frame(self, frame: Frame | str) -> Link:
        """A function as any trace spells it; a native one is best given with its module."""
        if isinstance(frame, str):
            found = _WRITTEN_FRAME.fullmatch(frame)
            frame = Frame(**found.groupdict()) if found else Frame(function=frame)

        def as_frame(anchor: Anchor) -> Link:
            if link := named.stack_link(self.resolver, anchor):
                reason = (
                    f"{len(link.sites)} functions fit." if link.sites[1:] else "The frame names it."
                )
                doubts = [
                    each for each in link.doubts if each.kind not in ("one_instant", "no_line")
                ]
                return Link(sites=link.sites, site_is_named=True, doubts=doubts, reason=reason)
            # `Cache.warm`, which only a person would ask for: a trace always gives the package.
            sites = [] if parse(anchor.name).package else function_sites(self.resolver, anchor.name)
            if sites:
                return Link(
                    sites=[site.location for site in sites], reason="A function of this name."
                )
            return Link(reason=f"No code that was searched implements {anchor.name}.")

        stacks = [Stack(frames=[frame], weight=1)]
        anchor = Anchor(type="stack", name=frame.function, stacks=stacks, stack_unit="threads")
        return self._finished(self.retrace(anchor), as_frame)

    def declarations(self, name: str) -> list[Location]:
        """The functions and classes that are called so, each with all its lines."""
        return [
            place.location(each.start_line, each.end_line)
            for place in self._facts.declaring(name.rpartition(".")[2])
            if f".{place.file.outline.package}.{(each := place.declaration).symbol}".endswith(
                f".{name}"
            )
            and each.name
        ]

    def is_declared(self, name: str) -> bool:
        return bool(self.declarations(name))

    def sites_of(self, anchor: Anchor) -> tuple[Anchor, list[Site]]:
        """Its own; or else those of the nearest section around it, whose child it becomes."""
        if sites := self._own_sites(anchor):
            return anchor, sites
        for parent in anchor.parents[:_MAX_PARENTS] if anchor.type != "heap_class" else ():
            own = Child(name=anchor.name, count=anchor.count, total_ms=anchor.total_ms)
            changes = {"name": parent, "other_names": [], "children": [own, *anchor.children]}
            around = anchor.model_copy(update={**changes, "type": "slices", "is_app_label": True})
            if sites := self._own_sites(
                around, [label_sites, method_sites] if is_phase(anchor) else _FINDERS
            ):
                reason = (
                    f"{anchor.name} has no site of its own; this is that of {parent}, around it."
                )
                return around, [
                    replace(each, is_named=each.kind == "probe", reason=reason) for each in sites
                ]
        return anchor, []

    @cached_property
    def _found_mappings(self) -> list[Mapping]:
        return found_mappings(self._facts.scopes)

    @cached_property
    def _apps(self) -> Apps:
        return Apps(self._facts)

    def _own_sites(self, anchor: Anchor, finders: Sequence[Finder] = _FINDERS) -> list[Site]:
        if is_probe_label(anchor.name):
            return probe_sites(self.resolver, anchor.name)
        found = next(filter(None, (finder(self.resolver, anchor) for finder in finders)), [])
        return [s for s in found if not self._apps.is_foreign(s.location, anchor.process)] or found

    def _link(self, anchor: Anchor) -> Link:
        if anchor.type == "heap_class":
            return heap_link(self.resolver, anchor) or self._nothing(anchor)
        traced = self._traced(anchor)
        if traced and (anchor.type == "stack" or _TRACED_METHOD.fullmatch(anchor.name)):
            return traced
        around, sites = self.sites_of(anchor)
        if traced and (link := self._by_frames(anchor, traced, sites if around is anchor else [])):
            return link
        return explain(self.resolver, around, sites) if sites else self._nothing(anchor)

    def _traced(self, anchor: Anchor) -> Link | None:
        """The link that frames give, which show where the thread was."""
        if anchor.type == "slices" and _TRACED_METHOD.fullmatch(anchor.name) and not anchor.stacks:
            frames = [Frame(function=name) for name in (anchor.name, *anchor.parents)]
            stacks = [Stack(frames=frames, weight=anchor.total_ms or 1)]
            anchor = anchor.model_copy(update={"stacks": stacks, "stack_unit": "ms"})
        is_dumped = anchor.type == "stack" and anchor.activity in ("lock", "wait", "unknown")
        if is_dumped and (link := locks.dumped_link(self.resolver, anchor)):
            return link
        if anchor.activity == "lock" and (link := locks.contention_link(self.resolver, anchor)):
            return link
        if anchor.type != "stack" and anchor.stack_unit == "samples":
            # Samples are taken while a thread runs, and say nothing of its waits.
            is_few = sum(stack.weight for stack in anchor.stacks) < _FEWEST_SAMPLES
            if anchor.activity not in ("cpu", "unknown") or (is_few and anchor.type == "slices"):
                return None
        return named.stack_link(self.resolver, anchor)

    def _by_frames(self, anchor: Anchor, traced: Link, sites: list[Site]) -> Link | None:
        """None where several labels fit. Guesses give way to the frames."""
        path = [*traced.calls, *traced.causes[:1]]
        passed = [site for site in sites if named.entry_of(site, path) is not None]
        if len(passed or sites) != 1:
            return None if (passed or sites) and anchor.is_app_label else traced
        site = (passed or sites)[0]
        site.doubts += revision.of_site(self.resolver, anchor, site)
        if not passed and anchor.activity == "lock":
            # A lock's frame has no callers, so the walk from the site has to find the way to it.
            steps = judge(self.resolver, anchor, site, guide=path[-1:])[1].steps
            if step := next(
                (s for s in steps if s.location == path[-1] and not s.route.doubt), None
            ):
                calls = [place.location(line) for place, line in step.route.hops]
                traced, passed = traced.model_copy(update={"calls": calls}), [site]
        return named.through_site(anchor, traced, site) if passed or anchor.is_app_label else traced

    def _nothing(self, anchor: Anchor) -> Link:
        if below := platform_sites(self.resolver, anchor):
            return explain(self.resolver, anchor, below)
        said = f"No code that was searched writes or implements {anchor.name}."
        if anchor.type == "interval":
            said = "No section or stack names the app's code behind this time."
        advice = next((phase.advice for phase, _ in phases_of(anchor) if phase.advice), "")
        if not anchor.is_app_label and (inner := self._longest_inside(anchor)):
            name, site = inner
            said = f"Of the app's own sections inside it, {name} took longest, and is written here."
            reason = f"{said} {advice}".strip()
            return Link(sites=[site.location], doubts=[doubt("inner_site")], reason=reason)
        return Link(reason=f"{said} {revision.of_no_site(self.resolver, anchor) or advice}".strip())

    def _longest_inside(self, anchor: Anchor) -> tuple[str, Site] | None:
        """Where the platform runs the app's code, that shows which screen's code it was."""
        label = next((child for child in anchor.children if child.is_app_label), None)
        if not label or 10 * label.total_ms < anchor.total_ms:
            return None
        sites = self._own_sites(Anchor(name=label.name, is_app_label=True, process=anchor.process))
        return (label.name, sites[0]) if len(sites) == 1 else None

    def _finished(self, anchor: Anchor, work: Callable[[Anchor], Link]) -> Link:
        """With the other sides of the story, and all that speaks against the source as a whole."""
        self.resolver.start_over()
        try:
            link = work(anchor)
            if anchor.activity == "lock" and anchor.type != "stack":
                link = locks.with_owner(self.resolver, anchor, link)
            below = [
                site.location for site in platform_sites(self.resolver, anchor, with_kernel=True)
            ]
        except TooMuchCode:
            link, below = Link(doubts=[doubt("too_much_code")], reason="No site was found."), []
        other_app, gaps = self._apps.mismatch(anchor.process), self._facts.gaps()
        if not other_app and link.sites and self._apps.is_foreign(link.sites[0], anchor.process):
            other_app = doubt("foreign_site", process=anchor.process)
        retraced = [doubt("retraced", sentence=each) for each in [anchor.retrace_doubt] if each]
        related = [e for e in (*link.related, *below) if e not in (*link.sites, *link.causes[:1])]
        why: dict[NoSource, object] = {
            "other_app": other_app,
            "obfuscated": retraced or looks_obfuscated(anchor),
            "search_incomplete": gaps or link.doubts,
            "not_in_source": anchor.is_app_label or anchor.stacks or anchor.held_by,
            "names_no_code": True,
        }
        changes = {
            "doubts": fewest([*filter(None, [other_app]), *link.doubts, *retraced, *gaps]),
            "related": list(dict.fromkeys(related)),
            "no_source": None if link.sites else next(key for key in why if why[key]),
        }
        return link.model_copy(update=changes)
