"""From a section's name to the calls that can write it.

The search goes from the text to the call: string literals that can be a piece of the name, then
the constants and functions that carry them, then the calls that are handed any of those. Only a
call that reaches a tracing API is a site, so comments and log lines never are.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from tracepin.domain.anchor import Anchor
from tracepin.linking.names import Names
from tracepin.linking.program import NATIVE, File, Place
from tracepin.linking.sections import Extent, Opening, Sections
from tracepin.linking.site import Site
from tracepin.linking.tables import tracing_calls
from tracepin.linking.values import ANY, NUMBER, templates
from tracepin.syntax.outline import Call, Declaration, Expression, Name, parts_of

# android.os.Trace refuses longer names, so apps and androidx cut them to this.
_LONGEST_LABEL = 127
_MAX_CARRIER_STEPS = 3
_LITERAL = re.compile(rb'"((?:\\.|[^"\\\n])*)"|\'((?:\\.|[^\'\\\n])*)\'|`([^`\n]*)`')
_HOLE = re.compile(r"\$\{.*\}?|\$\w+|%[-+ #0,\d.$lzh]*[a-zA-Z@]?|\{[\w:?.]*\}|\\\(.*\)|\\.|\|")
_TRACING_ANNOTATION = re.compile(r"(?i)\w*trac(e|ed|ing)(section|method)?|instrument|WithSpan")
# Names that give the name of the code around them.
_SELF_NAMING = {"__func__", "__FUNCTION__", "__PRETTY_FUNCTION__", "simpleName", "getSimpleName"}


@dataclass(frozen=True, order=True)
class _Fit:
    is_named: bool
    letters: int  # of the name, that the source spells out
    is_whole: bool


def matches(template: str, name: str) -> bool:
    return _fit(template, name) is not None


def _fit(template: str, name: str) -> _Fit | None:
    # The platform writes a space for `|` and for a line break, which would end its record.
    template, name = (re.sub(r"[|\n]", " ", each).strip() for each in (template, name))
    template = re.sub(f"[{ANY}{NUMBER}]*{ANY}[{ANY}{NUMBER}]*", ANY, template)
    is_cut = len(name) >= _LONGEST_LABEL - 3
    name = name.removesuffix("...").removesuffix("…") if is_cut else name
    for length in range(len(template), 0 if is_cut else len(template) - 1, -1):
        pieces = re.split(f"([{ANY}{NUMBER}])", template[:length])
        holes = {ANY: "(.*?)", NUMBER: r"(-?\d+|<n>)"}
        pattern = "".join(holes.get(piece) or re.escape(piece) for piece in pieces)
        if len(pieces) < 16 and (found := re.fullmatch(pattern, name)):
            letters = sum(each.isalpha() for each in template[:length])
            is_whole = all(re.fullmatch(r"[-\d.]*|<n>", each) for each in found.groups())
            # `"load" + x` is not what wrote `loader`.
            edges = [at for group in range(len(found.groups())) for at in found.span(group + 1)]
            if any(at and re.fullmatch("[a-z]{2}", name[at - 1 : at + 1]) for at in edges):
                return None
            is_telling = letters >= 4 and (bool(pieces[0]) or 2 * letters >= len(name))
            is_spelled = letters >= (1 if is_whole else 3) or not found.groups()
            return _Fit(is_whole or is_telling, letters, is_whole) if is_spelled else None
    return None


def label_sites(names: Names, anchor: Anchor) -> list[Site]:
    """The sites that fit all of the anchor's names best."""
    if anchor.type != "slices" or not anchor.name.strip():
        return []
    found = list(_Search(names, [anchor.name, *anchor.other_names], anchor.is_async).candidates())
    if not anchor.is_app_label:
        apps = {scope.codebase_id for scope in names.program.scopes if scope.kind == "app_source"}
        found = [e for e in found if e.fit.is_whole and e.site.location.codebase_id in apps]
    # A wrapper's own tracing call fits whatever its callers' do.
    inner = {call for each in found for call in each.passes_through}
    found = [each for each in found if each.call not in inner]
    best = max((each.fit for each in found), default=None)
    sites = {}
    for each in found:
        if each.fit == best:
            # Called from several places, it cannot keep the arguments of one.
            is_shared = each.site.location in sites
            unbound = [
                replace(e, place=Place(e.place.file, e.place.declaration))
                for e in each.site.extents
            ]
            sites[each.site.location] = (
                replace(each.site, extents=unbound) if is_shared else each.site
            )
    rivals = [e.site.location for e in found if e.fit.is_named and e.site.location not in sites]
    for site in sites.values():
        site.doubts += [
            f"The label built at {each} could also give this name." for each in rivals[:2]
        ]
        if not anchor.is_app_label:
            site.doubts.append("The platform or a library also writes a slice of this name.")
    return list(sites.values())


