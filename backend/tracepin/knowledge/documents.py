"""Folders of documents. Each is a codebase of its own kind, with a selection and a grant."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from pydantic import Field

from tracepin.codebases.kinds import DOCUMENTS
from tracepin.codebases.records import Codebase, Registration
from tracepin.codebases.registry import Registry
from tracepin.domain.coverage import Gap
from tracepin.domain.errors import BadInput, Conflict, Failed, NotFound
from tracepin.domain.knowledge import Passage
from tracepin.domain.limits import Limits
from tracepin.domain.model import Model, now
from tracepin.domain.source import LineRange
from tracepin.knowledge.passages import passages_of, words
from tracepin.store.database import Store

_MAX_TEXT_CHARS = 2400
# Until it is merged, the full-text index keeps the words of deleted rows.
_PURGE = "INSERT INTO passage_words (passage_words) VALUES ('optimize')"
# They would match every passage.
_FILLERS = frozenset(
    words("a an and are do does for how i in is it my of on our so the this to was we what why")
)


class Collection(Model):
    knowledge_source_id: str
    name: str
    root_available: bool
    send_to_provider: bool
    # None until it has been indexed.
    indexed_at: datetime | None = None
    file_count: int = 0
    passage_count: int = 0
    # Just after it is indexed: the files that could not be read.
    gaps: list[Gap] = Field(default_factory=list, exclude_if=lambda gaps: not gaps)


class Found(Model):
    passages: list[Passage]
    passages_searched: int
    # Matches that were left out, since their file has changed or cannot be read.
    outdated: int = 0

    @property
    def population(self) -> str:
        counted = f"{len(self.passages)} of {self.passages_searched} passages match"
        hint = f"; {self.outdated} more have changed, so run `tracepin knowledge reindex`"
        return f"{counted}{hint if self.outdated else ''}."


class Documents:
    def __init__(self, store: Store, limits: Limits) -> None:
        self._store = store
        self._registry = Registry(store, limits, kinds=[DOCUMENTS])

    def add(
        self,
        folder: Path | str,
        *,
        name: str | None = None,
        exclude_globs: Sequence[str] = (),
        send_to_provider: bool = False,
    ) -> Collection:
        asked = Registration(
            kind=DOCUMENTS,
            name=name,
            exclude_globs=list(exclude_globs),
            send_to_provider=send_to_provider,
        )
        try:
            return self.reindex(self._registry.register(folder, asked).codebase_id)
        except BadInput as error:
            if error.code != "SOURCE_HAS_NO_CODE":
                raise
            raise BadInput("The folder holds no .md or .txt file. Name another.") from error

    def all(self) -> list[Collection]:
        return [self._described(each) for each in self._registry.all()]

    def get(self, source_id: str) -> Collection:
        for each in self.all():
            if each.knowledge_source_id == source_id:
                return each
        raise NotFound(f"There are no documents {source_id}. `tracepin knowledge list` names them.")

    def require_indexed(self, source_ids: Iterable[str]) -> None:
        for source_id in source_ids:
            if not self.get(source_id).indexed_at:
                raise Conflict(f"Index it first: tracepin knowledge reindex {source_id}")

    def granted(self, source_ids: Sequence[str]) -> list[str]:
        """Those of them that may be sent to a model now."""
        known = self._registry.all() if source_ids else []
        return [c.codebase_id for c in known if c.codebase_id in source_ids and c.send_to_provider]

    def take_in(self, source_ids: Iterable[str], real_path: Path) -> bool:
        """Whether a file is a document of one of them."""
        return any(self._registry.scope(each).takes_in(real_path) for each in source_ids)

    def consent(self, source_id: str, *, send_to_provider: bool) -> Collection:
        self.get(source_id)
        (self._registry.grant if send_to_provider else self._registry.revoke)(source_id)
        return self.get(source_id)

    def move(self, source_id: str, folder: Path | str) -> Collection:
        """The grant was for the old folder, and ends."""
        self._registry.move(self.get(source_id).knowledge_source_id, folder)
        return self.reindex(source_id)

    def delete(self, source_id: str) -> None:
        self._registry.delete(self.get(source_id).knowledge_source_id)
        with self._store.write() as db:
            db.execute(_PURGE)

    def reindex(self, source_id: str) -> Collection:
        """In one transaction: until it ends, the old index serves."""
        scope = self._registry.scope(self.get(source_id).knowledge_source_id)
        listing = scope.files()
        if not listing.complete:
            raise Failed(
                f"Not all of '{scope.name}' could be listed, so its index stays as it was."
            )
        passages: list[Passage] = []
        for file_path in listing.files:
            with suppress(BadInput):  # the scope notes it as a gap
                passages += passages_of(scope.load(file_path))
        with self._store.write() as db:
            db.execute("DELETE FROM collections WHERE id = ?", (source_id,))
            files = len({each.file_path for each in passages})
            db.execute("INSERT INTO collections VALUES (?, ?, ?)", (source_id, str(now()), files))
            for each in passages:
                lines = each.line_range
                place = (each.file_path, each.content_hash, each.heading, lines.start, lines.end)
                row = db.execute(
                    "INSERT INTO passages VALUES (NULL, ?, ?, ?, ?, ?, ?)", (source_id, *place)
                )
                texts = (" ".join(words(text or "")) for text in (each.heading, each.text))
                db.execute(
                    "INSERT INTO passage_words (rowid, heading, body) VALUES (?, ?, ?)",
                    (row.lastrowid, *texts),
                )
            db.execute(_PURGE)
        gaps = [
            *scope.use.gaps,
            *scope.gaps("file_too_large", listing.left_out.get("file_too_large", [])),
        ]
        return self.get(source_id).model_copy(update={"gaps": sorted(gaps, key=str)})

    def search(self, source_ids: Sequence[str], text: str, limit: int = 5) -> Found:
        """The passages that hold most of the text's words."""
        return self.mentioning(source_ids, [w for w in words(text) if w not in _FILLERS], limit)

    def mentioning(self, source_ids: Sequence[str], phrases: Iterable[str], limit: int) -> Found:
        """The passages that hold any of the phrases whole."""
        self.require_indexed(source_ids)
        total = sum(self.get(each).passage_count for each in source_ids)
        found = Found(passages=[], passages_searched=total)
        quoted = dict.fromkeys(f'"{" ".join(split)}"' for split in map(words, phrases) if split)
        if not (quoted and source_ids):
            return found
        rows = self._store.read(
            f"""SELECT p.* FROM passage_words w JOIN passages p ON p.id = w.rowid
                WHERE passage_words MATCH ?
                  AND collection_id IN ({", ".join("?" * len(source_ids))})
                ORDER BY bm25(passage_words, 3, 1), p.id LIMIT ?""",
            " OR ".join(list(quoted)[:200]),
            *source_ids,
            limit + 20,
        )
        for row in rows:
            passage = Passage(
                knowledge_source_id=row["collection_id"],
                line_range=LineRange(start=row["start_line"], end=row["end_line"]),
                **{name: row[name] for name in ("file_path", "heading", "content_hash")},
            )
            if len(found.passages) < limit:
                passage.text = self._text_now(passage)
                found.passages += [passage] if passage.text else []
                found.outdated += not passage.text
        return found

    def sendable_text(self, passage: Passage) -> str | None:
        """The only road by which a document goes to a model: read again, under its own grant."""
        with suppress(BadInput):
            scope = self._registry.scope(passage.knowledge_source_id)
            if scope.consent().may_send(passage.file_path) and (text := self._text_now(passage)):
                return scope.without_root(text)
        return None

    def _text_now(self, passage: Passage) -> str | None:
        with suppress(BadInput):
            document = self._registry.scope(passage.knowledge_source_id).load(passage.file_path)
            if document.content_hash == passage.content_hash:
                lines = document.lines[passage.line_range.start - 1 : passage.line_range.end]
                text = "\n".join(lines).strip()
                return text[:_MAX_TEXT_CHARS] + "…" * (len(text) > _MAX_TEXT_CHARS)
        return None

    def _described(self, codebase: Codebase) -> Collection:
        indexed = self._store.read(
            """SELECT indexed_at, file_count,
                 (SELECT count(*) FROM passages WHERE collection_id = c.id) AS passage_count
               FROM collections c WHERE id = ?""",
            codebase.codebase_id,
        )
        return Collection(
            knowledge_source_id=codebase.codebase_id,
            **codebase.model_dump(
                include={"name", "root_available", "send_to_provider"}, by_alias=False
            ),
            **(dict(indexed[0]) if indexed else {}),
        )
