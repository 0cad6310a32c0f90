"""Narrows a tree to the code that may write one section name.

It starts from the string literals that can be a piece of the name, and goes on to the constants,
functions and objects that carry those into other files.
"""

import re
from collections.abc import Iterator

from tracepin.linking.fit import edges, share
from tracepin.linking.names import Names
from tracepin.linking.program import NATIVE, TRACING_WORD, File, Path, Place, Value
from tracepin.syntax.outline import Call, Declaration, Expression, Name, parts_of

_MAX_CARRIER_STEPS = 3
_MAX_SUBJECTS = 12
# A literal that gives less of the name counts only in a file that speaks of tracing.
_TELLING_SHARE = 0.3
_LITERAL = re.compile(rb'"((?:\\.|[^"\\\n])*)"|\'((?:\\.|[^\'\\\n])*)\'|`([^`\n]*)`')
# Names that give the name of the code around them.
_SELF_NAMING = {"__func__", "__FUNCTION__", "__PRETTY_FUNCTION__", "simpleName", "getSimpleName"}


class Pieces:
    def __init__(self, names: Names, name: str) -> None:
        self._names, self._program, self._name = names, names.program, name
        self.words = re.findall(r"[^\W\d]\w*", name)
        # Constants and functions whose value can be a piece of the name.
        self._carriers = set(_SELF_NAMING)
        # Objects that know a piece, for code such as `trace(task.name) { task.run() }`.
        self.subjects: list[Value] = []
        new = self._program.remember(("pieces", name), self._first_files)
        self.files = dict.fromkeys(new)
        runners = self._files_that_use_subjects()
        for _ in range(_MAX_CARRIER_STEPS):
            texts = {text for file in new for text in self._note_carriers(file)}
            new = [file for file in self._program.holding(texts) if file not in self.files]
            self.files |= dict.fromkeys(new)
        self.files |= dict.fromkeys(runners)

    def carries(self, expression: Expression) -> bool:
        return any(
            share(each, self._name) if isinstance(each, str) else each.name in self._carriers
            for each in parts_of(expression)
            if isinstance(each, str | Name | Call)
        )

    def _first_files(self) -> list[File]:
        program, texts = self._program, edges(self._name)
        with_pieces = [path for path in program.search(texts) if self._has_piece(path)]
        # The label may also be the name of a class, of a function or of an enum's constant.
        words = self.words[:8]
        classes = [p for word in words if self._is_telling(word) for p in program.named(word)]
        constants = [word for word in words if re.fullmatch(r"[A-Z][A-Z_\d]{3,}", word)]
        enums = program.sift(
            program.search(constants), constants, r"\A\s*(.*enum .*)?[A-Z_\d]{4,}[,;(\n ]"
        )
        functions = []
        if program.languages & NATIVE and (last := re.search(r"(\w+)(?:\(|$)", self._name)):
            heads, near = [f"{last[1]}("], rf"{last[1]}\([^;{{]*\{{[^}}]*(?i:trace)"
            functions = program.sift(program.search(heads), heads, near, NATIVE)
        paths = [*with_pieces, *classes, *program.sift(enums, ["enum "]), *functions]
        return program.open(program.sift(dict.fromkeys(paths), ["\n", '"']))

    def _is_telling(self, literal: Expression) -> bool:
        return isinstance(literal, str) and share(literal, self._name) >= _TELLING_SHARE

    def _has_piece(self, path: Path) -> bool:
        content = self._program.bytes_of(path)
        words = {
            word.encode(errors="replace")
            for word in re.findall(r"[A-Z]?[a-z]{2,}|[A-Z]{2,}", self._name)
        }
        best = 0.0
        for word in words or {self._name[:2].encode(errors="replace")}:
            at = content.find(word)
            while at >= 0 and best < _TELLING_SHARE:
                end = content.find(b"\n", at) % (len(content) + 1)
                line = content[max(content.rfind(b"\n", 0, at) + 1, at - 400) : min(end, at + 400)]
                for groups in _LITERAL.findall(line):
                    if word in (literal := b"".join(groups)):
                        best = max(best, share(literal.decode(errors="replace"), self._name))
                at = content.find(word, min(end, at + 400))
        if 0 < best < _TELLING_SHARE:
            return bool(TRACING_WORD.search(content.decode(errors="replace")))
        return best > 0

    def _files_that_use_subjects(self) -> list[File]:
        for file in self.files:
            for place in file.places:
                self.subjects += self._subjects_in(place)
        del self.subjects[_MAX_SUBJECTS:]
        classes = [c for subject in self.subjects for c in self._names.type_of(*subject).classes]
        lineages = [each for owner in classes for each in self._names.classes.lineage(owner)]
        texts = {each.declaration.name for each in lineages} - {""}
        program = self._program
        paths = program.sift(program.search(texts), texts)
        # A tracing call whose label is not a plain literal.
        dynamic = r"""(?:[sS]ection|\btrace|Begin)\(\s*(?!"[^"$]*"\s*[,)])[^)]"""
        return program.open(program.sift(paths, ["ection(", "trace(", "Begin("], dynamic))

    def _subjects_in(self, place: Place) -> Iterator[Value]:
        declaration = place.declaration
        if declaration.kind == "class" and declaration.supertypes:
            bodies = [declaration, *declaration.members]
            known = [v for each in declaration.variables for v in each.values]
            known += [v for each in declaration.members for v in each.returns]
            known += [
                v
                for each in bodies
                for call in each.calls[:2]
                if call.name in ("super", *declaration.supertypes)
                for v in call.arguments
            ]
            if any(map(self._is_telling, [declaration.name, *known])):
                yield declaration, place.outside
        for call in declaration.calls:
            is_made = call.name[:1].isupper() and "constant" not in declaration.modifiers
            if is_made and any(map(self._is_telling, call.arguments)):
                yield call, place

    def _note_carriers(self, file: File) -> Iterator[str]:
        """Gives the texts by which other files would use them."""
        for place in file.places * 2:  # twice, since one may be made of another further down
            holder = place.declaration
            found = [
                (v.name, v.modifiers, holder)
                for v in holder.variables
                if any(map(self._is_text, v.values))
            ]
            if holder.name and holder.owner and any(map(self._is_text, holder.returns)):
                found.append((holder.name, holder.modifiers, holder.owner))
            if "constant" in holder.modifiers and holder.owner:
                given = [each for call in holder.calls for each in call.arguments]
                if holder.name in self.words or any(map(self.carries, given)):
                    found.append((holder.name, holder.modifiers, holder.owner))
            for name, modifiers, scope in found:
                self._carriers.add(name)
                if not modifiers & {"private", "override"} and scope.kind in ("file", "class"):
                    yield from _uses_of(name, scope)

    def _is_text(self, value: Expression) -> bool:
        """Whether it is a text made with a piece, and not something else that was given one."""
        if isinstance(value, Name | Call) and value.name in _SELF_NAMING:
            return any(
                isinstance(each, Name) and each.name in self.words for each in parts_of(value)
            )
        if isinstance(value, Call) and not re.search("(?i)format|string|label|tag", value.name):
            return False
        return not isinstance(value, Declaration) and self.carries(value)


def _uses_of(name: str, holder: Declaration) -> list[str]:
    classes = (d for d in holder.outward() if d.kind == "class" and "companion" not in d.modifiers)
    owner = next((each.name for each in classes), "")
    if not owner or (len(name) >= 8 and name.isupper()):
        return [name]
    forms = ("{}.{}", "{}.Companion.{}", "{}::{}", "{}.*", "extends {}", "implements {}", ": {}(")
    return [form.format(owner, name) for form in forms]
