"""Registered codebases: their selections and grants, and the audit of both."""

import os
import sqlite3
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from tracepin.codebases import audit
from tracepin.codebases.audit import Action, Audit, AuditEvent
from tracepin.codebases.birth import born_ns
from tracepin.codebases.consent import Consent, Grant, Selection
from tracepin.codebases.git import provenance
from tracepin.codebases.kinds import KINDS, SOURCE_KINDS
from tracepin.codebases.paths import Exclusions, is_sensitive, refusal, relative
from tracepin.codebases.project import Project, globs_for
from tracepin.codebases.records import Codebase, Deleted, Description, Preview, Record, Registration
from tracepin.codebases.root import Root
from tracepin.codebases.scope import Scope, require_code
from tracepin.domain.errors import BadInput, Conflict, NotFound
from tracepin.domain.limits import Limits
from tracepin.domain.model import new_id, now
from tracepin.domain.terminal import printable
from tracepin.store.database import Store, stored

_FLAGS = {"vendor": "--vendor", "license_tag": "--license-tag", "path_filters": "--path-filter"}


class Registry:
    """It sees only the kinds that it is given, so that one kind's id is no use as another's."""

    def __init__(self, store: Store, limits: Limits, kinds: Collection[str] = SOURCE_KINDS) -> None:
        self.limits = limits
        self._store = store
        self._kinds = kinds

    def preview(self, folder: Path | str, asked: Registration | None = None) -> Preview:
        """What registering would take in. Nothing is stored."""
        from tracepin.codebases.preview import preview

        return preview(self._candidate(folder, asked or Registration()))

    def register(self, folder: Path | str, asked: Registration | None = None) -> Codebase:
        """The same request, made again, gives the codebase that it made the first time."""
        asked = asked or Registration()
        scope = self._candidate(folder, asked)
        require_fields(asked)
        root, listing = scope._root, scope.files()
        require_code(scope, listing)
        described = {
            n: v and printable(v) for n in Description.model_fields if (v := vars(asked)[n])
        }
        record = Record(
            **described | {"name": scope.name},
            codebase_id=scope.codebase_id,
            registered_at=now(),
            provenance=provenance(scope, listing),
            selection=_checked(root, asked.path_filters, asked.exclude_globs),
        )
        events = [_event("registered", record)]
        if asked.send_to_provider:
            record.grant = scope.consent().granting(listing.all_paths)
            record.grant_revision = 1
            events.append(_event("granted", record))
        with self._store.write() as db:
            others = self._others_at(root, record)
            if others and asked.only_once:
                raise _exists(others[0])
            if same := next((each for each in others if each.terms == record.terms), None):
                return _shown(root, same)
            values = (os.fsencode(root.path), str(root.inode), record.model_dump_json())
            row = (record.codebase_id, *values, born_ns(root.path))
            db.execute("INSERT INTO codebases VALUES (?, ?, ?, ?, ?)", row)
            audit.append(db, events)
        return _shown(root, record)

    def all(self) -> list[Codebase]:
        return [_shown(root, record) for root, record in self._all() if record.kind in self._kinds]

    def get(self, codebase_id: str) -> Codebase:
        return _shown(*self._find(codebase_id))

    def scope(self, codebase_id: str) -> Scope:
        root, record = self._find(codebase_id)

        def ask() -> Consent:
            record = _alive(self._find(codebase_id)[1])
            # An earlier release stored exclusions that it did not understand.
            globs_for(root.path, record.selection.exclude_globs)
            return record.consent(root)

        scope = Scope(codebase_id, record.name, root, self.limits, ask)
        scope.facts_file = self.facts_file(codebase_id)
        return scope

    def facts_file(self, codebase_id: str) -> Path:
        return self._store.home / "cache" / "facts" / f"{codebase_id}.sqlite"

    def move(self, codebase_id: str, folder: Path | str) -> Codebase:
        """Points it at another folder. All is kept but the grant, which was for the old one."""
        record = _alive(self._find(codebase_id)[1])
        scope = self._candidate(
            folder, Registration(name=record.name, kind=record.kind, **vars(record.selection))
        )
        root, listing = scope._root, scope.files()
        require_code(scope, listing)
        origin = provenance(scope, listing)
        with self._store.write() as db:
            before, record = self._find(codebase_id)
            if before.path != root.path or not before.is_available():
                if others := self._others_at(root, _alive(record)):
                    raise _exists(others[0])
                had_grant = record.grant is not None
                _set_grant(record, None)
                record.provenance = origin
                place = (os.fsencode(root.path), str(root.inode), born_ns(root.path))
                db.execute(
                    """UPDATE codebases SET root = ?, root_inode = ?, root_born_ns = ?, record = ?
                       WHERE id = ?""",
                    (*place, record.model_dump_json(), codebase_id),
                )
                actions: list[Action] = ["revoked", "moved"] if had_grant else ["moved"]
                audit.append(db, [_event(action, record) for action in actions])
        return self.get(codebase_id)

    def select(
        self,
        codebase_id: str,
        path_filters: Sequence[str] | None = None,
        exclude_globs: Sequence[str] | None = None,
    ) -> Codebase:
        """Replaces each list that is given. The grant stays as it is."""
        with self._changing(codebase_id, "selected") as (root, record):
            root.require(record.name, codebase_id)
            before = _alive(record).selection
            after = _checked(root, path_filters or (), exclude_globs or ())
            record.selection = Selection(
                path_filters=(before if path_filters is None else after).path_filters,
                exclude_globs=(before if exclude_globs is None else after).exclude_globs,
            )
            if "path_filters" in KINDS[record.kind].needs and not record.selection.path_filters:
                raise BadInput(f"A codebase of kind {record.kind} needs a --path-filter.")
            record.selection_revision += record.selection != before
        return self.get(codebase_id)

    def grant(self, codebase_id: str) -> Codebase:
        """Allows sending all that is selected now, in the languages known now."""
        paths = self.scope(codebase_id).files(any_size=True).all_paths
        with self._changing(codebase_id, "granted") as (root, record):
            _set_grant(record, _alive(record).consent(root).granting(paths))
        return self.get(codebase_id)

    def grant_new_languages(self, codebase_id: str) -> Codebase:
        """Adds the languages that are new since the grant, and no path."""
        with self._changing(codebase_id, "granted") as (_, record):
            if record.grant is None:
                raise Conflict("There is no grant to add to. Give one with --send-to-provider.")
            languages = tuple(KINDS[record.kind].languages)
            _set_grant(record, record.grant.model_copy(update={"languages": languages}))
        return self.get(codebase_id)

    def revoke(self, codebase_id: str) -> Codebase:
        with self._changing(codebase_id, "revoked") as (_, record):
            _set_grant(record, None)
        return self.get(codebase_id)

    def delete(self, codebase_id: str, clean: Iterable[Callable[[str], None]] = ()) -> Deleted:
        """Revokes, calls each of `clean` with the id, and only then forgets: so it can be retried.

        For a folder that was selected for a run and never registered, it removes the audit.
        """
        try:
            with self._changing(codebase_id, "revoked") as (_, record):
                _set_grant(record, None)
                record.deleting = True
        except NotFound:
            is_another_kind = any(each.codebase_id == codebase_id for _, each in self._all())
            if is_another_kind or not self.audit(codebase_id, limit=1).total:
                raise
        for step in clean:
            step(codebase_id)
        facts = self.facts_file(codebase_id)
        for ending in ("", "-wal", "-shm", "-journal"):
            facts.with_name(facts.name + ending).unlink(missing_ok=True)
        with self._store.write() as db:
            db.execute("DELETE FROM codebase_audit WHERE codebase_id = ?", (codebase_id,))
            db.execute("DELETE FROM codebases WHERE id = ?", (codebase_id,))
        return Deleted(codebase_id=codebase_id)

    def audit(
        self, codebase_id: str | None = None, *, run_id: str | None = None, limit: int = 200
    ) -> Audit:
        rows = self._store.read(
            """SELECT event, count(*) OVER () AS total FROM codebase_audit
               WHERE coalesce(? = codebase_id, 1) AND coalesce(? = coalesce(run_id, ''), 1)
               ORDER BY id DESC LIMIT ?""",
            *(each and printable(each) for each in (codebase_id, run_id)),
            min(limit, 1 << 31),
        )
        if codebase_id and not rows and not run_id:
            self._find(codebase_id)
        events = [stored(AuditEvent, row["event"]) for row in reversed(rows)]
        return Audit(events=events, total=rows[0]["total"] if rows else 0)

    def record(self, events: Sequence[AuditEvent]) -> None:
        if events:
            with self._store.write() as db:
                audit.append(db, events)

    def exclusions_over(self, folder: Root) -> tuple[Exclusions, ...]:
        """Those of every registered codebase that holds the folder or lies within it."""
        found = []
        for root, record in [] if self._store.is_new else self._all():
            if folder.path.is_relative_to(root.path):
                place = {"ours_in_theirs": _prefix(folder.path, root.path)}
            elif root.path.is_relative_to(folder.path):
                place = {"theirs_in_ours": _prefix(root.path, folder.path)}
            else:
                continue
            found.append(Exclusions(globs_for(root.path, record.selection.exclude_globs), **place))
        return tuple(found)

    def _candidate(self, folder: Path | str, asked: Registration) -> Scope:
        if asked.kind not in self._kinds:
            raise BadInput(f"The kind must be one of {', '.join(self._kinds)}.")
        root = Root.at(folder)
        selection = _checked(root, asked.path_filters, asked.exclude_globs)
        consent = Consent(asked.kind, selection, Project(root))
        name = printable(asked.name or root.name)
        return Scope(new_id("cb"), name, root, self.limits, lambda: consent)

    def _others_at(self, root: Root, record: Record) -> list[Record]:
        """Call it under the write lock. Separate parts of one tree do not count."""
        return [
            other
            for its_root, other in self._all()
            if other.kind in self._kinds and other.codebase_id != record.codebase_id
            if its_root.path == root.path and its_root.is_available() and not other.deleting
            if other.selection.meets(record.selection)
        ]

    @contextmanager
    def _changing(self, codebase_id: str, action: Action) -> Iterator[tuple[Root, Record]]:
        """Reads under the write lock, so that a change made at the same time is never undone."""
        with self._store.write() as db:
            root, record = self._find(codebase_id)
            before = record.model_copy()
            yield root, record
            if record != before:
                values = (record.model_dump_json(), codebase_id)
                db.execute("UPDATE codebases SET record = ? WHERE id = ?", values)
                audit.append(db, [_event(action, record)])

    def _find(self, codebase_id: str) -> tuple[Root, Record]:
        rows = self._store.read("SELECT * FROM codebases WHERE id = ?", printable(codebase_id))
        for root, record in map(_parsed, rows):
            if record.kind in self._kinds:
                return root, record
        raise NotFound(
            f"There is no codebase {printable(codebase_id)}. `tracepin codebase list` shows them.",
            code="CODEBASE_NOT_FOUND",
        )

    def _all(self) -> list[tuple[Root, Record]]:
        return [_parsed(row) for row in self._store.read("SELECT * FROM codebases ORDER BY rowid")]