@dataclass
class _Candidate:
    site: Site
    fit: _Fit
    call: Call
    passes_through: Sequence[Call] = ()


class _Search:
    def __init__(self, names: Names, labels: list[str], is_async: bool) -> None:
        self._names, self._program, self._sections = names, names.program, Sections(names)
        self._labels, self._name, self._is_async = labels, labels[0], is_async
        self._words = re.findall(r"[^\W\d]\w*", self._name)
        # Constants and functions whose value can be a piece of the name.
        self._carriers = set(_SELF_NAMING)

    def candidates(self) -> Iterator[_Candidate]:
        files = dict.fromkeys(self._files_with_pieces() + self._files_named_in_it())
        new = list(files)
        for _ in range(_MAX_CARRIER_STEPS):
            texts = {text for file in new for text in self._note_carriers(file)}
            new = [file for file in self._program.holding(texts) if file not in files]
            files |= dict.fromkeys(new)
        for file in files:
            found = [each for place in file.places for each in self._candidates_in(place)]
            yield from found
            if not found and file.outline.root.has_error and f'"{self._name}"' in file.source.text:
                self._program.gaps.add(f"{file.path} holds the name, but did not parse in full.")

    def _is_piece(self, literal: str) -> bool:
        if len(literal) > len(self._name) >= _LONGEST_LABEL - 3:
            literal = literal[: _LONGEST_LABEL // 2]
        pieces = [each.strip() for each in _HOLE.split(literal.replace("\n", "|"))]
        name = self._name.lower()
        is_enough = sum(map(len, pieces)) >= min(3, len(re.sub(r"[\d\s]|<n>", "", name)))
        return is_enough and any(pieces) and all(each.lower() in name for each in pieces)

    def _files_with_pieces(self) -> list[File]:
        texts = _edges(self._name)
        program = self._program

        def has_piece(content: bytes) -> bool:
            for text in texts:
                needle, at = text.encode(errors="replace"), -1
                while (at := content.find(needle, at + 1)) >= 0:
                    start = max(content.rfind(b"\n", 0, at) + 1, at - 400)
                    line = content[start : at + 400].partition(b"\n")[0]
                    literals = (b"".join(each) for each in _LITERAL.findall(line))
                    if any(self._is_piece(each.decode(errors="replace")) for each in literals):
                        return True
            return False

        def work() -> list[File]:
            paths = program.sift(program.search(texts), texts)
            return program.open([path for path in paths if has_piece(program.bytes_of(path))])

        return program.remember(("pieces", self._name), work)

    def _files_named_in_it(self) -> list[File]:
        """Where the label may be the name of a class, of a function or of an enum's constant."""
        program, words = self._program, self._words[:8]
        paths = [path for word in words for path in program.named(word)]
        functions = re.findall(r"(\w+)(?:\(|$)", self._name)[:1]
        if functions and program.languages & NATIVE:
            definitions = [f"{functions[0]}("]
            near = rf"{functions[0]}\([^;{{]*\{{[^}}]*(?i:trace)"
            paths += program.sift(program.search(definitions), definitions, near, NATIVE)
        constants = [word for word in words if word.isupper() and len(word) > 3]
        paths += program.sift(
            program.search(constants), constants, r"^\s*(enum .*)?[A-Z_]{4,}[,;(\n]"
        )
        return program.open(program.sift(dict.fromkeys(paths), ["race", "RACE", "enum "]))

    def _carries(self, expression: Expression) -> bool:
        return any(
            self._is_piece(each) if isinstance(each, str) else each.name in self._carriers
            for each in parts_of(expression)
            if isinstance(each, str | Name | Call)
        )

    def _note_carriers(self, file: File) -> Iterator[str]:
        """Gives the texts by which other files would use them."""
        for place in file.places * 2:  # twice, since one may be made of another further down
            holder = place.declaration
            owner = next((d.name for d in holder.outward() if _is_named_class(d)), "")
            found = [
                (v.name, v.modifiers, holder)
                for v in holder.variables
                if any(map(self._carries, v.values))
            ]
            if holder.name and holder.owner and any(map(self._is_text, holder.returns)):
                found.append((holder.name, holder.modifiers, holder.owner))
            if "constant" in holder.modifiers and holder.owner:
                given = [each for call in holder.calls for each in call.arguments]
                if holder.name in self._words or any(map(self._carries, given)):
                    self._carriers.update({"name", *(p.name for p in holder.owner.parameters)})
                    found.append((holder.name, holder.modifiers, holder.owner))
                    owner = holder.owner.name
            for name, modifiers, scope in found:
                self._carriers.add(name)
                if "private" not in modifiers and scope.kind in ("file", "class"):
                    is_rare = len(name) >= 8 or "_" in name or not owner
                    yield from [name] if is_rare else [f"{owner}.{name}", f"{owner}.*"]

    def _is_text(self, returned: Expression) -> bool:
        is_foreign = isinstance(returned, Call) and not re.match(
            "(?i).*(format|string)", returned.name
        )
        return not is_foreign and not isinstance(returned, Declaration) and self._carries(returned)

    def _candidates_in(self, place: Place) -> Iterator[_Candidate]:
        declaration = place.declaration
        for call in declaration.calls:
            given = [each for each in call.arguments if not isinstance(each, Declaration)]
            is_own_name = declaration.name in self._words and "trace" in call.name.lower()
            if tracing_calls(call.name) or is_own_name or any(map(self._carries, given)):
                for opening in self._sections.opened_by(call, place):
                    yield from self._candidate(opening)
        for annotation in declaration.annotations:
            if _TRACING_ANNOTATION.fullmatch(annotation.name) and declaration.kind == "function":
                yield from self._annotated(annotation, place)

    def _best_fit(self, labels: list[str]) -> _Fit | None:
        """Each instance's name must fit one of the labels."""
        fits = [
            max(filter(None, (_fit(label, name) for label in labels)), default=None)
            for name in self._labels
        ]
        return min(filter(None, fits)) if all(fits) else None

    def _candidate(self, opening: Opening) -> Iterator[_Candidate]:
        if not (fit := self._best_fit(self._sections.labels(opening))):
            return
        at = self._author(opening, fit)
        call, place = opening.chain[at]
        reason = "The trace's label is written here."
        site = Site(place.location(call.line), self._sections.extent(opening), fit.is_named, reason)
        if not fit.is_named:
            site.reason = "Only a small part of the trace's label is written here."
        if opening.row.is_async or self._is_async:
            site.doubts.append(
                "An async section is tied to no thread, so its time may lie elsewhere."
            )
        yield _Candidate(site, fit, opening.chain[0][0], [c for c, _ in opening.chain[1:]])

    def _author(self, opening: Opening, fit: _Fit) -> int:
        """Which call of the chain is the site: the innermost that is not in a mere wrapper."""
        for at in reversed(range(1, (opening.closed_at or 0) + 1)):
            (call, place), *below = opening.chain[at:]
            alone = Place(place.file, place.declaration)
            if any(self._names.bodies(*value) for value in place.bindings.values()):
                continue
            for own in self._sections.opened_by(call, alone):
                own_fit = self._best_fit(self._sections.labels(own))
                if own_fit and own_fit.is_named and len(own.chain) == len(below) + 1:
                    return at
        return 0

    def _annotated(self, annotation: Call, place: Place) -> Iterator[_Candidate]:
        texts = [t for each in annotation.arguments for t in templates(self._names, each, place)]
        symbol = place.declaration.symbol
        own = [place.declaration.name, symbol, symbol.replace(".", "#"), symbol.replace(".", "::")]
        if fit := self._best_fit(texts or own):
            reason = f"The function is marked @{annotation.name}."
            site = Site(place.location(annotation.line), [Extent(place)], bool(texts), reason)
            yield _Candidate(site, fit, annotation)


def _is_named_class(declaration: Declaration) -> bool:
    return declaration.kind == "class" and "companion" not in declaration.modifiers


def _edges(name: str) -> list[str]:
    """Texts that find the files in which a literal begins or ends at a word of the name."""
    name = name[:_LONGEST_LABEL].replace("<n>", "0")
    texts = {name} if len(name) > 3 else {f'"{name}"', f"'{name}'"}
    for word in list(re.finditer(r"[A-Z]?[a-z]+|[^\W\d_a-z]+", name))[:24]:
        before = re.search(r"[\W_]{0,3}$", name[: word.start()])
        after = re.match(r"[\W_]{0,3}", name[word.end() :])
        assert before and after
        # With the text that follows or precedes it, a common word is a rare one.
        starts = range(before.start(), word.start() + 1)
        ends = range(word.end(), word.end() + after.end() + 1)
        for start in starts:
            for quote in "\"'`}" if start == 0 else "\"'}":
                texts.add(quote + name[start : word.end() + 1])
                texts.update(quote + name[start : word.end()] + stop for stop in "\"'$%{")
            if start < word.start() and len(word[0]) > 2:
                texts.update(name[start:end] + stop for end in ends for stop in "\"'$%")
    return sorted(text for text in texts if len(text) > 3 or len(name) < 4)
