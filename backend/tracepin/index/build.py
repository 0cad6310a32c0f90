"""Builds one generation's folder, reading only the files that differ from the generation before."""

import shutil
import time
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import Field

from tracepin.codebases import redaction
from tracepin.codebases.git import content_fingerprint, content_hashes, provenance
from tracepin.codebases.scope import Listing, Scope, SourceFile, require_code
from tracepin.domain.errors import BadInput, Failed
from tracepin.domain.events import Emit, progress
from tracepin.domain.languages import is_test
from tracepin.domain.limits import MIB
from tracepin.domain.model import Model, now
from tracepin.index.chunks import Chunking
from tracepin.index.embedder import Embedder, Vector, is_same, signature_of
from tracepin.index.generations import Generation

if TYPE_CHECKING:
    from tracepin.index.table import Rows, Table

_MANIFEST = "manifest.json"
_FILES_A_BATCH = 32
# Past this many, scanning the replaced files' rows costs more than indexing all anew.
_MAX_REPLACED_FILES = 100
_KEPT = "The index is as it was."


class Manifest(Model):
    """What a generation's folder was made from, and with."""

    # The chunking, and the release, whose redaction may know more secrets than the last.
    rules: str
    embedder_signature: Vector
    hashes: dict[str, str]
    # Since the table was last written whole.
    replaced_files: int = 0
    # Of each of the folder's other files, so that damage is not handed down to the next build.
    checksums: dict[str, int] = Field(default_factory=dict)

    @classmethod
    def of(cls, folder: Path) -> "Manifest | None":
        with suppress(OSError, ValueError):
            return cls.model_validate_json((folder / _MANIFEST).read_bytes())
        return None

    def matches(self, folder: Path) -> bool:
        with suppress(OSError):
            return self.checksums.items() <= _checksums(folder).items()
        return False


def rules_of(chunking: Chunking) -> str:
    return f"{chunking.name} {redaction.CHANGED_IN}"


