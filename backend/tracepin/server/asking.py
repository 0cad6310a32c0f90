"""What a client may ask of a run, and the RunRequest that this becomes."""

from pathlib import Path
from typing import Annotated

from pydantic import Field, WithJsonSchema

from tracepin.app.request import RunRequest, SourceRequest
from tracepin.domain.analysis import Budget, Selection
from tracepin.domain.model import Nanos
from tracepin.domain.source import SourceMode
from tracepin.server.context import Body, Server
from tracepin.server.routes.demo import DEMO_SOURCE, demo_trace_id

# A follow-up takes each of these from the analysis before it, unless the request has the field.
_FOCUS = {"process", "selection", "part"}
# JavaScript's numbers are too small for them.
_Timestamp = Annotated[Nanos, WithJsonSchema({"anyOf": [{"type": "integer"}, {"type": "string"}]})]


class Part(Selection, Body):
    """Nanoseconds of trace time; and a section's name, or one thread and the slice on it."""

    start_ts: _Timestamp | None = None
    end_ts: _Timestamp | None = None


class SourceChoice(Body):
    code_aware_mode: SourceMode | None = None
    codebase_ids: list[str] = Field(default_factory=list)
    use_server_sources: bool | None = Field(
        None,
        description="Select the folders of `serve --source`. "
        "Default: yes, unless codebaseIds are given or the mode is `off`.",
    )
    revision: str | None = Field(
        None, description="The tag or commit that was built. Its lines come from git."
    )

    def source_on(self, server: Server, trace_id: str | None = None) -> SourceRequest:
        is_default = not self.codebase_ids and self.code_aware_mode != "off"
        use_sources = is_default if self.use_server_sources is None else self.use_server_sources
        folders = list(server.launch.sources) if use_sources else []
        if self.use_server_sources and trace_id == demo_trace_id():
            folders = folders or [DEMO_SOURCE]
        return SourceRequest(
            folders=folders,
            codebase_ids=self.codebase_ids,
            code_aware_mode=self.code_aware_mode,
            revision=self.revision,
        )


class Question(SourceChoice):
    question: str | None = Field(None, max_length=20_000)
    mode: Budget = "auto"
    model: str | None = Field(
        None,
        description="Null is the built-in analyst alone. Left out, it is the server's setting.",
    )
    knowledge_source_ids: list[str] = Field(default_factory=list)
    process: str | None = Field(None, description="A name or a pid. Null lets Tracepin choose.")
    part: str | None = Field(None, description="One of a file's several traces or dumps.")
    scenes: list[str] = Field(default_factory=list)
    selection: Part = Field(default_factory=Part, description="`{}` is the whole trace.")

    def request_on(self, server: Server, trace_id: str) -> RunRequest:
        app, given = server.app, self.model_fields_set
        # Fields that the two have in common carry over by name.
        return RunRequest.model_validate(
            {
                **self.model_dump(by_alias=False, exclude=_FOCUS - given),
                "trace": app.uploads.path(trace_id),
                "trace_name": app.uploads.get(trace_id).name,
                "source": self.source_on(server, trace_id),
                "model": self.model if "model" in given else app.settings.model,
                "mapping": mapping_for(server, trace_id),
            }
        )


def mapping_for(server: Server, *trace_ids: str) -> Path | None:
    """The R8 mapping that was uploaded for one of a build's traces; or else the server's."""
    uploaded = filter(None, map(server.app.uploads.mapping, trace_ids))
    return next(uploaded, server.launch.mapping)
