"""Links a report to the revision that it came from, which is seldom the one checked out."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from tracepin.codebases import history
from tracepin.codebases.access import SourceAccess
from tracepin.codebases.history import Clue, PastScope
from tracepin.codebases.scope import Scope
from tracepin.domain.anchor import Anchor
from tracepin.domain.source import Doubt, DoubtKind, Link
from tracepin.linking.linker import Linker
from tracepin.linking.resolve.spelling import CONSTRUCTOR, parse


@dataclass(frozen=True)
class _Fit:
    """Of all the frames of one report."""

    files: frozenset[tuple[str, str]]
    fitting: int
    misfitting: int

    @classmethod
    def of(cls, linker: Linker, anchors: Iterable[Anchor]) -> "_Fit":
        fits = [linker.fit(anchor) for anchor in anchors]
        files = frozenset(file for fit in fits for file in fit.files)
        return cls(files, sum(f.fitting for f in fits), sum(f.misfitting for f in fits))

    def mends(self, today: "_Fit") -> bool:
        """A frame whose file did not exist yet is no misfit, and no sign of a fit either."""
        return not self.misfitting and (self.fitting > today.fitting or self.files >= today.files)


def link_across_revisions(
    linker: Linker, access: SourceAccess, anchors: Sequence[Anchor], origins: Sequence[str] = ()
) -> list[Link]:
    """As `Linker.link_all`, but at the revision that the user named, or that the frames fit.

    `origins` name each anchor's report, where they are not all of one.
    """
    if named := list(access.named.values()):
        found = linker.on(_with(access.scopes, named)).link_all(anchors)
        return [_dated(link, named) for link in found]
    links = linker.link_all(anchors)
    reports = defaultdict(list)
    for index, anchor in enumerate(anchors):
        if _has_lines(anchor):
            reports[origins[index] if origins else ""].append(index)
    for indexes in reports.values():
        its_anchors, today = [anchors[i] for i in indexes], [links[i] for i in indexes]
        for index, link in zip(indexes, _searched(linker, access, its_anchors, today), strict=True):
            links[index] = link
    return links


def link_again(linker: Linker, access: SourceAccess, anchor: Anchor, revision: str | None) -> Link:
    """For checking a result, which says what revision it was linked at."""
    if access.named:
        return link_across_revisions(linker, access, [anchor])[0]
    if not revision:
        return linker.link_all([anchor])[0]
    histories = filter(None, (access.history(scope.codebase_id) for scope in access.scopes))
    pasts = list(history.named(list(histories), revision).values())
    [link] = linker.on(_with(access.scopes, pasts)).link_all([anchor])
    return link.doubted(_inferred(pasts[0]))


def _searched(
    linker: Linker, access: SourceAccess, anchors: list[Anchor], links: list[Link]
) -> list[Link]:
    if _doubt_count(links, "other_app"):
        return links
    today = _Fit.of(linker, anchors)
    version = next(filter(None, (anchor.app_version for anchor in anchors)), None)
    for scope in access.scopes if today.misfitting or _doubt_count(links, "other_revision") else []:
        paths = [path for codebase_id, path in today.files if codebase_id == scope.codebase_id]
        if not paths or not (its_history := access.history(scope.codebase_id)):
            continue
        versions = its_history.search(paths, version, set(_clues(anchors)))
        for past in versions:
            if _Fit.of(linker.on(_with(access.scopes, [past.only(paths)])), anchors).mends(today):
                # A line can lie in its function, and still not make the call that the stack shows.
                found = linker.on(_with(access.scopes, [past])).link_all(anchors)
                if not _doubt_count(found, "other_revision"):
                    return [_dated(link, [past]).doubted(_inferred(past)) for link in found]
        text = f"No version of these files in git fits, of {versions.count:,} tried."
        if versions.cut:
            text += f" The search stopped {versions.cut}. Name the build's commit with --revision."
        doubt = Doubt(kind="other_revision", text=text, remedy="check_out")
        links = [link.model_copy(update={"doubts": [*link.doubts, doubt]}) for link in links]
    return links


def _clues(anchors: Iterable[Anchor]) -> Iterator[Clue]:
    """A frame's line mostly spells the name of the function that it calls."""
    for anchor in anchors:
        owners = [each.frames for lock in anchor.locks for each in lock.owners]
        for frames in [*(stack.frames for stack in anchor.stacks), *owners]:
            for inner, frame in pairwise(frames):
                callee = parse(inner.function)
                is_written = callee.is_jvm and not (callee.in_lambda or callee.is_bridge)
                if frame.file and frame.line and is_written and callee.function != CONSTRUCTOR:
                    yield Clue(frame.file, frame.line, callee.function)


def _doubt_count(links: Iterable[Link], kind: DoubtKind) -> int:
    return sum(doubt.kind == kind for link in links for doubt in link.doubts)


def _has_lines(anchor: Anchor) -> bool:
    frames = [frame for stack in anchor.stacks for frame in stack.frames]
    frames += [frame for lock in anchor.locks for frame in (lock.blocked, lock.owner) if frame]
    return any(frame.line for frame in frames)


def _with(scopes: Sequence[Scope], past: Sequence[PastScope]) -> list[Scope]:
    by_id = {scope.codebase_id: scope for scope in past}
    return [by_id.get(scope.codebase_id, scope) for scope in scopes]


def _inferred(past: PastScope) -> Doubt:
    text = (
        f"The frames do not fit the checkout, but they fit `{past.label}`. "
        f"If that is the build, confirm it with --revision {past.label}."
    )
    return Doubt(kind="other_revision", text=text, remedy="check_out")


def _dated(link: Link, scopes: Sequence[PastScope]) -> Link:
    """With what became of its line."""
    place = next(iter([*link.causes, *link.sites]), None)
    past = next((s for s in scopes if place and s.codebase_id == place.codebase_id), None)
    if not (place and past):
        return link
    line = place.line_range.start
    since = f"Line {line} is that of `{past.label}`: {past.today(place.file_path, line)}."
    link = link.model_copy(update={"reason": f"{link.reason} {since}".strip()})
    # The other proofs rest on there being no rival anywhere.
    if link.proof not in (None, "named") and past.lacks_files:
        text = f"Some files of `{past.label}` are gone or have moved, and so were not read."
        return link.doubted(Doubt(kind="unread_file", text=text, remedy="check_out"))
    return link