def require_fields(asked: Registration) -> None:
    """A preview needs none of them: it is how one finds out which path filters to give."""
    if missing := [_FLAGS[n] for n in KINDS[asked.kind].needs if not getattr(asked, n)]:
        raise BadInput(
            f"A codebase of kind {asked.kind} needs {' and '.join(missing)}.",
            code="CODEBASE_FIELD_MISSING",
        )


def _parsed(row: sqlite3.Row) -> tuple[Root, Record]:
    root = Root(Path(os.fsdecode(row["root"])), int(row["root_inode"]), row["root_born_ns"])
    return root, stored(Record, row["record"])


def _alive(record: Record) -> Record:
    if record.deleting:
        raise Conflict(
            f"{record.codebase_id} is being deleted. "
            f"If that was interrupted, run `tracepin codebase delete {record.codebase_id}` again.",
            code="CODEBASE_DELETING",
        )
    return record


def _exists(other: Record) -> Conflict:
    return Conflict(
        f"That folder is registered already, as '{other.name}' ({other.codebase_id}). "
        "Use that, or delete it first.",
        code="CODEBASE_EXISTS",
    )


def _shown(root: Root, record: Record) -> Codebase:
    consent, is_current = record.consent(root), False
    with suppress(BadInput):  # a broken project file must not stand in the way of revoking
        is_current = consent.grant_is_current
    return Codebase(
        **vars(record),
        root_available=root.is_available(),
        send_to_provider=record.grant is not None,
        provider_grant_scope_current=is_current,
        ungranted_languages=consent.ungranted_languages if record.grant else [],
    )


def _checked(root: Root, path_filters: Iterable[str], exclude_globs: Iterable[str]) -> Selection:
    filters = tuple(dict.fromkeys(map(relative, path_filters)))
    for path in filters:
        if is_sensitive(path):
            raise refusal(path, "sensitive")
        root.locate(path)
    return Selection(path_filters=filters, exclude_globs=globs_for(root.path, exclude_globs))


def _set_grant(record: Record, grant: Grant | None) -> None:
    record.grant_revision += grant != record.grant
    record.grant = grant


def _event(action: Action, record: Record) -> AuditEvent:
    event = AuditEvent(codebase_id=record.codebase_id, action=action)
    if action in ("registered", "selected", "moved"):
        event.revision, event.selection = record.selection_revision, record.selection
    else:
        event.revision, event.grant = record.grant_revision, record.grant
    return event


def _prefix(inner: Path, outer: Path) -> str:
    return "".join(f"{part}/" for part in inner.relative_to(outer).parts)
