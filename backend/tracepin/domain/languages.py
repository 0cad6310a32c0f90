"""The one table of source languages, and what a file's path says about its role."""

import re

# Language: the endings of its files' names, in lower case.
LANGUAGES: dict[str, tuple[str, ...]] = {
    "java": (".java",),
    "kotlin": (".kt", ".kts"),
    "c": (".c",),
    # A C++ grammar also reads a C header, but not the other way round.
    "cpp": (".cc", ".cpp", ".cxx", ".h", ".hh", ".hpp", ".hxx", ".inl"),
    "rust": (".rs",),
    "aidl": (".aidl",),
    "xml": (".xml",),
    "gradle": (".gradle", ".gradle.kts"),
    "dart": (".dart",),
    "typescript": (".ts", ".tsx", ".mts", ".cts"),
    "javascript": (".js", ".jsx", ".mjs", ".cjs"),
    "swift": (".swift",),
    "objc": (".m", ".mm"),
}
_BY_ENDING = {ending: name for name, endings in LANGUAGES.items() for ending in endings}

# Below these a folder is a package, whatever its name: `src/main/java/com/example/test`.
_PRODUCTION_SOURCE_SET = re.compile(r"(?:^|/)src/(?:main|\w+Main)/")
_TEST_FOLDER = re.compile(
    r"(?:^|/)(?:tests?|__tests__|integration_test|testFixtures|\w+Tests"
    r"|src/(?:test[A-Z]\w*|\w+Test(?:[A-Z]\w*)?))/"
)
_TEST_FILE = re.compile(r"(?:[a-z0-9]Tests?|_(?:unit)?test|\.(?:test|spec))\.\w+$")
_GENERATED = re.compile(
    r"(?:^|/)(?:generated|__generated__|gen)/"
    r"|(?:^|/)(?:R|BuildConfig|Dagger\w*Component|Hilt_\w+)\.(?:java|kt)$"
    r"|_(?:Factory|MembersInjector|Impl)\.(?:java|kt)$"
    r"|[._](?:g|freezed|pb|pbzero|gen|generated|min|bundle)\.\w+$"
)


def language_of(file_path: str) -> str | None:
    name = file_path.rpartition("/")[2].lower()
    stem, dot, ending = name.rpartition(".")
    if not dot:
        return None
    return _BY_ENDING.get(f".{stem.rpartition('.')[2]}.{ending}") or _BY_ENDING.get(f".{ending}")


def is_test(file_path: str) -> bool:
    if _PRODUCTION_SOURCE_SET.search(file_path):
        return False
    return bool(_TEST_FOLDER.search(file_path) or _TEST_FILE.search(file_path))


def is_generated(file_path: str) -> bool:
    return bool(_GENERATED.search(file_path))


_TEXT_IN_A_NAME = re.compile(r"""(?s)(["'`]|/[*/]).*?(?=(\.\w+)*\Z)""")


def without_text(name: str) -> str:
    """A name needs no grant, yet may hold a string or a comment, as `Table<"key">.get` does."""
    return _TEXT_IN_A_NAME.sub("…", name)
