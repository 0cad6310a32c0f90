"""The indexes of registered codebases: their state, their builds, and searching them.

Nothing here is particular to code: the `Chunking` says how files are cut and words are split.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Literal, Protocol

from pydantic import Field

from tracepin import extras
from tracepin.codebases.git import content_fingerprint, content_hashes
from tracepin.codebases.registry import Registry
from tracepin.domain.errors import BadInput, Conflict, Failed
from tracepin.domain.events import Emit, ignore
from tracepin.domain.model import Model, is_none, new_id
from tracepin.index import ranking
from tracepin.index.build import Build, Manifest, rules_of
from tracepin.index.chunks import Chunk, Chunking
from tracepin.index.embedder import Embedder, Vector, local_embedder, signature_of
from tracepin.index.generations import Generation, Generations
from tracepin.index.ranking import MatchedBy, Method
from tracepin.store.database import Store

Freshness = Literal["current", "stale", "unknown"]


class IndexState(Model):
    """Whether the codebase's folder is there is another matter: see `Codebase.root_available`."""

    codebase_id: str
    state: Literal["none", "ready", "broken"]
    # Whether the selected files are as they were indexed. Unknown while the folder is away.
    freshness: Freshness | None = None
    building: bool = False
    active: Generation | None = None
    pending: Generation | None = None
    # Why it cannot be searched, as a sentence.
    problem: str | None = Field(None, exclude_if=is_none)
    # The server adds these two. What a build there is doing:
    progress: str | None = Field(None, exclude_if=is_none)
    # The optional packages that an index needs. A build installs those that are `installable`.
    packages: Literal["installed", "installable", "missing"] | None = Field(
        None, exclude_if=is_none
    )


@dataclass
class Found:
    """Best first. A chunk is as it was indexed: check it against its file before using it."""

    generation: Generation
    hits: list[tuple[Chunk, MatchedBy]]
    # Why the vectors were passed over, if they were.
    note: str | None = None


class LoadEmbedder(Protocol):
    def __call__(self, *, may_fetch: bool) -> Embedder: ...


class Indexes:
    def __init__(
        self,
        store: Store,
        registry: Registry,
        chunking: Chunking,
        load_embedder: LoadEmbedder | None = None,
    ) -> None:
        self._store = store
        self._registry = registry
        self._chunking = chunking
        self._embedder = cache(load_embedder or partial(local_embedder, store.home / "models"))

    def state(self, codebase_id: str) -> IndexState:
        generations = self._generations(codebase_id)
        known = generations.all()
        found = IndexState(
            codebase_id=codebase_id, state="none", building=generations.is_being_written(), **known
        )
        if found.active:
            found.state, found.freshness = "ready", self.freshness(codebase_id, found.active)
            try:
                self._serving(codebase_id, thorough=True)
            except Conflict as error:
                found.state, found.problem = "broken", error.message
        return found

    def freshness(self, codebase_id: str, generation: Generation) -> Freshness:
        """Reads every selected file."""
        try:
            scope = self._registry.scope(codebase_id)
            listing = scope.files()
        except BadInput:
            return "unknown"
        if content_fingerprint(content_hashes(scope, listing)) == generation.content_fingerprint:
            return "current"
        return "stale" if listing.complete else "unknown"

    def reindex(
        self, codebase_id: str, *, vectors: bool | None = None, emit: Emit = ignore
    ) -> IndexState:
        """Only `vectors=True` may fetch the model. None keeps what the index has."""
        generations, scope = self._generations(codebase_id), self._registry.scope(codebase_id)
        extras.require("index")
        with generations.writing():
            active = generations.all().get("active")
            has_vectors = bool(active and active.vectors) if vectors is None else vectors
            embedder = self._embedder(may_fetch=bool(vectors)) if has_vectors else None
            built = Build(scope, self._chunking, embedder, emit).into(
                generations.folder_of(new_id("gen")),
                generations.folder_of(active.generation_id) if active else None,
            )
            generations.publish(built)
            known = generations.all()
        if "pending" in known:
            return self.state(codebase_id)
        return IndexState(codebase_id=codebase_id, state="ready", freshness="current", active=built)

    def accept(self, codebase_id: str, generation_id: str) -> IndexState:
        self._generations(codebase_id).decide(generation_id, accept=True)
        return self.state(codebase_id)

    def reject(self, codebase_id: str, generation_id: str) -> IndexState:
        self._generations(codebase_id).decide(generation_id, accept=False)
        return self.state(codebase_id)

    def delete(self, codebase_id: str) -> None:
        """A step for `Registry.delete`, which has checked the id."""
        Generations(self._store, codebase_id).delete()

    def search(
        self,
        codebase_id: str,
        query: str,
        may_read: Callable[[str], bool],
        method: Method | None = None,
    ) -> Found:
        """`may_read` says of a path whether its text may bear on the answer."""
        generations = Generations(self._store, codebase_id)
        while True:
            before = generations.all().get("active")
            try:
                return self._search(codebase_id, query, cache(may_read), method)
            except (Conflict, Failed):
                # A reindex may have swept the folder from under this search.
                if generations.all().get("active") == before:
                    raise

    def _search(
        self, codebase_id: str, query: str, may_read: Callable[[str], bool], method: Method | None
    ) -> Found:
        generation, folder, manifest = self._serving(codebase_id)
        from tracepin.index.table import Table

        table, found = Table(folder), Found(generation, [])
        query = " ".join(query.encode(errors="replace").decode().replace("\0", " ").split())
        vector: Vector | None = None
        if generation.vectors and method != "full_text":
            try:
                embedder = self._embedder(may_fetch=False)
                signature_of(embedder, manifest.embedder_signature)
                vector = embedder([query])[0]
            except Failed as error:
                found.note = f"Only names and words were searched. {error.message}"
        method = (method or "both") if vector else "full_text"
        named = {ranking.key_of(each): each for each in ranking.exact(table, query)}
        related = ranking.related(table, query, method, vector, may_read)
        found.hits += [(each, "name") for each in named.values()]
        found.hits += [(each, method) for each in related if ranking.key_of(each) not in named]
        return found

    def _serving(
        self, codebase_id: str, *, thorough: bool = False
    ) -> tuple[Generation, Path, Manifest]:
        generations = Generations(self._store, codebase_id)
        advice = f"Run `tracepin codebase reindex {codebase_id}`."
        if not (active := generations.all().get("active")):
            if not any(each.codebase_id == codebase_id for each in self._registry.all()):
                advice = "Only a registered codebase can have one."
            raise Conflict(f"{codebase_id} has no index. {advice}", code="INDEX_MISSING")
        folder = generations.folder_of(active.generation_id)
        manifest = Manifest.of(folder)
        if not manifest or (thorough and not manifest.matches(folder)):
            raise Conflict(f"The index's files are damaged. {advice}", code="INDEX_BROKEN")
        if manifest.rules != rules_of(self._chunking):
            raise Conflict(f"Another release built the index. {advice}", code="INDEX_OUTDATED")
        if not extras.is_installed("index"):
            raise Conflict(f"LanceDB is not installed. {advice}", code="EXTRA_NOT_INSTALLED")
        return active, folder, manifest

    def _generations(self, codebase_id: str) -> Generations:
        """The id becomes a folder's name, so it must be one that we gave out."""
        return Generations(self._store, self._registry.get(codebase_id).codebase_id)
