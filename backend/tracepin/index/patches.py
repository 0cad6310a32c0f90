"""Checks a model's edits and turns them into a diff. Nothing is ever written to the source."""

import hashlib
import re
import shlex
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from xml.etree.ElementTree import ParseError

from pydantic import Field

from tracepin.codebases.redaction import MARK
from tracepin.codebases.scope import Scope, SourceFile
from tracepin.domain.analysis import Analysis
from tracepin.domain.errors import BadInput
from tracepin.domain.model import Model
from tracepin.domain.patch import Patch
from tracepin.domain.source import CodeRef, LineRange, Location
from tracepin.domain.terminal import printable
from tracepin.index.lookups import Lookups
from tracepin.index.new_names import Parsed, unresolved_names
from tracepin.linking.linker import Linker
from tracepin.syntax.parser import outlines

_BOM = "\ufeff".encode()
# Git ends it with the nearest unindented line above, which may be one that holds a secret.
_HUNK_HEADER = re.compile(rb"^(@@ [-+\d, ]+ @@).*", re.MULTILINE)
_CONTEXT_LINES = 3
_CHECKED = "It applies cleanly and adds no syntax error. It was not compiled or measured."


class Edit(Model):
    chunk_id: str
    start_line: int
    end_line: int = Field(description="Inclusive.")
    new_text: str = Field("", description="Whole lines that replace those, without numbers.")


@dataclass(frozen=True)
class _Change:
    """Of one file."""

    diff: str
    unresolved: list[str]
    # At its top level.
    declared: list[str]


class _Refused(Exception):
    """Its sentence holds no source text."""


def propose(
    lookups: Lookups, analysis: Analysis, idea: str, edits: Sequence[Edit], claim_id: str | None
) -> Patch:
    """Adds it to the analysis whatever its state, in place of an earlier try at the same idea."""
    chunks = [lookups.chunk(edit.chunk_id) for edit in edits]
    again = next((each for each in analysis.patches if each.idea == idea), None)
    patch = Patch(
        id=again.id if again else f"{analysis.id}-p{len(analysis.patches) + 1}",
        state="sketch",
        idea=idea,
        reason="It came with no edits.",
        claim_id=claim_id if any(claim.id == claim_id for claim in analysis.claims) else None,
        source_reference_ids=list(dict.fromkeys(chunk.id for chunk in chunks if chunk)),
    )
    if not all(chunks):
        patch = patch.withdrawn("Only a chunk that lookup_code returned in this run can be edited.")
    elif not all(map(lookups.access.delivers_text, filter(None, chunks))):
        patch.reason = "The text was not delivered under this mode and grant, so no edit was tried."
    elif edits:
        try:
            changes = _changes(lookups, list(zip(edits, filter(None, chunks), strict=True)))
            patch.diff = "".join(each.diff for each in changes)
            patch.unresolved_names = list(dict.fromkeys(n for c in changes for n in c.unresolved))
            patch.state, patch.reason = "verified", _what_was_checked(patch.unresolved_names)
            patch.compare_command = _compare_command(analysis)
        except (_Refused, BadInput) as error:
            patch = patch.withdrawn(str(error))
    analysis.patches = [patch if e is again else e for e in analysis.patches] + [patch] * (
        not again
    )
    return patch


def shown_by(lookups: Lookups, edits: Sequence[Edit]) -> list[Location]:
    """The lines that a diff of these edits holds."""
    places: list[Location] = []
    for edit in edits:
        if chunk := lookups.chunk(edit.chunk_id):
            start, end = max(edit.start_line - _CONTEXT_LINES, 1), edit.end_line + _CONTEXT_LINES
            places.append(chunk.model_copy(update={"line_range": LineRange(start=start, end=end)}))
    return places


def _what_was_checked(unresolved: list[str]) -> str:
    if not unresolved:
        return _CHECKED
    names = ", ".join(f"`{each}`" for each in unresolved)
    return (
        f"{_CHECKED} Nothing in the source declares or imports {names} for these lines: "
        "unless a library's superclass or receiver does, it will not compile."
    )


def _changes(lookups: Lookups, edits: list[tuple[Edit, CodeRef]]) -> list[_Change]:
    if len({chunk.codebase_id for _, chunk in edits}) > 1:
        raise _Refused("One patch edits one codebase.")
    scope = lookups.access.scope(edits[0][1].codebase_id)
    by_file = defaultdict(list)
    for edit, chunk in sorted(edits, key=lambda pair: pair[0].start_line):
        by_file[chunk.file_path].append((edit, chunk))
    changes = [_change(scope, *each) for each in sorted(by_file.items())]
    if not any(each.diff for each in changes):
        raise _Refused("The edits change nothing.")
    # One file's edits may declare what another's use.
    declared = {name for each in changes for name in each.declared}
    return [replace(c, unresolved=[n for n in c.unresolved if n not in declared]) for c in changes]


