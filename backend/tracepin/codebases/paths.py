"""Which relative paths are in, and why the others are out. Nothing here touches the disk."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from pathspec import GitIgnoreSpec

from tracepin.codebases.kinds import KINDS
from tracepin.domain.errors import BadInput, Forbidden

# Why a path is left out: a fixed code, and how a sentence about the path goes on.
WHY_OUT = {
    "sensitive": "may hold keys or version-control data, and is never read",
    "outside_path_filters": "is outside the path filters",
    "excluded": "matches an exclusion",
    "noise": "is in a folder of build output or dependencies that no path filter points into",
    "ignored": "is hidden by a .gitignore file, and no path filter points into it",
    "not_source": "is not in a supported language",
    "symlink": "is, or lies behind, a symbolic link",
    "not_a_file": "is not a regular file",
    "unreadable": "cannot be read",
    "file_too_large": "is larger than TRACEPIN_MAX_SOURCE_FILE_MIB allows",
    "binary": "is not text in any encoding",
}

SENSITIVE_FOLDERS = frozenset({".git", ".hg", ".svn", ".repo", ".ssh", ".gnupg", ".aws"})
_SENSITIVE_ENDINGS = (
    *(".pem", ".key", ".pk8", ".p8", ".p12", ".pfx", ".crt", ".cer", ".der", ".gpg", ".env"),
    *(".jks", ".bks", ".keystore", ".mobileprovision"),
)
_SENSITIVE_NAME = re.compile(
    r"\.(?:git|netrc|npmrc|env\..*)|id_(?:rsa|dsa|ecdsa|ed25519)(?:\.pub)?"
    r"|(?:local|key.*|signing.*|secret.*)\.properties"
    r"|(?:google-services|agconnect-services|credentials)\.json|googleservice-info\.plist"
    r"|(?:secrets|credentials|keys|api_?keys|google_maps_api)\.xml"
    r"|(?:secrets|keystore)\.gradle(?:\.kts)?"
)

NOISE_FOLDERS = frozenset(
    {"node_modules", "Pods", "Carthage", "DerivedData", "bazel-out", "buck-out", "site-packages"}
    | {".gradle", ".idea", ".cxx", ".externalNativeBuild", ".dart_tool", ".build", ".venv"}
)
# Output folders whose names are also fair names for a package or a module.
_OUTPUT_FOLDERS = frozenset({"build", "out", "target", "dist"})
_ABOVE_PACKAGES = frozenset({"src", "java", "kotlin", "com", "org", "net", "io"})
_BELOW_OUTPUT = frozenset({"generated", "intermediates", "outputs", "tmp"})


@dataclass(frozen=True)
class Exclusions:
    """Globs in `.gitignore` syntax, which may belong to a root above or below ours."""

    globs: tuple[str, ...]
    # Our root as seen from theirs, or theirs as seen from ours: empty, or ending in a slash.
    ours_in_theirs: str = ""
    theirs_in_ours: str = ""

    def match(self, path: str) -> bool:
        if not self.globs or not path.startswith(self.theirs_in_ours):
            return False
        theirs = self.ours_in_theirs + path.removeprefix(self.theirs_in_ours)
        # Whoever excludes `secret/` on macOS or Windows also means `Secret/`.
        return _spec(self.globs).match_file(_folded(theirs))


@dataclass(frozen=True)
class Rules:
    """A selection or a grant, as a test on paths."""

    kind: str
    path_filters: tuple[str, ...] = ()
    exclusions: tuple[Exclusions, ...] = ()
    # The further exclusions that hold in a folder.
    within: Callable[[str], tuple[Exclusions, ...]] = field(default=lambda folder: ())

    def why_out(self, file_path: str) -> str | None:
        folder, _, name = file_path.rpartition("/")
        by_name = _why_name_is_out(name, self.kind)
        if by_name == "sensitive":
            return by_name
        if why := _why_folder_is_out(folder, self._filter_over(file_path)) or by_name:
            return why
        return "excluded" if self.excludes(file_path) else None

    def why_folder_is_out(self, folder: str) -> str | None:
        why = _why_folder_is_out(folder, self._filter_over(folder))
        return why or ("excluded" if self.excludes(f"{folder}/") else None)

    def reaches(self, path: str) -> bool:
        """Whether the filters take in all that a filter of this path would."""
        return not _why_folder_is_out(path, self._filter_over(path))

    def excludes(self, path: str) -> bool:
        """A folder's path must end in a slash."""
        if any(each.match(path) for each in self.exclusions):
            return True
        return any(each.match(path) for each in self.within(path.rstrip("/").rpartition("/")[0]))

    def _filter_over(self, path: str) -> str | None:
        if not self.path_filters:
            return ""
        over = (each for each in self.path_filters if f"{path}/".startswith(f"{each}/"))
        return max(over, key=len, default=None)


