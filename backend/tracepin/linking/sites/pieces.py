"""Narrows a tree to the code that may write one section name.

It starts from the string literals that can be a piece of the name, and goes on to the constants,
functions and objects that carry those into other files. A large tree has a common word such as
"load" in thousands of literals, so a file is opened only for a piece that tells more than that.
"""

import re
from collections.abc import Iterator
from functools import partial

from tracepin.linking.facts.facts import Facts
from tracepin.linking.facts.files import NATIVE, SCRIPT, File, Place, Value
from tracepin.linking.facts.tree import Path
from tracepin.linking.resolve.resolver import Resolver
from tracepin.linking.resolve.templates import edges, is_open_ended, share
from tracepin.linking.walk.sections import TRACING_WORD
from tracepin.syntax.outline import Call, Declaration, Expression, Name, parts_of

_MAX_CARRIER_STEPS = 3
_MAX_SUBJECTS = 12
_LONGEST_LINE_BYTES = 400
# Of a name's letters, for a literal such as "Load " to which the rest is joined.
_TELLING_SHARE = 0.3
_QUOTE = re.compile(rb"[\"'`]")
_LITERAL = re.compile(r""""((?:\\.|[^"\\\n])*)"|'((?:\\.|[^'\\\n])*)'|`([^`\n]*)`""")
_NOT_SHARED = {"private", "override"}
# A tracing call whose label is not a plain literal.
_DYNAMIC_LABEL = r"""(?:[sS]ection|\btrace|Begin)\(\s*(?!"[^"$]*"\s*[,)])[^)]"""


def texts_for(facts: Facts, name: str, *, is_app_label: bool) -> list[str]:
    """A name that the platform writes is the app's too only if one literal spells it out."""
    quotes = "\"'`" if facts.languages & {*SCRIPT, "dart"} else '"'
    return edges(name, quotes) if is_app_label else ['"' + re.sub(r"(?<=.{4})\d.*", "", name)]