def _change(scope: Scope, path: str, edits: list[tuple[Edit, CodeRef]]) -> _Change:
    source, before = scope.load(path), scope.raw(path)
    hashes = {source.content_hash, *(chunk.content_hash for _, chunk in edits)}
    if hashes != {hashlib.sha256(before).hexdigest()}:
        raise _Refused(f"{path} has changed since it was looked up.")
    if source.encoding.startswith(("utf_16", "utf_32")):
        raise _Refused(f"Git takes {path} for binary, so it must be edited by hand.")
    for edit, chunk in edits:
        _check_edit(edit, chunk, source)
    if any(first.end_line >= second.start_line for (first, _), (second, _) in pairwise(edits)):
        raise _Refused(f"Two edits to {path} overlap.")
    after = _edited(before, [edit for edit, _ in edits])
    old, new = (_parsed(each, source) for each in (before, after))
    if old and new and new.outline.error_count > old.outline.error_count:
        raise _Refused(f"The edits add a syntax error to {path}.")
    diff = _unified(before, after, source) if after != before else ""
    if not (old and new):
        return _Change(diff, [], [])
    lines = _new_lines([edit for edit, _ in edits])
    unresolved = unresolved_names(old, new, lines, Linker([scope]).declarations)
    return _Change(diff, unresolved, [each.name for each in new.outline.root.members])


def _new_lines(edits: list[Edit]) -> set[int]:
    """By their numbers in the edited file."""
    lines, shift = set[int](), 0
    for edit in edits:
        count = len(edit.new_text.encode().splitlines())
        lines.update(range(edit.start_line + shift, edit.start_line + shift + count))
        shift += count - (edit.end_line - edit.start_line + 1)
    return lines


def _check_edit(edit: Edit, chunk: CodeRef, source: SourceFile) -> None:
    lines = chunk.line_range
    if not lines.start <= edit.start_line <= edit.end_line <= lines.end:
        raise _Refused(f"An edit to {edit.chunk_id} must lie in lines {lines.start}-{lines.end}.")
    if any(map(lines.covers, source.redacted_lines)) or MARK in edit.new_text:
        raise _Refused(f"Something in {edit.chunk_id} was redacted, so it must be edited by hand.")
    if not (edit.new_text.isascii() or source.encoding.startswith(("utf_8", "ascii"))):
        raise _Refused(f"{source.file_path} is not UTF-8, so only ASCII can be added to it.")
    if (text := edit.new_text.replace("\r\n", "\n")) != printable(text):
        raise _Refused("The new text holds control characters, which a reader would not see.")


def _edited(content: bytes, edits: list[Edit]) -> bytes:
    """New lines end as those that they replace did."""
    bom = _BOM * content.startswith(_BOM)
    lines = content.removeprefix(bom).splitlines(keepends=True)
    for edit in reversed(edits):
        # The last line may have no end, so the one above it is asked too.
        nearby = b"".join(lines[max(edit.start_line - 2, 0) : edit.end_line])
        end = b"\r\n" if b"\r\n" in nearby else b"\n"
        last = lines[edit.end_line - 1]
        new = edit.new_text.encode().splitlines()
        own_end = last[len(last.rstrip(b"\r\n")) :]
        lines[edit.start_line - 1 : edit.end_line] = [end.join(new) + own_end] if new else []
    return bom + b"".join(lines)


def _parsed(content: bytes, source: SourceFile) -> Parsed | None:
    """None for XML, which has no outline."""
    text = content.decode(source.encoding, "replace")
    if source.language == "xml":
        from defusedxml.ElementTree import fromstring

        try:
            fromstring(text)
        except (ParseError, ValueError):
            raise _Refused(
                f"{source.file_path} is not well-formed XML with or without it."
            ) from None
        return None
    language = "kotlin" if source.file_path.endswith(".kts") else source.language
    if not (outline := outlines([(text, language)])[0]):
        raise _Refused(f"The syntax of {source.file_path} cannot be checked.")
    return Parsed(text, outline)


def _unified(before: bytes, after: bytes, source: SourceFile) -> str:
    """With as much context as holds no secret. `git apply` needs a line of it."""
    import pygit2

    path = source.file_path
    for context_lines in (_CONTEXT_LINES, 1):
        patch = pygit2.Patch.create_from(before, after, path, path, context_lines=context_lines)
        # Judged by what the lines hold: git does not end a line at a lone CR, as we do.
        # Added lines are the model's own: refusing one would confirm a guess at a secret.
        kept = (line for hunk in patch.hunks for line in hunk.lines if line.origin != "+")
        shown = {each for line in kept for each in line.raw_content.splitlines()}
        old = before.splitlines()
        if shown.isdisjoint(old[number - 1] for number in source.redacted_lines):
            # Below a repository's top, `git apply` silently skips a file with a `diff --git` line.
            diff = patch.data[patch.data.index(b"\n--- ") + 1 :]
            try:
                return _HUNK_HEADER.sub(rb"\1", diff).decode()
            except ValueError:
                raise _Refused(f"The lines around the edit in {path} are not UTF-8.") from None
    raise _Refused(f"The diff of {path} would show a redacted line, so it must be edited by hand.")


def _compare_command(analysis: Analysis) -> str:
    trace = analysis.trace
    words = ["tracepin", "compare", "--baseline", trace.name, "--candidate", "patched.pftrace"]
    return shlex.join([*words, *(["--process", trace.process.name] if trace.process else [])])
