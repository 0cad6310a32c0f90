"""The facts of one run's source, read from the store or parsed when they are first needed.

Every look-up starts from the files that this run may read. The store is only asked by their hashes,
so it cannot give away a file that is no longer selected.
"""

import hashlib
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress

from tracepin.codebases.scope import Scope, SourceFile
from tracepin.domain.errors import BadInput
from tracepin.domain.languages import language_of
from tracepin.domain.probe import without_probes
from tracepin.domain.source import Doubt
from tracepin.linking.doubts import doubt
from tracepin.linking.facts import store
from tracepin.linking.facts.files import File, Place
from tracepin.linking.facts.tree import Path, Tree, word_pattern
from tracepin.syntax.outline import Call, Name
from tracepin.syntax.parser import LANGUAGES, collect_seldom, records

_LEFT_OUT = ("excluded", "sensitive", "outside_path_filters", "symlink")


class Facts(Tree):
    def __init__(self, scopes: Sequence[Scope], *, with_tests: bool = False) -> None:
        super().__init__(scopes, with_tests=with_tests)
        self._files: dict[Path, File | None] = {}
        self._unparsed: set[str] = set()
        self._declaring: dict[str, list[Path]] = {}
        collect_seldom()
        for scope in scopes:
            store.tidy(scope.facts_file)

    def open(self, paths: Iterable[Path], languages: Collection[str] = LANGUAGES) -> list[File]:
        paths = [path for path in dict.fromkeys(paths) if language_of(path[1]) in languages]
        new = [path for path in paths if path not in self._files]
        for scope in {scope for scope, _ in new}:
            self._read(scope, [path for path in new if path[0] is scope])
        return [file for path in paths if (file := self._files[path])]

    def may_declare(self, name: str) -> list[Path]:
        """Without parsing: the files in which it stands somewhere with no dot before it."""
        if name not in self._declaring:
            self._declaring[name] = self.matching(self.mentioning(name), word_pattern(name, "."))
        return self._declaring[name]

    def declaring(self, name: str, languages: Collection[str] = LANGUAGES) -> list[Place]:
        """The classes and functions of this name."""
        files = self.open(self.mentioning(name.lstrip("~")), languages)
        places = (p for file in files if f" {name} " in file.record.declared for p in file.places)
        return [place for place in places if place.declaration.name == name]

    def extending(self, name: str, languages: Collection[str]) -> list[Place]:
        """The classes that name such a supertype themselves, anonymous ones too."""
        # Where only a member or the class object is taken from it, it is not extended.
        paths = self.matching(self.mentioning(name), rf"{word_pattern(name)}(?!\.|::|;)")
        return [
            place
            for file in self.open(paths, languages)
            if f" {name} " in file.record.extended
            for place in file.places
            for each in place.declaration.supertypes
            if f".{file.outline.imports.get(each, each)}".endswith(f".{name}")
        ]

    def using(self, name: str, files: Iterable[File]) -> Iterator[tuple[Call | Name, Place]]:
        for file in files:
            yield from file.uses.get(name, ()) if f" {name} " in file.record.used else ()

    def misparsed(self, name: str, files: Iterable[File]) -> Iterator[Doubt]:
        """For each place where the name stands in code that did not parse."""
        for file in (each for each in files if each.record.has_error):
            for line, text in enumerate(self.text((file.scope, file.path)).split("\n"), 1):
                is_code = name in text and not text.lstrip().startswith(("import ", "*", "/"))
                is_read = is_code and any(use.line == line for use, _ in file.uses.get(name, ()))
                if (
                    is_code
                    and not is_read
                    and (body := file.outline.declaration_at(line)).has_error
                ):
                    yield doubt("misparsed", Place(file, body).location(line), name=name)

    def note_unparsed(self, file_path: str) -> None:
        """For a file that holds what was sought, where no statement was read."""
        self._unparsed.add(file_path)

    def gaps(self, *, with_left_out: bool = False) -> list[Doubt]:
        """Why a search that found nothing may have missed something."""
        found = [doubt("unparsed", path=path) for path in sorted(self._unparsed)]
        for scope, listing in self.listings.items():
            gaps = sorted({*listing.gaps, *scope.use.gaps}, key=lambda gap: gap.file_path)
            found += [
                doubt("unread_file", sentence=gap.sentence)
                for gap in gaps
                if gap.file_path.endswith("/") or self.is_code(gap.file_path)
            ]
            reasons = {*listing.reasons, *scope.use.incomplete_reasons} & {"timeout", "file_limit"}
            found += [doubt("search_cut", why=each) for each in sorted(reasons)]
            # Their names are not ours to give: the selection keeps them back.
            left_out = (path for why in _LEFT_OUT for path in listing.left_out.get(why, ()))
            if with_left_out and (any(map(self.is_code, left_out)) or _is_filtered(scope)):
                found.append(doubt("left_out"))
        return found

    def _read(self, scope: Scope, paths: list[Path]) -> None:
        keys = {
            name: store.key_of(hashlib.sha256(content).hexdigest(), language_of(name) or "")
            for (_, name), content in zip(paths, self.contents(paths), strict=True)
        }
        kept = store.load(scope.facts_file, list(keys.values()))
        sources: list[SourceFile] = []
        for name in (name for name, key in keys.items() if key not in kept):
            with suppress(BadInput):  # The scope has noted why.
                sources += [each for each in [scope.load(name)] if not each.is_minified]
        # A probed tree links as the clean one does.
        parsed = records([(without_probes(each.text), each.language) for each in sources])
        made = {}
        for source, new in zip(sources, parsed, strict=True):
            key = keys[source.file_path] = store.key_of(source.content_hash, source.language)
            if new:
                made[key] = new
            else:
                self._unparsed.add(source.file_path)
        store.save(scope.facts_file, made)
        for name, key in keys.items():
            record, (_, language, digest) = kept.get(key) or made.get(key), key.split(":")
            file = File(scope, name, language, digest, record) if record else None
            self._files[scope, name] = file


def _is_filtered(scope: Scope) -> bool:
    return scope.kind == "app_source" and bool(scope.consent().rules.path_filters)
