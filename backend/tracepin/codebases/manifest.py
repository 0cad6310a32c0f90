"""Suggests path filters from the `repo` manifest of an AOSP tree."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError

from defusedxml.ElementTree import fromstring

from tracepin.codebases.paths import is_sensitive, relative
from tracepin.codebases.records import SuggestedScope
from tracepin.codebases.root import Root
from tracepin.domain.errors import BadInput
from tracepin.domain.limits import MIB

_MAX_FILES = 64
_MAX_FILE_BYTES = 2 * MIB


class ManifestUnavailable(Exception):
    """Carries a fixed code."""


def suggested_scopes(root: Root) -> list[SuggestedScope]:
    """Each project that is checked out, then each group of them."""
    projects: dict[str, tuple[str, list[str]]] = {}  # path: name, groups
    for element, inherited in _elements(root.path / ".repo", "manifest.xml", "", [], []):
        name, path = element.get("name", ""), element.get("path", "")
        if element.tag == "project":
            groups = re.findall(r"[^\s,]+", f"{inherited},{element.get('groups', '')}")
            projects[path or name] = (name, groups)
        elif element.tag == "remove-project":
            projects = {p: v for p, v in projects.items() if (p != path if path else v[0] != name)}

    scopes = []
    members: dict[str, list[str]] = {}
    for path, (name, groups) in sorted(projects.items()):
        try:
            path = relative(path)
            if is_sensitive(path) or not root.locate(path).is_dir():
                continue
        except BadInput:
            continue
        scopes.append(SuggestedScope(kind="project", name=name, path_filters=[path]))
        for group in set(groups):
            members.setdefault(group, []).append(path)
    return scopes + [
        SuggestedScope(kind="group", name=name, path_filters=paths)
        for name, paths in sorted(members.items())
    ]


def _elements(
    repo: Path, name: str, groups: str, including: list[str], read: list[str]
) -> Iterator[tuple[Element, str]]:
    """A manifest's entries with its includes in place, each with the groups that it inherits."""
    if name in including:
        raise ManifestUnavailable("include_cycle")
    read.append(name)
    if len(read) > _MAX_FILES:
        raise ManifestUnavailable("too_many_includes")
    for element in _parsed(repo, name):
        if element.tag == "include":
            included = f"manifests/{element.get('name', '')}"
            inherited = f"{groups},{element.get('groups', '')}"
            yield from _elements(repo, included, inherited, [*including, name], read)
        else:
            yield element, groups


def _parsed(repo: Path, name: str) -> Element:
    # Older checkouts make `manifest.xml` a link into `manifests/`.
    file = Path(os.path.realpath(repo / name))
    if not file.is_relative_to(repo):
        raise ManifestUnavailable("outside_repo_folder")
    try:
        if not file.is_file():
            raise ManifestUnavailable("missing")
        if file.stat().st_size > _MAX_FILE_BYTES:
            raise ManifestUnavailable("too_large")
        manifest: Element = fromstring(file.read_bytes())
    except OSError:
        raise ManifestUnavailable("unreadable") from None
    except (ParseError, ValueError, LookupError):
        raise ManifestUnavailable("malformed") from None
    if manifest.tag != "manifest":
        raise ManifestUnavailable("malformed")
    return manifest
