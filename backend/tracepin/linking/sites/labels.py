"""From a section's name to the calls that can write it.

Only a call that reaches a tracing API is a site, so comments and log lines never are.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from tracepin.domain.anchor import Anchor
from tracepin.linking.doubts import doubt
from tracepin.linking.facts.files import Place, Value
from tracepin.linking.resolve.flow import bodies, origins
from tracepin.linking.resolve.inference import THIS
from tracepin.linking.resolve.resolver import Resolver
from tracepin.linking.resolve.templates import Fit, fit
from tracepin.linking.resolve.values import templates
from tracepin.linking.sites.pieces import Pieces
from tracepin.linking.sites.site import Site
from tracepin.linking.tables import tracing_calls
from tracepin.linking.walk.sections import Extent, Opening, Sections
from tracepin.syntax.outline import Call, Declaration, Name, Variable, parts_of

_TRACING_ANNOTATION = re.compile(r"(?i)\w*trac(e|ed|ing)(section|method)?|instrument|WithSpan")


@dataclass
class _Candidate:
    site: Site
    fit: Fit
    author: Call  # the call at the site
    chain: Sequence[Call]  # from where the label is handed in, down to the tracing call


def label_sites(resolver: Resolver, anchor: Anchor) -> list[Site]:
    """The sites that fit all of the anchor's names best."""
    if anchor.type != "slices" or not anchor.name.strip():
        return []
    found = list(_Search(resolver, anchor).all())
    if not anchor.is_app_label:
        apps = {scope.codebase_id for scope in resolver.facts.scopes if scope.kind == "app_source"}
        found = [e for e in found if e.fit.is_whole and e.site.location.codebase_id in apps]
    # A wrapper's own tracing call fits whatever its callers' do.
    inner = {call for each in found for call in each.chain[1:]}
    found = [each for each in found if each.chain[0] not in inner]
    best = max((each.fit for each in found), default=None)
    sites: dict[tuple[Call, str], Site] = {}
    for each in (each for each in found if each.fit == best):
        key, site = (each.author, str(each.site.location)), each.site
        # Reached in several ways, it can run the code of any of them.
        sites[key] = (
            replace(site, extents=sites[key].extents + site.extents) if key in sites else site
        )
    ours = {site.location for site in sites.values()}
    rivals = [e.site.location for e in found if e.fit.is_named and e.site.location not in ours]
    for site in sites.values():
        site.doubts += [doubt("other_label", each) for each in rivals[:2]]
        if not anchor.is_app_label:
            site.doubts.append(doubt("platform_label"))
    return list(sites.values())


class _Search:
    def __init__(self, resolver: Resolver, anchor: Anchor) -> None:
        self._resolver, self._anchor = resolver, anchor
        self._sections, self._pieces = (
            Sections(resolver),
            Pieces(resolver, anchor.name, is_app_label=anchor.is_app_label),
        )

    def all(self) -> Iterator[_Candidate]:
        for file in self._pieces.files:
            found = [each for place in file.places for each in self._candidates_in(place)]
            yield from found
            is_broken = not found and file.outline.root.has_error
            if is_broken and f'"{self._anchor.name}"' in file.source.text:
                self._resolver.facts.note_unparsed(file.path)

    def _candidates_in(self, place: Place) -> Iterator[_Candidate]:
        declaration = place.declaration
        for call in declaration.calls:
            given = [each for each in call.arguments if not isinstance(each, Declaration)]
            is_tracing = tracing_calls(call.name) or re.search(
                "(?i)(?<!stack)trace|beginSection", call.name
            )
            is_other_literal = len(given) == 1 and isinstance(given[0], str)
            may_fit = any(map(self._pieces.carries, given)) or (is_tracing and not is_other_literal)
            if may_fit and self._sections.opened_by(call, place):
                narrowed = [
                    c for p in self._with_subjects(call, place) for c in self._opened(call, p)
                ]
                yield from narrowed or self._opened(call, place)
        for annotation in declaration.annotations:
            if _TRACING_ANNOTATION.fullmatch(annotation.name) and declaration.kind == "function":
                yield from self._annotated(annotation, place)

    def _with_subjects(self, call: Call, place: Place) -> Iterator[Place]:
        """The place as it is when the label is asked of an object that knows the name."""
        resolver = self._resolver
        given = [each for each in call.arguments if not isinstance(each, Declaration)]
        for subject in self._pieces.subjects:
            kinds = [k for c in resolver.type_of(*subject).classes for k in resolver.lineage(c)]
            sources = [origin for each in given for origin, _ in origins(resolver, each, place)]
            roots = [
                p
                for each in sources
                for p in parts_of(each)
                if isinstance(p, Name) and not p.receiver
            ]
            bindings: dict[Variable, Value] = {
                found[0]: subject
                for root in roots
                if (found := resolver.variable(root, place))
                and not (type_ := resolver.type_of(root, place)).is_one_object
                and any(each in kinds for each in type_.classes)
            }
            owners = [place.at(each) for each in place.declaration.outward()]
            if not bindings and any(each in kinds for each in owners):
                bindings[THIS] = subject
            if bindings and not all(isinstance(each, str) for each in sources):
                yield place.given(bindings)

    def _best_fit(self, labels: list[str]) -> Fit | None:
        """Each instance's name must fit one of the labels."""
        fits = [
            max(filter(None, (fit(label, name) for label in labels)), default=None)
            for name in (self._anchor.name, *self._anchor.other_names)
        ]
        return min(filter(None, fits)) if all(fits) else None

    def _opened(self, call: Call, place: Place) -> Iterator[_Candidate]:
        for opening in self._sections.opened_by(call, place):
            if not (best := self._best_fit(self._sections.labels(opening))):
                continue
            author, home = opening.chain[self._author(opening)]
            reason = (
                f"{'The' if best.is_named else 'Only a small part of the'} label is written here."
            )
            site = Site(
                home.location(author.line),
                self._sections.extent(opening),
                best.is_named,
                reason,
                "label",
                home=place,
            )
            if opening.row.is_async or self._anchor.is_async:
                site.doubts.append(doubt("async_section"))
            yield _Candidate(site, best, author, [each for each, _ in opening.chain])

    def _author(self, opening: Opening) -> int:
        """Which call of the chain is the site: the innermost that is not in a mere wrapper."""
        for at in reversed(range(1, (opening.closed_at or 0) + 1)):
            (call, place), *below = opening.chain[at:]
            given = [value for variable, value in place.bindings.items() if variable is not THIS]
            if any(bodies(self._resolver, value) for value in given):
                continue
            for own in self._sections.opened_by(call, place.plain):
                own_fit = self._best_fit(self._sections.labels(own))
                if own_fit and own_fit.is_named and len(own.chain) == len(below) + 1:
                    return at
        return 0

    def _annotated(self, annotation: Call, place: Place) -> Iterator[_Candidate]:
        texts = [t for each in annotation.arguments for t in templates(self._resolver, each, place)]
        symbol = place.declaration.symbol
        own = [place.declaration.name, symbol, symbol.replace(".", "#"), symbol.replace(".", "::")]
        if best := self._best_fit(texts or own):
            reason = f"The function is marked @{annotation.name}."
            site = Site(place.location(annotation.line), [Extent(place)], bool(texts), reason)
            yield _Candidate(site, best, annotation, [annotation])
