"""One run's view of source: it issues the CodeRefs, and decides whose text is delivered."""

import hashlib
import threading
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from itertools import islice

from pydantic import Field

from tracepin.codebases.audit import Action, AuditEvent, Recipient
from tracepin.codebases.history import History, PastScope, history_of, named
from tracepin.codebases.paths import relative
from tracepin.codebases.registry import Registry
from tracepin.codebases.scope import Scope, SourceFile
from tracepin.codebases.search import Hit, Search, SearchResult, symbols_at
from tracepin.domain.checkout import Checkout
from tracepin.domain.errors import BadInput, Conflict, Failed, Forbidden, NotFound
from tracepin.domain.model import Model, is_none
from tracepin.domain.source import CodeRef, LineRange, Location, SourceMode, SourceUseDecision

_CONTEXT_LINES = 2
# Minified code has lines of megabytes.
_MAX_LINE_CHARS = 1000


class ReferenceLimit(Conflict):
    code = "SOURCE_REFERENCE_LIMIT"


class Excerpt(Model):
    reference_id: str
    codebase_id: str
    file_path: str
    line_range: LineRange
    symbol: str | None = None
    total_lines: int
    # Fewer lines than were asked for, because of the limit on one read.
    truncated: bool
    text: str | None = Field(None, exclude_if=is_none)


