"""Random trees, selections, grants and modes, against a model that shares no code with ours."""

import random

import pygit2
import pytest

from tracepin.domain.errors import BadInput
from tracepin.domain.source import LineRange, Location

FOLDERS = ["a", "ab", "b", "node_modules", ".hg"]
NAMES = ["X.kt", "Y.java", "z.c", "secrets.xml", "notes.txt"]
GLOBS = {
    "*.java": lambda parts: parts[-1].endswith(".java"),
    "b/": lambda parts: "b" in parts[:-1],
    "/a/**": lambda parts: parts[0] == "a",
    "**/ab/X.kt": lambda parts: parts[-2:] == ["ab", "X.kt"],
}


def is_in(path, filters, globs):
    parts = path.split("/")
    starts = [each.split("/") for each in filters] or [[]]
    return (
        ".hg" not in parts
        and parts[-1] in NAMES[:3]
        and any(parts[: len(s)] == s and "node_modules" not in parts[len(s) :] for s in starts)
        and not any(GLOBS[glob](parts) for glob in globs)
    )


@pytest.mark.parametrize("seed", range(18))
def test_no_text_leaves_the_intersection_and_no_path_the_selection(
    seed, app, register, access, only
):
    rng = random.Random(seed)
    paths = {
        "/".join([*rng.choices(FOLDERS, k=rng.randrange(4)), rng.choice(NAMES)]) for _ in range(24)
    }
    paths = sorted(paths | {"X.kt", "a/X.kt"})
    folders = sorted({p.rpartition("/")[0] for p in paths if "/" in p and ".hg" not in p})
    codebase_id, root = register(
        {p: f"marker(text_of_{p})\n" for p in paths}, send_to_provider=True
    )
    pygit2.init_repository(root)
    only(["ripgrep", "git", "walk"][seed % 3])
    mode = ["provider_send", "local", "provider_send", "metadata_only"][seed % 4]
    run = access(codebase_id, mode=mode)
    selection = grant = ([], [])

    for _ in range(5):
        selection = (
            rng.sample(folders, rng.randrange(3)),
            rng.sample(list(GLOBS), rng.randrange(3)),
        )
        app.codebases.select(codebase_id, *selection)
        if (change := rng.choice(["grant", "revoke", None, None, None])) is not None:
            getattr(app.codebases, change)(codebase_id)
            grant = selection if change == "grant" else None

        selected = {path for path in paths if is_in(path, *selection)}
        sendable = {p for p in selected if mode == "provider_send" and grant and is_in(p, *grant)}
        delivered = selected if mode == "local" else sendable

        hits = run.search("marker").hits
        assert set(run.scope().files().files) == {hit.file_path for hit in hits} == selected
        assert {hit.file_path for hit in hits if hit.text} == delivered
        assert {ref.file_path for ref in run.references if ref.snippet} == delivered
        assert {ref.file_path for ref in run.references if run.sendable_text(ref)} == sendable
        if app.codebases.get(codebase_id).provider_grant_scope_current:
            assert all(is_in(path, *grant) for path in selected)
        for path in set(paths) - selected:
            place = {"file_path": path, "line_range": LineRange.at(1), "content_hash": ""}
            assert not run.delivers_text(Location(codebase_id=codebase_id, **place))
            with pytest.raises(BadInput):
                run.read(path)
