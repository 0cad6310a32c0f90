"""One run, from a request to a stored result. The CLI, the server and MCP all come through here."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from tracepin.app.context import App
from tracepin.app.follow_up import turns_before, with_focus_of
from tracepin.app.request import RunRequest
from tracepin.app.time_range import parse_range
from tracepin.app.traces import start_engine
from tracepin.domain.analysis import Analysis
from tracepin.domain.errors import Cancelled, Conflict, Failed, TracepinError
from tracepin.domain.events import Emit, ignore
from tracepin.domain.model import new_id, now
from tracepin.engine.client import Engine
from tracepin.skills.cache import QueryCache

if TYPE_CHECKING:
    from tracepin.agent.desk import Desk
    from tracepin.agent.providers.provider import Provider
    from tracepin.analysis.investigation import Investigation
    from tracepin.codebases.access import SourceAccess


class Run:
    def __init__(
        self, app: App, request: RunRequest, emit: Emit = ignore, *, with_model: bool = False
    ) -> None:
        self.id = new_id("an")
        self.created_at = now()
        self._earlier = turns_before(app, request)
        self.request = with_focus_of(self._earlier[-1], request) if self._earlier else request
        # Set once the trace is open. A listener may read it from within `emit`.
        self.investigation: Investigation | None = None
        self._app = app
        self._emit = emit
        self._with_model = with_model or bool(request.model)
        self._cancelled = threading.Event()
        self._engine: Engine | None = None
        self._access: SourceAccess | None = None

    def select_source(self) -> "SourceAccess":
        """Raises for a selection or a mode that is refused. It needs no trace."""
        from tracepin.codebases.selection import open_access

        source = self.request.source
        self._app.library.documents.require_indexed(self.request.knowledge_source_ids)
        self._access = self._access or open_access(
            self._app.codebases,
            run_id=self.id,
            folders=source.folders,
            codebase_ids=source.codebase_ids,
            mode=source.code_aware_mode,
            send_to_provider=source.send_to_provider,
            with_model=self._with_model,
            revision=source.revision,
        )
        return self._access

    def execute(self, *, store: bool = True) -> Analysis:
        """Raises if the trace cannot be looked at. After that, a failure still gives a result."""
        provider = self._provider()
        with self.open() as investigation:
            from tracepin.analysis.built_in import investigate

            try:
                investigate(investigation)
                if provider:
                    from tracepin.agent.loop import consult

                    consult(self.desk(provider.name, investigation), provider)
            except (Cancelled, KeyboardInterrupt):
                investigation.result.status = "cancelled"
                investigation.fail_check("cancelled", "The run was cancelled before it finished.")
            except TracepinError as error:
                has_findings = investigation.result.claims or investigation.skills_run
                investigation.result.status = "partial" if has_findings else "failed"
                investigation.fail_check(error.code.lower(), error.message)
            return self.store(investigation) if store else investigation.conclude()

    def preview(self) -> dict[str, Any]:
        """The body of the first request to the model. Nothing is sent, and nothing is stored."""
        from tracepin.agent.loop import begin
        from tracepin.agent.providers import provider_for
        from tracepin.analysis.built_in import investigate

        provider = provider_for(self.request.model or "")
        with self.open() as investigation:
            investigate(investigation)
            begin(self.desk(provider.name, investigation), provider)
        return provider.body

    def desk(self, provider: str, investigation: "Investigation | None" = None) -> "Desk":
        """What a model, ours or an MCP host's, may use of this run."""
        from tracepin.agent.desk import Desk
        from tracepin.index.lookups import Lookups

        return Desk(
            self.select_source(),
            self._app.store,
            self._app.settings,
            model=self.request.model or provider,
            provider=provider,
            lookups=Lookups(self._app.indexes, self.select_source()),
            library=self._app.library,
            knowledge_source_ids=self.request.knowledge_source_ids,
            opened=investigation,
            earlier=self._earlier,
            with_context_pack=self.request.with_context_pack,
        )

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
            self._app.settings,
            request.trace,
            part=request.part,
            use_cache=request.use_cache,
            emit=self._emit,
        )
        with self._engine:
            if self._cancelled.is_set():
                self._engine.close()
            self.investigation = self._begin(self._engine, cache)
            yield self.investigation
            cache.save()

    def store(self, investigation: "Investigation") -> Analysis:
        """A result that cannot be stored is still returned, and says so."""
        result = investigation.conclude()
        try:
            result.knowledge = self._app.library.recall(result, self.request.knowledge_source_ids)
        except TracepinError as error:
            investigation.fail_check("knowledge_unavailable", error.message)
        try:
            self._app.analyses.save(result, self.request.trace)
        except Failed as error:
            investigation.fail_check("not_stored", f"This result was not stored. {error.message}")
        return result

    def _provider(self) -> "Provider | None":
        """Raises before the trace loads, if the model or what it would be sent is refused."""
        if not self.request.model:
            return None
        from tracepin.agent.providers import provider_for

        self.select_source()
        provider = provider_for(self.request.model)
        provider.require()
        return provider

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
        if self._earlier and self._earlier[-1].trace.sha256 != engine.trace.sha256:
            raise Conflict(
                f"This is not the trace that {request.parent_id} was about. Start a new analysis.",
                code="TRACE_CHANGED",
            )
        asked = asked_for(request.scenes, request.question)
        # "How do I fix that?" is about whatever the last question was.
        for turn in reversed(self._earlier):
            asked = asked or asked_for([], turn.question)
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
            created_at=self.created_at,
            trace=trace,
            question=request.question,
            parent_id=request.parent_id,
            mode=request.mode,
            selection=selection,
        )
        investigation = Investigation(
            result, recording, access, linker, self._emit, self._cancelled, asked
        )
        if mismatch := investigation.source_mismatch:
            investigation.fail_check("source_mismatch", mismatch)
        for warning in access.warnings:
            investigation.fail_check("exclusion_matches_nothing", warning)
        return investigation
