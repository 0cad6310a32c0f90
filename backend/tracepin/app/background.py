"""Runs that go on after their request was answered, and log their events for whoever listens."""

import logging
import time
from concurrent.futures import Future
from contextlib import suppress

from tracepin.app.context import App
from tracepin.app.queue import Queue
from tracepin.app.request import RunRequest
from tracepin.app.runs import Run
from tracepin.app.uploads import Upload
from tracepin.domain.analysis import Analysis, Check, TraceInfo
from tracepin.domain.errors import Cancelled, Conflict, Failed, TracepinError
from tracepin.domain.events import Event, progress

# Each event is a transaction, so pieces of text and of loading are gathered for this long.
_GATHER_S = 0.15
_CANCELLED = Check(code="cancelled", message="The run was cancelled before it finished.")
_BUG = Check(
    code="internal_error",
    message="Tracepin failed in a way that it should not. The server's log has the details.",
)
_WITHHELD = "Withheld: written under a consent that has changed since."


class BackgroundRun:
    def __init__(self, app: App, request: RunRequest) -> None:
        self.run = Run(app, request, self._on_event)
        self.access = self.run.select_source()
        # Goes up with each stored event, so that listeners need not ask the database.
        self.version = 0
        self.future: Future[None] | None = None
        self._log = app.run_log
        self._fingerprint = self.access.fingerprint
        self._announced: set[str] = set()
        self._text = ""
        self._stored_at = 0.0

    def work(self) -> None:
        try:
            self._store(progress("Opening the trace"))
            result = self.run.execute()
            self._flush_text()
            self._log.end(result)
        except Cancelled:
            self.abandon_as_cancelled()
        except TracepinError as error:
            self._log.abandon(self.run.id, "failed", _check_of(error))
        except Exception:
            logging.getLogger(__name__).exception("Run %s failed", self.run.id)
            self._log.abandon(self.run.id, "failed", _BUG)

    def abandon_as_cancelled(self) -> None:
        self._log.abandon(self.run.id, "cancelled", _CANCELLED)

    def _on_event(self, event: Event) -> None:
        is_due = time.monotonic() - self._stored_at > _GATHER_S
        if event.type == "text":
            self._text += event.data["text"]
            if is_due:
                self._flush_text()
        elif is_due or event.data.get("fraction") is None:
            self._flush_text()
            self._store(event)

    def _flush_text(self) -> None:
        text, self._text = self._text, ""
        if text:
            self._store(Event(type="text", data={"text": text}))

    def _store(self, event: Event) -> None:
        so_far = None
        if event.type == "claim":
            self._announced.add(event.data["claim"]["id"])
            so_far = self._so_far()
        fallback = _without_prose(event) if self.access.mode == "provider_send" else None
        self._log.append(self.run.id, event, fallback, so_far)
        # Asked after the write, so that no change of consent can fall between the two.
        if fallback and self.access.fingerprint != self._fingerprint:
            self._log.withhold_prose(self.run.id)
        self._stored_at = time.monotonic()
        self.version += 1

    def _so_far(self) -> Analysis:
        investigation = self.run.investigation
        assert investigation
        claims = [each for each in investigation.result.claims if each.id in self._announced]
        cited = {each for claim in claims for each in claim.evidence_ids}
        return investigation.result.model_copy(
            update={
                "claims": sorted(claims, key=investigation.order),
                "evidence": [e for e in investigation.recording.evidence if e.id in cited],
                "source_references": self.access.references,
                "source_use_decision": self.access.decision(),
            }
        )


class BackgroundRuns:
    def __init__(self, app: App, queue: Queue, owner: str) -> None:
        self._app = app
        self._queue = queue
        self._owner = owner
        self._live: dict[str, BackgroundRun] = {}
        # Runs whose end the data folder would not take, and why.
        self._unended: dict[str, Failed] = {}

    def start(self, request: RunRequest, trace: Upload) -> str:
        """Raises at once for a selection that is refused, and when the queue is full."""
        live = BackgroundRun(self._app, request)
        so_far = Analysis(
            id=live.run.id,
            created_at=live.run.created_at,
            trace=TraceInfo(name=trace.name, sha256=trace.sha256, format=trace.format),
            question=request.question,
            parent_id=request.parent_id,
            mode=request.mode,
            selection=request.selection,
            source_use_decision=live.access.decision(),
        )

        def begin() -> None:
            codebase_ids = request.source.codebase_ids
            self._app.run_log.begin(so_far, self._owner, codebase_ids)
            self._live[so_far.id] = live

        def forget(future: Future[None]) -> None:
            try:
                if future.cancelled():
                    live.abandon_as_cancelled()
                else:
                    future.result()
            except Failed as error:
                self._unended[so_far.id] = error
            finally:
                del self._live[so_far.id]

        live.future = self._queue.submit(live.work, begin)
        live.future.add_done_callback(forget)
        return so_far.id

    def version(self, run_id: str) -> int | None:
        """Changes with each of the run's events. None unless this process has it under way."""
        live = self._live.get(run_id)
        return live.version if live else None

    def recover(self, asked_id: str | None = None) -> None:
        """Ends the runs that nobody works on. Raises if the one asked about cannot be ended yet."""
        try:
            self._app.run_log.recover()
            for run_id, cause in list(self._unended.items()):
                self._app.run_log.abandon(run_id, "failed", _check_of(cause))
                self._unended.pop(run_id, None)
        except Failed:
            if asked_id in self._unended:
                raise

    def cancel(self, run_id: str) -> None:
        """Does nothing to a run that has ended. One under way is given a moment to stop."""
        live = self._live.get(run_id)
        if live and live.future and not live.future.cancel():
            live.run.cancel()
            with suppress(TimeoutError):
                live.future.exception(timeout=2)
        elif not live:
            self.recover(run_id)
            if (logged := self._app.run_log.get(run_id)) and logged.so_far:
                raise Conflict("Another server on this data folder is running it. Cancel it there.")

    def close(self) -> None:
        # The newest first, so that none that waits takes the place of one just cancelled.
        for run_id in reversed(list(self._live)):
            self.cancel(run_id)


def _check_of(error: TracepinError) -> Check:
    return Check(code=error.code.lower(), message=error.message)


def _without_prose(event: Event) -> Event | None:
    """None for an event in which a model has no words."""
    if event.type == "text":
        return Event(type="text", data={"text": ""})
    if event.type == "claim" and event.data["claim"]["author"] == "model":
        claim = {**event.data["claim"], "text": _WITHHELD, "suggestion": ""}
        return Event(type="claim", data={**event.data, "claim": claim})
    return None
