"""The rewrites that get valid Kotlin past its grammar. None moves a line."""

import re
from collections.abc import Callable, Iterator
from functools import partial

from tree_sitter import Node

from tracepin.syntax.readers.reader import parts

# A made-up supertype that takes the place of `by b`, so that the reader knows it was there.
DELEGATED = "ByDelegate_"

_SOFT_WORDS = (
    b"open|data|value|inner|enum|final|abstract|sealed|external|internal|operator|override|const"
    b"|expect|actual|annotation|inline|infix|companion|lateinit|public|private|protected"
)
# Valid code that the grammar rejects or misreads.
_REWRITES = re.compile(
    rb"""(?P<kept>//[^\n]*|/\*.*?\*/|"{3}.*?"{3,}|'(?:\\.|[^'\\\n])+'|`[^`\n]*`
        |"(?:\\.|\$\{(?:[^{}\n]|\{[^{}\n]*\})*\}|[^"\\\n])*")
    |(?P<unended>(?<=[^\s{;,])[ \t]*\})  # a member and its class's brace on one line
    |(?P<soft>(?<![\w@])(?:%b)(?=[(.]|\?\.|[ ][!=]?=[ ]))  # a modifier's word as a name
    |(?P<dropped>(?<=\n)[ \t]*context\([^()\n]*\)  # context parameters
        |(?<=[\w>])(?<!->)\s+if[ ][^\n{]*?(?=[ ]->)  # guards in `when`
        |(?:@\w+\s+)+(?=get\(\))  # a getter's annotations
        |(?<=:[ ])@Composable[ ](?=\()  # a type's
        |(?<=\n)[ \t]*field:[^=\n]+(?==)  # an explicit backing field
        |,(?=\s+[>\]])  # a trailing comma in type arguments or an index
        |\bsuspend[ ](?=\{)
        |\$\$+(?="))"""
    % _SOFT_WORDS,
    re.DOTALL | re.VERBOSE,
)
# In `class A : B by b { ... }` the grammar takes the body for a lambda, and reports no error.
_NESTED = rb"\((?:[^()]|" * 5 + rb"[^()]" + rb")*+\)" * 5
_DELEGATION = re.compile(
    rb"((?:(?:[)>]|class \w+|object ?\w*)\s*:|,)\s*(?://.*\s*)*[\w.]+"
    rb"(?:<(?:[^<>]|<[^<>]*>)*>)?)(\s+by)(\s+(?:[^(){}\n,<]|<[^(){}\n]*>|%b)++\s*)\{" % _NESTED
)
# Nor does it let a primary constructor begin on the line below the name of its class.
_CONSTRUCTOR_BELOW = re.compile(
    rb"(class \w+(?:<[^\n]*>)?)([ ]*\n(?:\s|@[\w.:]+(?:\([^\n]*\))?|private|internal|public"
    rb"|protected|/\*(?s:(?!\*/).)*+\*/|//[^\n]*)*+)(?:constructor)?\("
)
# It may read `find<Row>(id)` or `find<Row> { }` as two comparisons, but not `find<Row?>(id)`.
_GENERIC_CALL = re.compile(rb"(<[A-Z][\w.]*)>(?=\(|[ ]*\{)")
_MAX_LINES_TRIED = 6
_LEAST_GAIN_BYTES = 100
# A top-level annotation can take the declaration below it for an expression, unless a modifier
# that cannot start an expression comes first.
_TOP_ANNOTATION = re.compile(rb"^@(?!file:)", re.MULTILINE)


def repaired(source: bytes, parse: Callable[[bytes], Node]) -> tuple[Node, list[int]]:
    """The best tree, and the lines that had to be left out for it."""
    if b" by" in source:
        source = _DELEGATION.sub(_undelegated, source)
    source = _CONSTRUCTOR_BELOW.sub(lambda m: m[1] + b"(" + b"\n" * m[2].count(b"\n"), source)
    root = parse(source)
    if (plain := _GENERIC_CALL.sub(partial(_uncompared, root), source)) != source:
        source, root = plain, parse(plain)
    for rewrite in (
        partial(_TOP_ANNOTATION.sub, b"public @"),
        partial(_REWRITES.sub, _rewrite),
    ):
        if faults := _faults(root):
            source = rewrite(source)
            root = other if _faults(other := parse(source)) < faults else root
    # One line that it cannot read can cost a whole class: give up the line instead.
    lines, tried, lost_lines = source.split(b"\n"), set[int](), []
    while len(tried) < _MAX_LINES_TRIED and (left := set(_suspects(root, lines)) - tried):
        tried.add(row := max(left))
        other = parse(b"\n".join([*lines[:row], b"", *lines[row + 1 :]]))
        if _faults(other) + len(lines[row]) < _faults(root) - _LEAST_GAIN_BYTES:
            root, lines[row] = other, b""
            lost_lines.append(row + 1)
    return root, lost_lines


def _undelegated(found: re.Match[bytes]) -> bytes:
    """What makes the delegate runs with the class's initializers."""
    lines = b"\n" * found[2].count(b"\n")
    return b"%b, %b {%b init {%b};" % (found[1], DELEGATED.encode(), lines, found[3])


def _rewrite(found: re.Match[bytes]) -> bytes:
    if found["soft"]:
        return b"`%b`" % found["soft"]
    return found["kept"] or (b";}" if found["unended"] else b"\n" * found[0].count(b"\n"))


def _uncompared(root: Node, found: re.Match[bytes]) -> bytes:
    sign = root.descendant_for_byte_range(found.start(), found.start() + 1)
    is_compared = sign and sign.parent and sign.parent.type == "binary_expression"
    return found[1] + b"?>" if is_compared else found[0]


def _faults(root: Node) -> int:
    """The bytes that were not understood."""
    if root.is_error or root.is_missing:
        return root.end_byte - root.start_byte + 1
    inside = sum(_faults(child) for child in root.children if child.has_error)
    misread = parts(root, "annotated_expression") if root.parent is None else []
    return max(inside, root.has_error) + sum(n.end_byte - n.start_byte for n in misread)


def _suspects(node: Node, lines: list[bytes]) -> Iterator[int]:
    """The rows at which errors begin or end, if their brackets are balanced."""
    for row in (node.start_point[0], node.end_point[0]) if node.is_error else ():
        found = b"".join(lines[row : row + 1]).strip()
        if found and all(found.count(a) == found.count(b) for a, b in (b"()", b"{}")):
            yield row
    for child in node.children:
        yield from _suspects(child, lines) if child.has_error else ()