def is_sensitive(path: str) -> bool:
    parts = path.lower().split("/")
    return _is_sensitive_name(parts[-1]) or not SENSITIVE_FOLDERS.isdisjoint(parts)


def refusal(file_path: str, why: str) -> Forbidden:
    return Forbidden(
        f"{file_path} {WHY_OUT[why]}. A search shows the files that can be read.",
        code=f"SOURCE_{why.upper()}",
    )


def relative(path: str) -> str:
    """The one spelling of a path below a root. The message never repeats an absolute path."""
    parts = [part for part in path.replace("\\", "/").split("/") if part not in ("", ".")]
    if not parts or ".." in parts or re.search(r"^[/\\]|^[A-Za-z]:|[\0\ud800-\udfff]", path):
        raise Forbidden(
            "A path must lead down from the codebase's root, without `..`, as `app/src` does.",
            code="SOURCE_PATH_NOT_RELATIVE",
        )
    return "/".join(parts)


def checked_globs(globs: Iterable[str]) -> tuple[str, ...]:
    """Refuses any glob that would quietly exclude less than its author meant."""
    checked = dict.fromkeys(glob.strip().replace("\\", "/").removeprefix("./") for glob in globs)
    for glob in checked:
        if re.search(r"^$|^[!#]|\{.*,.*\}|(^|/)\.\.(/|$)|\[[^\]]*$|[\0\n\ud800-\udfff]", glob):
            raise _bad_glob(glob)
        if re.search(r"[,;]|/\s", re.sub(r"\[[^\]]*\]", "", glob)):
            raise BadInput(
                f"The exclusion {glob!r} looks like several in one. Give each by itself, as in "
                '`exclude = ["a/", "b/"]`. For a comma in a name, write `[,]`.',
                code="BAD_EXCLUDE_GLOB",
            )
        if re.match(r"~\w*/|//|[A-Za-z]:/|file:|\$\{?\w+\}?/|%\w+%/", glob):
            raise BadInput(
                "An exclusion is an absolute path. Write it from the folder that it is for, as "
                "`app/internal/`.",
                code="BAD_EXCLUDE_GLOB",
            )
        try:
            _spec((glob,))
        except (ValueError, re.error) as error:
            raise _bad_glob(glob) from error
    return tuple(checked)


def seen_from_below(glob: str, way_down: Sequence[str]) -> list[str]:
    """The globs that mean the same in the folder that `way_down` leads to. There may be none."""
    is_anchored = "/" in glob.rstrip("/")
    steps = ([] if is_anchored else ["**"]) + glob.strip("/").split("/")
    reached = {0}
    for name in way_down:
        for at in range(len(steps) - 1):
            if at in reached and steps[at] == "**":
                reached.add(at + 1)
        fitting = {at for at in reached if Exclusions((f"/{steps[at]}",)).match(name)}
        if len(steps) - 1 in fitting:
            return ["**"]
        reached = {at if steps[at] == "**" else at + 1 for at in fitting}
    end = "/" * (glob.endswith("/") and steps[-1] != "**")
    return [f"/{'/'.join(steps[at:])}{end}" if at else glob for at in sorted(reached)]


def _is_sensitive_name(lower: str) -> bool:
    return lower.endswith(_SENSITIVE_ENDINGS) or bool(_SENSITIVE_NAME.fullmatch(lower))


def _bad_glob(glob: str) -> BadInput:
    return BadInput(
        f"The exclusion {glob!r} cannot be used. Write one `.gitignore` pattern for each, such as "
        "`**/internal/**`, without `!`, `#`, `..` or `{a,b}`.",
        code="BAD_EXCLUDE_GLOB",
    )


@lru_cache(maxsize=256)
def _spec(globs: tuple[str, ...]) -> GitIgnoreSpec:
    return GitIgnoreSpec.from_lines(map(_folded, globs))


def _folded(path: str) -> str:
    return unicodedata.normalize("NFC", path).lower()


@lru_cache(maxsize=1 << 15)
def _why_name_is_out(name: str, kind: str) -> str | None:
    if _is_sensitive_name(name.lower()):
        return "sensitive"
    return None if KINDS[kind].language_of(name) else "not_source"


@lru_cache(maxsize=1 << 15)
def _why_folder_is_out(folder: str, path_filter: str | None) -> str | None:
    if not SENSITIVE_FOLDERS.isdisjoint(folder.lower().split("/")):
        return "sensitive"
    if path_filter is None:
        return "outside_path_filters"
    parts = folder.split("/")
    # The folders that a filter names were asked for, whatever they are called.
    for index in range(path_filter.count("/") + 1 if path_filter else 0, len(parts)):
        if parts[index] in NOISE_FOLDERS:
            return "noise"
        if parts[index] in _OUTPUT_FOLDERS:
            below = parts[index + 1] if index + 1 < len(parts) else ""
            is_package = _ABOVE_PACKAGES.intersection(parts[:index]) and below not in _BELOW_OUTPUT
            if not is_package and below != "src":
                return "noise"
    return None
