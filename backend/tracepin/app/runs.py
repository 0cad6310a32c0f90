"""One run, from a request to a stored result. The CLI, the server and MCP all come through here."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from tracepin.app.context import App
from tracepin.app.request import RunRequest
from tracepin.app.time_range import parse_range
from tracepin.app.traces import start_engine
from tracepin.domain.analysis import Analysis
from tracepin.domain.errors import Cancelled, Failed, TracepinError
from tracepin.domain.events import Emit, ignore
from tracepin.domain.model import new_id
from tracepin.engine.client import Engine
from tracepin.skills.cache import QueryCache

if TYPE_CHECKING:
    from tracepin.analysis.investigation import Analyst, Investigation
    from tracepin.codebases.access import SourceAccess


class Run:
    def __init__(
        self, app: App, request: RunRequest, emit: Emit = ignore, *, with_model: bool = False
    ) -> None:
        self.id = new_id("an")
        self.request = request
        self._app = app
        self._emit = emit
        self._with_model = with_model
        self._cancelled = threading.Event()
        self._engine: Engine | None = None
        self._access: SourceAccess | None = None

    def select_source(self) -> "SourceAccess":
        """Raises for a selection or a mode that is refused. It needs no trace."""
        from tracepin.codebases.selection import open_access

        source = self.request.source
        self._access = self._access or open_access(
            self._app.codebases,
            run_id=self.id,
            folders=source.folders,
            codebase_ids=source.codebase_ids,
            mode=source.code_aware_mode,
            send_to_provider=source.send_to_provider,
            with_model=self._with_model,
        )
        return self._access

    def execute(self, *, store: bool = True) -> Analysis:
        """Raises if the trace cannot be looked at. After that, a failure still gives a result."""
        with self.open() as investigation:
            try:
                for analyst in self._analysts():
                    analyst(investigation)
            except (Cancelled, KeyboardInterrupt):
                investigation.result.status = "cancelled"
                investigation.fail_check("cancelled", "The run was cancelled before it finished.")
            except TracepinError as error:
                investigation.result.status = "partial" if investigation.result.claims else "failed"
                investigation.fail_check(error.code.lower(), error.message)
            return self.store(investigation) if store else investigation.conclude()

    def cancel(self) -> None:
        """Safe from any thread."""
        self._cancelled.set()
        if self._engine:
            self._engine.close()

    @contextmanager
    def open(self) -> Iterator["Investigation"]:
        """The trace loaded and its app chosen, for a caller that is the analyst itself."""
        request = self.request
        self._engine, cache = start_engine(
            self._app.settings, request.trace, use_cache=request.use_cache, emit=self._emit
        )
        with self._engine:
            if self._cancelled.is_set():
                self._engine.close()
            yield self._begin(self._engine, cache)
            cache.save()

    def store(self, investigation: "Investigation") -> Analysis:
        """A result that cannot be stored is still returned, and says so."""
        result = investigation.conclude()
        try:
            self._app.analyses.save(result, self.request.trace)
        except Failed as error:
            investigation.fail_check("not_stored", f"This result was not stored. {error.message}")
        return result

    def _analysts(self) -> Sequence["Analyst"]:
        from tracepin.analysis.built_in import investigate

        return [investigate]

    def _begin(self, engine: Engine, cache: QueryCache) -> "Investigation":
        # Imported here, so that it happens while the trace loads.
        from tracepin.analysis.investigation import Investigation
        from tracepin.analysis.scenes import asked_for
        from tracepin.analysis.survey import survey
        from tracepin.app.project_file import project_file_of
        from tracepin.linking.linker import Linker
        from tracepin.skills.catalog import Catalog
        from tracepin.skills.parameters import values_for
        from tracepin.skills.recording import Recording

        request, access = self.request, self.select_source()
        asked = asked_for(request.scenes, request.question)
        project = project_file_of(access.scopes)
        needs_linker = access.scopes or request.mapping
        linker = Linker(access.scopes, mapping=request.mapping) if needs_linker else None
        recording = Recording(engine, Catalog(request.skill_folders), cache)
        recording.thresholds = project.thresholds or request.thresholds
        for skill_id, values in recording.thresholds.items():
            values_for(recording.catalog.get(skill_id), values)

        selection = request.selection.model_copy()
        if request.time_range:
            selection.start_ts, selection.end_ts = parse_range(
                request.time_range, lambda: int(recording.look_up("trace_info")[0][0]["start_ts"])
            )
        process = request.process or project.process
        app_ids = linker.app_ids if linker else request.app_ids.copy
        trace = survey(recording, process, app_ids, selection)
        trace.name = request.trace_name or trace.name
        result = Analysis(
            id=self.id,
            trace=trace,
            question=request.question,
            mode=request.mode,
            selection=selection,
        )
        investigation = Investigation(
            result, recording, access, linker, self._emit, self._cancelled, asked
        )
        if mismatch := investigation.source_mismatch:
            investigation.fail_check("source_mismatch", mismatch)
        return investigation
