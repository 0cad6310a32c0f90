"""The labels that `tracepin probe` writes. Each names one statement, and holds none of its text."""

import hashlib
import re
from collections.abc import Iterable
from dataclasses import replace

from tracepin.codebases.scope import SourceFile
from tracepin.domain.probe import without_probes
from tracepin.domain.source import LineRange
from tracepin.linking.facts.files import File, Place
from tracepin.linking.resolve.resolver import Resolver
from tracepin.linking.sites.site import Site
from tracepin.linking.walk.sections import Extent

_LABEL = re.compile(
    r"tp:(?P<file>[^:]+):(?P<first>[1-9]\d{0,6})(?:-(?P<last>[1-9]\d{0,6}))?:(?P<digest>[0-9a-f]{6})"
)
# The platform cuts a label to 127 characters, and a string literal must be able to hold it.
_MAX_NAME_CHARS = 96
_UNFIT_IN_A_LABEL = re.compile(r"[^\w.-]", re.ASCII)


def label_of(source: SourceFile, lines: LineRange) -> str:
    """Such as `tp:Cache.kt:31:a1b2c3`, or `tp:Cache.kt:31-35:a1b2c3`."""
    span = f"{lines.start}-{lines.end}" if lines.end > lines.start else lines.start
    return f"tp:{_file_name(source.file_path)}:{span}:{_digest(source, lines)}"


def is_probe_label(name: str) -> bool:
    return bool(_LABEL.fullmatch(name))


def probe_sites(resolver: Resolver, label: str) -> list[Site]:
    """The statement with the label's hash: at its line, or wherever it has moved in its file."""
    if not (found := _LABEL.fullmatch(label)):
        return []
    first = int(found["first"])
    more = max(int(found["last"] or first) - first, 0)
    facts = resolver.facts
    paths = [path for path in facts.paths if path[1].endswith(found["file"][-3:])]
    files = facts.open(path for path in paths if _file_name(path[1]) == found["file"])

    def fitting(file: File, starts: Iterable[int]) -> list[Site]:
        spans = (LineRange(start=each, end=each + more) for each in starts)
        return [
            _site(file, each) for each in spans if _digest(file.source, each) == found["digest"]
        ]

    sites = [site for file in files for site in fitting(file, [first])]
    moved = ((file, range(1, len(file.source.lines) - more + 1)) for file in files)
    sites = sites or [site for each in moved for site in fitting(*each)]
    changed = (file for file in files if first <= len(file.source.lines))
    return sites or [
        replace(_site(file, LineRange.at(first)), misfit_line=first) for file in changed
    ]


def _site(file: File, lines: LineRange) -> Site:
    spans: dict[Place, list[int]] = {}
    for place in file.places:
        body = place.declaration
        ends = [each.end for each in body.uses if lines.covers(each.line)]
        ends += [e for b in body.blocks if lines.covers(b.line) for e in (b.start, b.end)]
        if ends and not any(each in spans for each in place.around):
            spans[place] = ends
    home = next(iter(spans), Place(file, file.outline.declaration_at(lines.start)))
    extents = [Extent(place, min(ends) - 1, max(ends)) for place, ends in spans.items()]
    reason = "A probe's label names this statement."
    return Site(home.location(lines.start, lines.end), extents, True, reason, "probe")


def _file_name(file_path: str) -> str:
    return _UNFIT_IN_A_LABEL.sub("_", file_path.rpartition("/")[2])[-_MAX_NAME_CHARS:]


def _digest(source: SourceFile, lines: LineRange) -> str:
    """Of redacted text, so that a label cannot confirm a guess at a secret."""
    text = "".join(without_probes("\n".join(source.lines[lines.start - 1 : lines.end])).split())
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:6]
