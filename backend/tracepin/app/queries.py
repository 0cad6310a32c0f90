"""SQL from outside, on uploaded traces. The trace last asked about stays loaded for a while."""

import threading
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from tracepin.app.settings import Settings
from tracepin.app.traces import surveyed
from tracepin.domain.evidence import Evidence
from tracepin.skills.recording import Recording

_KEPT_FOR_S = 120


@dataclass(eq=False)
class _Loaded:
    key: tuple[Path, str | None]
    recording: Recording
    closing: ExitStack


class Queries:
    """A query has an engine to itself, so a heavy one holds up no other."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._lock = threading.Lock()
        self._idle: _Loaded | None = None
        self._expiry: threading.Timer | None = None
        self._busy: list[_Loaded] = []

    def ask(self, trace: Path, process: str | None, sql: str) -> Evidence:
        loaded = self._swap_idle(None)
        if not loaded or loaded.key != (trace, process):
            _close(loaded)
            closing = ExitStack()
            recording = closing.enter_context(surveyed(self._settings, trace, process=process))
            loaded = _Loaded((trace, process), recording, closing)
        self._busy.append(loaded)
        try:
            # A recording keeps every answer as evidence, so each query gets a new one.
            fresh = Recording(loaded.recording.engine, loaded.recording.catalog)
            fresh.focus = loaded.recording.focus
            return fresh.query(sql)
        finally:
            self._busy.remove(loaded)
            _close(self._swap_idle(loaded))

    def unload(self) -> None:
        _close(self._swap_idle(None))

    def close(self) -> None:
        """Queries under way raise Cancelled."""
        for loaded in list(self._busy):
            loaded.recording.engine.close()
        self.unload()

    def _swap_idle(self, loaded: _Loaded | None) -> _Loaded | None:
        with self._lock:
            previous, self._idle = self._idle, loaded
            if self._expiry:
                self._expiry.cancel()
            if loaded:
                self._expiry = threading.Timer(_KEPT_FOR_S, self.unload)
                self._expiry.daemon = True
                self._expiry.start()
            return previous


def _close(loaded: _Loaded | None) -> None:
    if loaded:
        loaded.closing.close()