class Pieces:
    def __init__(self, resolver: Resolver, name: str, *, is_app_label: bool) -> None:
        self._resolver, self._facts, self._name = resolver, resolver.facts, name
        self._texts = texts_for(resolver.facts, name, is_app_label=is_app_label)
        self._words = set(re.findall(r"[A-Z]?[a-z]{2,}|[A-Z]{2,}|[^\W_a-zA-Z\d]+", name)) or {
            name[:1]
        }
        # Constants and functions whose value can be a piece of the name.
        self._carriers: set[str] = set()
        # What is left of the name without the prefix or suffix that some wrapper may add.
        self._rests, new = self._resolver.remember(
            ("pieces", name, is_app_label), self._first_files
        )
        self.files = dict.fromkeys(new)
        # Objects that know the name, for code such as `trace(task.name) { task.run() }`.
        self.subjects = [s for f in new for p in f.places for s in self._subjects_in(p)]
        del self.subjects[_MAX_SUBJECTS:]
        for _ in range(_MAX_CARRIER_STEPS):
            texts = {text for file in new for text in self._note_carriers(file)}
            new = [
                file
                for file in self._facts.open(self._facts.holding(texts))
                if file not in self.files
            ]
            self.files |= dict.fromkeys(new)
        self.files |= dict.fromkeys(self._files_that_use_subjects())

    def carries(self, expression: Expression) -> bool:
        for each in parts_of(expression):
            if isinstance(each, str) and share(each, self._name):
                return True
            if isinstance(each, Name | Call) and each.name in self._carriers:
                return True
        return False

    def _first_files(self) -> tuple[set[str], list[File]]:
        facts, name = self._facts, self._name
        hits = facts.holding(self._texts)
        contents = zip(hits, facts.texts(hits), strict=True)
        found = {path: own for path, content in contents if (own := self._pieces(path, content))}
        affixes = {piece for own in found.values() for piece, traced in own.items() if traced}
        self._rests = {name} | {rest for each in affixes if (rest := _without(name, each))}
        paths = [
            path
            for path, own in found.items()
            if any(own.values()) or any(map(self._is_telling, own)) or self._is_whole(*own)
        ]
        # The label may also be the name of a class, of an enum's constant or of a function.
        words = {word[1] for rest in self._rests if (word := re.fullmatch(r"(\w+)[\W\d]*", rest))}
        paths += [path for word in words for path in facts.named(word)]
        constants = [word for word in words if word.isupper()]
        paths += facts.matching([p for each in constants for p in facts.mentioning(each)], "enum ")
        # An annotation without a label stands for `Feed.load`, and ATRACE_CALL for `load`.
        if symbol := re.fullmatch(r"(?:\w+ )?(?:(\w+)(?:::|[.#]))*([A-Za-z_]\w+)(?:\(.*)?", name):
            owner, function = symbol.groups()
            paths += facts.matching(facts.named(owner or ""), r"@\w*(?i:trac)")
            near = rf"{function}\([^;{{]*\{{[^}}]{{0,400}}(?i:trace)"
            if facts.languages & NATIVE:
                paths += facts.matching(
                    [p for p in facts.mentioning(function) if facts.is_code(p[1], NATIVE)], near
                )
        return self._rests, facts.open(paths)

    def _pieces(self, path: Path, content: bytes) -> dict[str, bool]:
        """Its literals that can be part of the name, and whether each stands by a tracing call."""
        found: dict[str, bool] = {}
        for word in self._words:
            work = partial(_literals, content, word)
            for literal, is_traced in self._resolver.remember(("literals", path, word), work):
                if share(literal, self._name):
                    found[literal] = found.get(literal) or (is_traced and is_open_ended(literal))
        return found

    def _is_whole(self, *literals: str) -> bool:
        return sum(share(each, self._name) for each in literals) > 0.99

    def _is_telling(self, literal: Expression) -> bool:
        if not isinstance(literal, str):
            return False
        is_start = self._name.startswith(literal[:3]) and is_open_ended(literal)
        is_enough = is_start and share(literal, self._name) >= _TELLING_SHARE
        return is_enough or literal in self._rests or self._is_whole(literal)

    def _subjects_in(self, place: Place) -> Iterator[Value]:
        declaration = place.declaration
        if declaration.kind == "class" and declaration.supertypes:
            known = [value for each in declaration.variables for value in each.values]
            known += [value for each in declaration.members for value in each.returns]
            calls = [call for each in (declaration, *declaration.members) for call in each.calls]
            upward = [call for call in calls if call.name in ("super", *declaration.supertypes)]
            known += [value for call in upward for value in call.arguments]
            if any(map(self._is_telling, [declaration.name, *known])):
                yield declaration, place.outside
        for call in declaration.calls:
            is_made = call.name[:1].isupper() and "constant" not in declaration.modifiers
            if is_made and any(map(self._is_telling, call.arguments)):
                yield call, place

    def _files_that_use_subjects(self) -> list[File]:
        resolver, facts = self._resolver, self._facts
        classes = [each for subject in self.subjects for each in resolver.type_of(*subject).classes]
        texts = {each.declaration.name for c in classes for each in resolver.lineage(c)} - {""}
        paths = [path for text in sorted(texts) for path in facts.mentioning(text)]
        return facts.open(facts.matching(paths, _DYNAMIC_LABEL))

    def _note_carriers(self, file: File) -> Iterator[str]:
        """Gives the texts by which other files would use those that are worth following."""
        for place in file.places * 2:  # twice, since one may be made of another further down
            holder, owner = place.declaration, place.outside.declaration
            found = [(v.name, v.modifiers, v.values, holder) for v in holder.variables]
            if "constant" in holder.modifiers:
                values = [holder.name, *(v for call in holder.calls for v in call.arguments)]
                found.append((holder.name, holder.modifiers, values, owner))
            elif holder.name and holder.name != "toString":
                found.append((holder.name, holder.modifiers, holder.returns, owner))
            for name, modifiers, values, scope in found:
                texts = [each for each in values if _may_be_text(each) and self.carries(each)]
                if not texts:
                    continue
                parts = [part for each in texts for part in parts_of(each) if part != ""]
                literals = [part for part in parts if isinstance(part, str)]
                is_telling = any(map(self._is_telling, literals)) or self._is_whole(*literals)
                is_derived = any(isinstance(p, Name) and p.name in self._carriers for p in parts)
                is_shared = scope.kind in ("file", "class") and not modifiers & _NOT_SHARED
                self._carriers.add(name)
                if is_shared and (is_telling or (is_derived and "final" in modifiers)):
                    yield from _uses_of(name, scope)


def _literals(content: bytes, word: str) -> list[tuple[str, bool]]:
    """The literals that hold the word, and whether each stands by a tracing call."""
    found, needle, at = [], word.encode(errors="replace"), -1
    while (at := content.find(needle, at + 1)) >= 0:
        start = max(content.rfind(b"\n", 0, at) + 1, at - _LONGEST_LINE_BYTES)
        if _QUOTE.search(content, start, at):
            line = content[start : at + _LONGEST_LINE_BYTES].partition(b"\n")[0]
            at = start + len(line)
            around = content[max(start - 80, 0) : at + 80].decode(errors="replace")
            literals = map("".join, _LITERAL.findall(line.decode(errors="replace")))
            found += [
                (each, bool(TRACING_WORD.search(around))) for each in literals if word in each
            ]
    return found


def _without(name: str, piece: str) -> str:
    """`Shop:Load` without `Shop:$name` is `Load`."""
    start, *_, end = re.split(r"\$\{[^}]*\}|\$\w+|%\w", piece) * 2
    rest = name.removeprefix(start) if name.startswith(start) else name
    return rest.removesuffix(end) if end != start or rest == name else rest


def _may_be_text(value: Expression) -> bool:
    """As opposed to something else that was given a text."""
    if isinstance(value, Call):
        return bool(re.search("(?i)format|string|label|tag|listOf|arrayOf|asList", value.name))
    return not isinstance(value, Declaration)


def _uses_of(name: str, holder: Declaration) -> list[str]:
    classes = (d for d in holder.outward() if d.kind == "class" and "companion" not in d.modifiers)
    owner = next((each.name for each in classes), "")
    if not owner or (len(name) >= 8 and name.isupper()):
        return [name]
    forms = ("{}.{}", "{}.Companion.{}", "{}::{}", "{}.*", "extends {}", "implements {}", ": {}(")
    return [form.format(owner, name) for form in forms]
