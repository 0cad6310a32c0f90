"""The files of a run's selection, and which of them hold a text. It only nominates: facts decide.

All bytes here are unredacted, and serve only to choose files.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property

from tracepin.codebases.scope import Listing, Scope
from tracepin.domain.languages import is_test, language_of
from tracepin.syntax.parser import LANGUAGES

Path = tuple[Scope, str]

# Reading the whole tree costs about as much as so many searches of it.
_SEARCHES_BEFORE_READING = 6
_SMALL_TREE_FILES, _HUGE_TREE_FILES = 300, 20_000
_ONLY_WORDS = bytes(c if c > 127 or chr(c).isalnum() or c == 95 else 32 for c in range(256))


class Tree:
    def __init__(self, scopes: Sequence[Scope], *, with_tests: bool = False) -> None:
        self.scopes = scopes
        self._with_tests = with_tests
        self._bytes: dict[Path, bytes] = {}
        self._texts: dict[Path, bytes] = {}
        # For each text, the lines that its search found, which are also those of other texts.
        self._lines: dict[str, dict[Path, bytes]] = {}
        self._packages: dict[str, list[Path]] = {}
        self._mentions: dict[str, list[Path]] = {}

    @cached_property
    def listings(self) -> dict[Scope, Listing]:
        return {scope: scope.files(any_size=True) for scope in self.scopes}

    @cached_property
    def paths(self) -> list[Path]:
        return [(scope, path) for scope, each in self.listings.items() for path in each.files]

    @cached_property
    def code_paths(self) -> list[Path]:
        return [path for path in self.paths if self.is_code(path[1])]

    @cached_property
    def languages(self) -> set[str | None]:
        return {
            language_of(f".{ending}") for ending in {p.rpartition(".")[2] for _, p in self.paths}
        }

    def is_code(self, file_path: str, languages: Collection[str] = LANGUAGES) -> bool:
        return language_of(file_path) in languages and (self._with_tests or not is_test(file_path))

    def named(self, stem: str) -> list[Path]:
        """The files of this name, whatever their folder and ending."""
        return [p for p in self._by_name[0].get(stem, []) if self._with_tests or not is_test(p[1])]

    def in_folder(self, ending: str) -> list[Path]:
        """The files of code that lie directly in a folder whose path ends so."""
        folders = self._by_name[1].get(ending.rpartition("/")[2], {})
        found = (p for each in folders if f"/{each}".endswith(f"/{ending}") for p in folders[each])
        return [path for path in found if self.is_code(path[1])]

    def in_package(self, package: str) -> list[Path]:
        """Neither Kotlin nor every build insists that folders follow packages."""
        if package not in self._packages:
            words = package.split(".")
            header = r"package\s+`?" + r"`?\.`?".join(map(re.escape, words)) + r"(?![\w.])"
            self._packages[package] = self.matching(self.mentioning(words[-1]), header)
        return self._packages[package]

    def holding(self, texts: Collection[str]) -> list[Path]:
        """The files of code that hold one of the texts. Texts asked for together share a search."""
        if new := sorted(set(texts) - self._lines.keys()):
            found = {
                (scope, path): lines
                for scope in self.scopes
                for path, lines in sorted(scope.raw_lines(new)[0].items())
                if self.is_code(path)
            }
            self._lines |= dict.fromkeys(new, found)
        wanted = re.compile(b"|".join(re.escape(text.encode(errors="replace")) for text in texts))
        searches = {id(each): each for each in map(self._lines.__getitem__, texts)}
        return [*{p: None for each in searches.values() for p in each if wanted.search(each[p])}]

    def mentioning(self, word: str) -> list[Path]:
        """The files of code that hold the whole word."""
        if word not in self._mentions:
            size, is_often = len(self.paths), len(self._mentions) >= _SEARCHES_BEFORE_READING
            if size <= _SMALL_TREE_FILES or (is_often and size <= _HUGE_TREE_FILES):
                self._mentions[word] = self._words.get(word.encode(errors="replace"), [])
            else:
                self._mentions[word] = self.matching(self.holding([word]), word_pattern(word))
        return self._mentions[word]

    def matching(self, paths: Iterable[Path], pattern: str) -> list[Path]:
        paths = list(paths)
        search = re.compile(pattern.encode(errors="replace") if paths else b"").search
        return [path for path, text in zip(paths, self.texts(paths), strict=True) if search(text)]

    def contents(self, paths: Sequence[Path]) -> list[bytes]:
        """As they are on disk. Empty for a file that cannot be read."""
        new = [path for path in paths if path not in self._bytes]
        for scope in {scope for scope, _ in new}:
            own = scope.contents(name for each, name in new if each is scope)
            self._bytes |= {(scope, name): content or b"" for name, content in own}
        return [self._bytes[path] for path in paths]

    def texts(self, paths: Sequence[Path]) -> list[bytes]:
        """In UTF-8."""
        new = [path for path in paths if path not in self._texts]
        for (scope, name), content in zip(new, self.contents(new), strict=True):
            is_plain = content.isascii() and b"\0" not in content
            self._texts[scope, name] = content if is_plain else scope.raw_of_each([name])[0]
        return [self._texts[path] for path in paths]

    def text(self, path: Path) -> str:
        return self.texts([path])[0].decode(errors="replace")

    @cached_property
    def _words(self) -> dict[bytes, list[Path]]:
        found = defaultdict(list)
        for scope in self.scopes:
            scope.use.was_searched = True
        for path, text in zip(self.code_paths, self.texts(self.code_paths), strict=True):
            for word in set(text.translate(_ONLY_WORDS).split()):
                found[word].append(path)
        return found

    @cached_property
    def _by_name(self) -> tuple[dict[str, list[Path]], dict[str, dict[str, list[Path]]]]:
        by_stem = defaultdict(list)
        by_folder: dict[str, dict[str, list[Path]]] = defaultdict(lambda: defaultdict(list))
        for path in self.paths:
            folder, _, name = path[1].rpartition("/")
            by_stem[name.partition(".")[0]].append(path)
            by_folder[folder.rpartition("/")[2]][folder].append(path)
        return by_stem, by_folder


def word_pattern(word: str, not_after: str = "") -> str:
    """It starts with the word, which is many times faster to scan for than a boundary."""
    return rf"{re.escape(word)}(?<![\w{not_after}]{re.escape(word)})(?!\w)"