class SourceAccess:
    """Safe to share between threads. No answer is kept: each asks for the current consent."""

    def __init__(
        self, registry: Registry, run_id: str, mode: SourceMode, scopes: Sequence[Scope]
    ) -> None:
        self.mode = mode
        self.scopes = list(scopes)
        # The codebases as they were at the revision that the user named, by id.
        self.named: dict[str, PastScope] = {}
        self.checkouts: list[Checkout] = []
        # Sentences about the selection, for the user.
        self.warnings: list[str] = []
        self._registry = registry
        self._limits = registry.limits
        self.run_id = run_id
        self._lock = threading.RLock()
        self._issued: dict[str, CodeRef] = {}
        self._ids: dict[tuple[object, ...], str] = {}
        self._histories: dict[str, History | None] = {}
        self._unrecorded: list[AuditEvent] = []
        self._refusal_code: str | None = None

    def scope(self, codebase_id: str | None = None) -> Scope:
        """The id may be left out when only one codebase is selected."""
        fitting = [each for each in self.scopes if codebase_id in (None, each.codebase_id)]
        if len(fitting) != 1:
            selected = ", ".join(each.codebase_id for each in self.scopes) or "none"
            raise Forbidden(
                f"Name one of the codebases selected for this run: {selected}.",
                code="CODEBASE_NOT_SELECTED",
            )
        return fitting[0]

    def history(self, codebase_id: str) -> History | None:
        with self._lock:
            if codebase_id not in self._histories:
                self._histories[codebase_id] = history_of(self.scope(codebase_id))
            return self._histories[codebase_id]

    def name_revision(self, revision: str) -> None:
        histories = filter(None, (self.history(scope.codebase_id) for scope in self.scopes))
        self.named = named(list(histories), revision)
        for codebase_id, past in self.named.items():
            past.use = self.scope(codebase_id).use

    def scope_at(self, codebase_id: str, revision: str | None) -> Scope:
        if revision is None:
            return self.scope(codebase_id)
        history = self.history(codebase_id)
        return named([history] if history else [], revision)[codebase_id]

    def in_work_tree(self, ref: CodeRef) -> CodeRef:
        """Today's line for that of an earlier revision, whose own text never goes to a model."""
        if ref.today is None:
            return ref
        source = self.scope(ref.codebase_id).load(ref.file_path)
        lines = LineRange.at(min(ref.today.line, len(source.lines)))
        return self._issue(source, source.location(lines, *symbols_at([(source, lines.start)])))

    def issue(self, location: Location) -> CodeRef:
        """Raises `ReferenceLimit` at the cap, and another `BadInput` outside the selection."""
        scope = self.scope_at(location.codebase_id, location.revision)
        return self._issue(scope.load(location.file_path), location)

    @property
    def references(self) -> list[CodeRef]:
        with self._lock:
            return [self._as_allowed_now(ref) for ref in self._issued.values()]

    def get(self, ref_id: str) -> CodeRef | None:
        ref = self._issued.get(ref_id)
        return self._as_allowed_now(ref) if ref else None

    def problem_with(self, ref_id: str) -> str | None:
        """A sentence that says why a reference cannot be relied on, if it cannot."""
        ref = self._issued.get(ref_id)
        if ref is None:
            return f"{ref_id} was not issued in this run."
        try:
            content = self.scope_at(ref.codebase_id, ref.revision).raw(ref.file_path)
        except BadInput as error:
            return f"{ref_id} is outside the current selection. {error.message}"
        if hashlib.sha256(content).hexdigest() != ref.content_hash:
            return f"{ref.file_path} has changed since {ref_id} was issued."
        return None

    def delivers_text(self, location: Location) -> bool:
        # A grant was given for today's text. History keeps what was taken out of it on purpose.
        if location.revision and self.mode != "local":
            return False
        with suppress(BadInput):
            return self._is_open(self.scope(location.codebase_id), relative(location.file_path))
        return False

    def sendable_text(self, ref: Location) -> str | None:
        """The only road by which source goes to a model. Stored text is never trusted.

        It gives the lines of `snippet_range`, or None if they may not be sent or have changed.
        """
        if self.mode != "provider_send":
            return None
        with suppress(BadInput):
            scope = self.scope(ref.codebase_id)
            source = scope.load(ref.file_path)
            if source.content_hash == ref.content_hash and self.delivers_text(ref):
                return self.without_roots(_text_of(source, snippet_range(ref)))
        return None

    def without_roots(self, text: str) -> str:
        for scope in self.scopes:
            text = scope.without_root(text)
        return text

    def search(
        self,
        text: str,
        *,
        codebase_id: str | None = None,
        path_prefix: str | None = None,
        occurs_in_trace: Callable[[str], bool] = lambda text: False,
    ) -> SearchResult:
        """Fixed text, case-sensitive, in one codebase or in all that are selected."""
        scopes = self.scopes if self.scopes and not codebase_id else [self.scope(codebase_id)]
        search = Search(text, self._is_open, self.mode != "local" and occurs_in_trace(text))
        if self.mode != "local" and not search.is_harmless:
            self._check_free_text(scopes, search)
        # Said whether or not such a file matches, since that alone would tell of its text.
        if self.mode != "local" and any(scope.has_oversized_file for scope in scopes):
            search.reasons.add("file_too_large")
        prefix = f"{relative(path_prefix)}/" if path_prefix else ""
        if prefix and not any(scope.has_files_under(prefix) for scope in scopes):
            raise NotFound(
                f"No selected file is under `{prefix}`. Leave the prefix out, or give a folder's "
                "path from the codebase's root.",
                code="SOURCE_PREFIX_NOT_FOUND",
            )
        matches = search.matches(scopes, prefix)
        places = list(islice(matches, self._limits.max_search_hits))
        if next(matches, None):
            search.reasons.add("hit_limit")
        hits = []
        for (source, line), symbol in zip(places, symbols_at(places), strict=True):
            try:
                ref = self._issue(source, source.location(LineRange.at(line), symbol))
            except ReferenceLimit:
                search.reasons.add("reference_limit")
                continue
            shown = None if ref.snippet is None else search.shown(source.lines[line - 1])
            place = ref.model_dump(include={"codebase_id", "file_path", "symbol"})
            hits.append(Hit(**place, reference_id=ref.id, line=line, text=shown))
        scopes[0].use.incomplete_reasons.update(search.reasons)
        self._record()
        return search.result(hits)

    def read(
        self,
        file_path: str,
        start_line: int = 1,
        end_line: int | None = None,
        *,
        codebase_id: str | None = None,
    ) -> Excerpt:
        """Where text is not delivered, the excerpt is a reference alone."""
        source = self.scope(codebase_id).load(file_path)
        total = len(source.lines)
        wanted_end = total if end_line is None else min(end_line, total)
        if not 1 <= start_line <= wanted_end:
            raise NotFound(
                f"{source.file_path} has lines 1 to {total}. Ask for a range within them.",
                code="SOURCE_RANGE_NOT_FOUND",
            )
        end = min(wanted_end, start_line + self._limits.max_read_lines - 1)
        lines = LineRange(start=start_line, end=end)
        ref = self._issue(source, source.location(lines, *symbols_at([(source, start_line)])))
        self._record()
        return Excerpt(
            **ref.model_dump(include={"codebase_id", "file_path", "line_range", "symbol"}),
            reference_id=ref.id,
            total_lines=total,
            truncated=end < wanted_end,
            text=None if ref.snippet is None else _text_of(source, lines),
        )

    def record_read(self, places: Iterable[Location]) -> None:
        """For text that is given out without a reference, as in a diff."""
        for place in places:
            self._note("read", place, place.line_range)
        self._record()

    def record_sending(self, refs: Iterable[Location], to: Recipient) -> None:
        """Call it before the request leaves, with the references whose text is in it."""
        for ref in refs:
            self._note("sending", ref, ref.line_range, to)
        self._record()

    def decision(self) -> SourceUseDecision:
        """What has happened so far. It also brings the audit up to date."""
        if not self.scopes:
            return SourceUseDecision()
        # A full disk must not cost the answer. Text is sent only once the audit is written.
        with suppress(Failed):
            self._record()
        with self._lock:
            issued = list(self._issued.values())
        reasons = sorted({r for scope in self.scopes for r in set(scope.use.incomplete_reasons)})
        queried = [scope.codebase_id for scope in self.scopes if scope.use.was_queried]
        searched = [scope.use.was_searched for scope in self.scopes]
        withheld = "metadata_only" if self.mode == "metadata_only" else "outside_grant"
        # The first row that holds: status, reason code.
        outcomes = [
            (any(ref.snippet is not None for ref in issued), "text_available", None),
            (issued, "located", withheld),
            (reasons, "search_incomplete", next(iter(reasons), None)),
            (all(searched), "not_found_complete", None),
            (any(searched), "search_incomplete", "codebase_not_searched"),
            (queried, "attempted", self._refusal_code),
            (True, "not_called", None),
        ]
        status, reason_code = next(row[1:] for row in outcomes if row[0])
        if any(searched) and not all(searched):
            reasons.append("codebase_not_searched")
        return SourceUseDecision(
            code_aware_mode=self.mode,
            status=status,
            reason_code=reason_code,
            selected_codebase_ids=[scope.codebase_id for scope in self.scopes],
            queried_codebase_ids=queried,
            used_codebase_ids=list(dict.fromkeys(ref.codebase_id for ref in issued)),
            coverage_complete=not reasons,
            incomplete_reasons=reasons,
            gaps=sorted((gap for scope in self.scopes for gap in set(scope.use.gaps)), key=str),
            checkouts=self.checkouts,
            authorization_fingerprint=self.fingerprint,
        )

    @property
    def fingerprint(self) -> str:
        """Of the mode and of every selection and grant, as they are now."""
        states = []
        for scope in self.scopes:
            try:
                states.append((scope.codebase_id, scope.consent().state))
            except BadInput as error:
                states.append((scope.codebase_id, error.code))
        return hashlib.sha256(repr((self.mode, sorted(states))).encode()).hexdigest()[:32]

    def _is_open(self, scope: Scope, file_path: str) -> bool:
        if self.mode == "local":
            return not scope.consent().why_out(file_path)
        return self.mode == "provider_send" and scope.consent().may_send(file_path)

    def _check_free_text(self, scopes: Sequence[Scope], search: Search) -> None:
        consents = [scope.consent() for scope in scopes]
        if self.mode != "provider_send" or not any(each.grant for each in consents):
            self._refusal_code = "query_needs_grant"
            for scope in scopes:
                scope.use.was_queried = True
            raise Forbidden(
                "Without a grant for source text, search for one whole identifier, such as "
                "`loadConfig`, or for text that occurs in the trace.",
                code="SOURCE_QUERY_NEEDS_GRANT",
            )
        if not all(each.grant_is_current for each in consents):
            search.reasons.add("outside_grant")

    def _issue(self, source: SourceFile, location: Location) -> CodeRef:
        lines, is_same_file = location.line_range, source.content_hash == location.content_hash
        if is_same_file and lines.end > len(source.lines):
            raise NotFound(f"{source.file_path} ends at line {len(source.lines)}.")
        fields = {name: getattr(location, name) for name in Location.model_fields}
        key = (source.codebase_id, source.file_path, lines, location.content_hash, source.revision)
        with self._lock:
            if key not in self._ids and len(self._ids) >= self._limits.max_code_refs:
                self.scope(source.codebase_id).use.incomplete_reasons.add("reference_limit")
                raise ReferenceLimit(
                    f"This run has issued its {len(self._ids)} source references. "
                    "Use those, or raise TRACEPIN_MAX_CODE_REFS."
                )
            ref_id = self._ids.setdefault(key, f"r{len(self._ids) + 1}")
            known = self._issued.get(ref_id)
            ref = known or CodeRef(**fields | {"file_path": source.file_path}, id=ref_id)
            scope = self.scope_at(source.codebase_id, source.revision)
            if not known and is_same_file and isinstance(scope, PastScope):
                ref = ref.model_copy(update={"today": scope.today(source.file_path, lines.start)})
            if ref.snippet is None and is_same_file and self.delivers_text(ref):
                shown = snippet_range(ref)
                text = {"snippet": _text_of(source, shown), "snippet_start_line": shown.start}
                ref = ref.model_copy(update=text)
                self._note("read", ref, shown)
            elif not known:
                self._note("located", ref, lines)
            self._issued[ref_id] = ref
        return self._as_allowed_now(ref) if known else ref

    def _as_allowed_now(self, ref: CodeRef) -> CodeRef:
        if ref.snippet is None or self.delivers_text(ref):
            return ref
        return ref.model_copy(update={"snippet": None, "snippet_start_line": None})

    def _note(
        self, action: Action, at: Location, lines: LineRange, to: Recipient | None = None
    ) -> None:
        event = AuditEvent(
            codebase_id=at.codebase_id,
            action=action,
            run_id=self.run_id,
            code_aware_mode=self.mode,
            file_path=at.file_path,
            line_range=lines,
            **(vars(to) if to else {}),
        )
        with self._lock:
            self._unrecorded.append(event)

    def _record(self) -> None:
        """In batches, since each transaction waits for the disk."""
        with self._lock:
            self._registry.record(self._unrecorded)
            self._unrecorded = []


def snippet_range(location: Location) -> LineRange:
    """The lines that are shown for a location. The file may end before they do."""
    lines = location.line_range
    return LineRange(start=max(lines.start - _CONTEXT_LINES, 1), end=lines.end + _CONTEXT_LINES)


def _text_of(source: SourceFile, lines: LineRange) -> str:
    return "\n".join(
        line[:_MAX_LINE_CHARS] + "…" * (len(line) > _MAX_LINE_CHARS)
        for line in source.lines[lines.start - 1 : lines.end]
    )
