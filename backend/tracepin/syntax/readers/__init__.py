"""One reader for each grammar. Only the parser's child process imports these."""

import importlib
from collections.abc import Collection

from tracepin.syntax.outline import Outline
from tracepin.syntax.readers.reader import Reader

# Language: the module of this package, and the class in it.
_READERS = {
    "java": ("java", "Java"),
    "kotlin": ("kotlin", "Kotlin"),
    "c": ("c", "C"),
    "cpp": ("c", "Cpp"),
    "objc": ("c", "ObjectiveC"),
    "rust": ("rust", "Rust"),
    "dart": ("dart", "Dart"),
    "typescript": ("typescript", "TypeScript"),
    "javascript": ("typescript", "TypeScript"),
    "swift": ("swift", "Swift"),
}


def read(text: bytes, language: str, only_at: Collection[int] = ()) -> Outline:
    module, name = _READERS[language]
    reader: type[Reader] = getattr(importlib.import_module(f"{__name__}.{module}"), name)
    # The Kotlin grammar hangs on some texts that lack a final newline.
    return reader(language, only_at).read_file(text.replace(b"\r\n", b"\n") + b"\n")
