"""What one model has before it, and the one door through which source text reaches it."""

import json
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from tracepin.analysis.investigation import Investigation
from tracepin.codebases import audit
from tracepin.codebases.access import SourceAccess, snippet_range
from tracepin.codebases.audit import Outcome, Recipient
from tracepin.domain.analysis import Analysis
from tracepin.domain.errors import Conflict
from tracepin.domain.limits import Limits
from tracepin.domain.source import CodeRef, LineRange, Location
from tracepin.index.lookups import Lookups
from tracepin.knowledge.library import Library
from tracepin.store.database import Store

Json = dict[str, Any]
# Source text by line number.
Lines = dict[int, str]


@dataclass
class Desk:
    access: SourceAccess
    store: Store
    limits: Limits
    # The model, and the provider that the audit names.
    model: str
    provider: str
    lookups: Lookups
    library: Library
    knowledge_source_ids: list[str]
    # None for an MCP host that has not opened a trace yet.
    opened: Investigation | None = None
    # The analyses that this one follows up, oldest first.
    earlier: list[Analysis] = field(default_factory=list)
    with_context_pack: bool = True

    def __post_init__(self) -> None:
        # The consent under which all that is on this desk was gathered.
        self.fingerprint = self.consent_now()
        # The model's claims that failed, while it still has its one chance to repair them.
        self.to_repair: list[str] = []
        self._delivered: dict[tuple[str, str, str], set[int]] = defaultdict(set)
        self._pointed_at: set[str] = set()
        self._outgoing: list[tuple[Location, int]] = []
        self._outgoing_document_bytes = 0

    @property
    def investigation(self) -> Investigation:
        if not self.opened:
            raise Conflict("No trace is open. Call analyze_trace or open_trace first.")
        return self.opened

    def consent_now(self) -> str:
        """It changes with the grant of any selected codebase or folder of documents."""
        granted = self.library.documents.granted(self.knowledge_source_ids)
        return " ".join([self.access.fingerprint, *sorted(granted)])

    def sendable(self, place: Location) -> Lines:
        """Read now, under this run's mode and the current grant. Empty if it may not be sent."""
        text = self.access.sendable_text(place)
        return {} if text is None else dict(enumerate(text.split("\n"), snippet_range(place).start))

    def deliver(self, place: Location, lines: Lines) -> str:
        """`lines` are some of `sendable(place)`. Returns them as the model sees them."""
        self._delivered[_version(place)].update(lines)
        if lines:
            going = place.model_copy(
                update={"line_range": LineRange(start=min(lines), end=max(lines))}
            )
            self._outgoing.append((going, sum(len(text.encode()) + 1 for text in lines.values())))
        return numbered(lines)

    def lines_of(self, place: Location) -> Lines:
        """As `sendable`, without the lines around it."""
        return {n: text for n, text in self.sendable(place).items() if place.line_range.covers(n)}

    def deliver_diff(self, diff: str, shown: Sequence[Location]) -> str | None:
        """The diff, if all the places that it shows may be sent."""
        texts = [self.lines_of(place) for place in shown]
        if not all(texts):
            return None
        for place, lines in zip(shown, texts, strict=True):
            self.deliver(place, lines)
        return diff

    def has(self, place: Location) -> bool:
        lines = place.line_range
        return self._delivered[_version(place)].issuperset(range(lines.start, lines.end + 1))

    def can_point_at(self, ref: CodeRef) -> bool:
        """True once for lines that it has: a model that asks yet again may have lost them."""
        if ref.id in self._pointed_at or not self.has(ref):
            return False
        self._pointed_at.add(ref.id)
        return True

    def told(self, data: Json) -> str:
        """As the model reads it. A document, a note or the trace may spell out a root, too."""
        return as_text(with_each_text(self.access.without_roots, data))

    def quote(self, passage: str) -> str:
        """Counts a document's text as on its way, and returns it."""
        self._outgoing_document_bytes += len(passage.encode())
        return passage

    def dispatch(self, host: str | None) -> None:
        """Call it just before what was delivered leaves: no text goes unless the audit has it."""
        places = [place for place, _ in self._outgoing]
        self.access.record_sending(places, Recipient(self.provider, host))

    def settle(self, outcome: Outcome | None) -> None:
        """Then call this with what became of it: None if it never left."""
        outgoing, document_bytes = self._outgoing, self._outgoing_document_bytes
        self._outgoing, self._outgoing_document_bytes = [], 0
        if self.opened:
            usage = self.opened.result.usage
            source_bytes = sum(size for _, size in outgoing) if outcome else 0
            usage.source_bytes_sent = (usage.source_bytes_sent or 0) + source_bytes
            if outcome and document_bytes:
                usage.document_bytes_sent = (usage.document_bytes_sent or 0) + document_bytes
        if outgoing:
            with self.store.write() as db:
                audit.settle(db, self.access.run_id, outcome)

    def occurs_in_trace(self, text: str) -> bool:
        """As a whole name: searching for pieces of names could spell out a line."""
        tables = ("slice", "thread", "stack_profile_frame")
        sql = " UNION ALL ".join(f"SELECT 1 FROM {table} WHERE name = $text" for table in tables)
        return bool(
            self.opened and self.opened.recording.rows(f"{sql} LIMIT 1", {"text": text}).rows
        )

    def describe(self, place: Location) -> str:
        """A place without its text."""
        lines = place.line_range
        end = f"-{lines.end}" if lines.end > lines.start else ""
        codebase = f"in {place.codebase_id}" if self.access.scopes[1:] else None
        today = place.today if isinstance(place, CodeRef) else None
        then = place.revision and f"(of an earlier revision{f'; {today}' if today else ''})"
        return " ".join(filter(None, [f"{place}{end}", place.symbol, codebase, then]))


def numbered(lines: Lines) -> str:
    return "\n".join(f"{number}|{text}" for number, text in sorted(lines.items()))


def as_text(data: Json) -> str:
    """JSON keeps a name or a line of source from passing for our own words."""
    return well_formed(json.dumps(filled(data), ensure_ascii=False, separators=(",", ":")))


def well_formed(text: str) -> str:
    """A stream may split a character's two halves, or send only one."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def with_each_text(change: Callable[[str], str], value: Any) -> Any:
    """A JSON value with each string in it changed."""
    if isinstance(value, dict):
        return {key: with_each_text(change, each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [with_each_text(change, each) for each in value]
    return change(value) if isinstance(value, str) else value


def filled(data: Json) -> Json:
    """Without the keys that say nothing, since each costs tokens in every later call."""
    return {key: value for key, value in data.items() if value not in (None, "", [], {})}


def _version(place: Location) -> tuple[str, str, str]:
    return place.codebase_id, place.file_path, place.content_hash
