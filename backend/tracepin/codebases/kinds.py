"""The kinds of codebase: what each must be registered with, and which files belong to it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from tracepin.domain import languages as source


@dataclass(frozen=True)
class Kind:
    # Fields of a registration that may not be empty.
    needs: tuple[str, ...] = ()
    languages: Mapping[str, tuple[str, ...]] = field(default_factory=lambda: source.LANGUAGES)
    language_of: Callable[[str], str | None] = source.language_of


_PROSE = {"markdown": (".md", ".markdown"), "text": (".txt", ".rst")}


def _prose_of(file_path: str) -> str | None:
    return next((name for name, ends in _PROSE.items() if file_path.endswith(ends)), None)


SOURCE_KINDS = {
    "app_source": Kind(),
    "aosp": Kind(needs=("license_tag",)),
    "kernel_source": Kind(needs=("vendor", "path_filters")),
    "oem_sdk": Kind(needs=("vendor", "license_tag")),
}
# Only source kinds are listed as codebases, or can be selected as a run's source.
DOCUMENTS = "documents"
KINDS = {**SOURCE_KINDS, DOCUMENTS: Kind(languages=_PROSE, language_of=_prose_of)}