@dataclass
class Build:
    scope: Scope
    chunking: Chunking
    embedder: Embedder | None
    emit: Emit

    def into(self, folder: Path, previous: Path | None) -> Generation:
        """Raises unless the folder is whole. Whoever holds the lock removes one that is not."""
        self._deadline = time.monotonic() + self.scope.limits.index_timeout_s
        listing = self._listing()
        hashes = content_hashes(self.scope, listing)
        if len(hashes) < len(listing.files):
            raise _untraversable(min(set(listing.files) - hashes.keys()))
        chosen = sorted(hashes, key=is_test)[: self.scope.limits.max_index_files]
        manifest = Manifest(
            rules=rules_of(self.chunking),
            embedder_signature=signature_of(self.embedder) if self.embedder else [],
            hashes={path: hashes[path] for path in chosen},
        )
        table, files_redone = self._write(folder, manifest, previous)
        self._check_limits(sum(each.stat().st_size for each in _files(folder)))
        manifest.checksums = _checksums(folder)
        (folder / _MANIFEST).write_text(manifest.model_dump_json(), encoding="utf-8")
        origin = provenance(self.scope, listing, hashes)
        in_git = "dirty_git_worktree" if origin.dirty else "clean_git_revision"
        return Generation(
            generation_id=folder.name,
            built_at=now(),
            file_count=len(chosen),
            chunk_count=table.count(),
            files_redone=files_redone,
            truncated=len(chosen) < len(hashes) or not listing.complete,
            vectors=self.embedder is not None,
            indexed_revision=origin.revision,
            indexed_dirty=origin.dirty,
            commit_provenance=in_git if origin.revision else "content_only",
            content_fingerprint=content_fingerprint(hashes | manifest.hashes),
        )

    def _listing(self) -> Listing:
        self.emit(progress("Listing files", 0))
        listing = self.scope.files()
        if "timeout" in listing.reasons:
            raise _late("TRACEPIN_SEARCH_TIMEOUT_S")
        if "unreadable" in listing.reasons:
            raise _untraversable(next(iter(listing.left_out.get("unreadable", [])), "A folder"))
        require_code(self.scope, listing)
        return listing

    def _write(
        self, folder: Path, manifest: Manifest, previous: Path | None
    ) -> tuple["Table", int]:
        from tracepin.index.table import Table

        old = Manifest.of(previous) if previous else None
        if not (previous and old and _is_reusable(old, manifest) and old.matches(previous)):
            parts = list(self._rows(list(manifest.hashes), manifest))
            return Table.create(folder, parts, self.chunking.tokenizer), len(manifest.hashes)
        changed = [p for p, digest in manifest.hashes.items() if old.hashes.get(p) != digest]
        parts = list(self._rows(changed, manifest))
        # Replaced rows stay on the disk, which those of an excluded file must not.
        has_all = old.hashes.keys() <= manifest.hashes.keys()
        if has_all and old.replaced_files + len(changed) <= _MAX_REPLACED_FILES:
            shutil.copytree(previous, folder, ignore=shutil.ignore_patterns(_MANIFEST))
            (table := Table(folder)).replace(changed, parts)
            manifest.replaced_files = old.replaced_files + len(changed)
            return table, len(changed)
        parts.insert(0, Table(previous).rows_in(manifest.hashes.keys() - changed))
        return Table.create(folder, parts, self.chunking.tokenizer), len(changed)

    def _rows(self, paths: list[str], manifest: Manifest) -> Iterator["Rows"]:
        from tracepin.index.table import rows_of

        size_bytes = 0
        for done in range(0, len(paths), _FILES_A_BATCH):
            self.emit(progress(f"Reading {len(paths):,} new or changed files", done / len(paths)))
            sources = list(filter(None, map(self._load, paths[done : done + _FILES_A_BATCH])))
            # A file may have been saved since it was hashed.
            manifest.hashes |= {each.file_path: each.content_hash for each in sources}
            chunks = list(self.chunking.cut(sources))
            texts = [f"{each.title}\n{each.body}" for each in chunks]
            vectors = self.embedder(texts) if self.embedder else []
            yield (rows := rows_of(chunks, vectors, len(manifest.embedder_signature)))
            self._check_limits(size_bytes := size_bytes + rows.nbytes)
        self.emit(progress("Writing the index", 0.99))

    def _load(self, file_path: str) -> SourceFile | None:
        try:
            return self.scope.load(file_path)
        except BadInput as error:
            if error.code == "SOURCE_BINARY":
                return None
            self.scope.consent()  # says so if the whole codebase has gone
            raise _untraversable(file_path) from error

    def _check_limits(self, size_bytes: int) -> None:
        if time.monotonic() > self._deadline:
            raise _late("TRACEPIN_INDEX_TIMEOUT_S")
        if size_bytes > (most_mib := self.scope.limits.max_index_mib) * MIB:
            raise Failed(
                f"The new index would pass {most_mib:,} MiB. {_KEPT} "
                "Narrow the selection, or raise TRACEPIN_MAX_INDEX_MIB.",
                code="INDEX_CAPACITY_EXCEEDED",
            )


def _is_reusable(old: Manifest, new: Manifest) -> bool:
    ours, theirs = new.embedder_signature, old.embedder_signature
    return old.rules == new.rules and (ours == theirs or is_same(ours, theirs))


def _files(folder: Path) -> list[Path]:
    return [each for each in folder.rglob("*") if each.is_file()]


def _checksums(folder: Path) -> dict[str, int]:
    return {f.relative_to(folder).as_posix(): zlib.crc32(f.read_bytes()) for f in _files(folder)}


def _late(setting: str) -> Failed:
    return Failed(
        f"Indexing ran out of time. {_KEPT} Narrow the selection, or raise {setting}.",
        code="INDEX_TIMEOUT",
    )


def _untraversable(what: str) -> Failed:
    return Failed(
        f"{what} in the codebase could not be read. {_KEPT} "
        "Make it readable or exclude it, and reindex.",
        code="INDEX_TRAVERSAL_ERROR",
    )
