"""Comparisons of uploaded traces. The result is an analysis, and is read again as any other."""

from typing import Annotated

from fastapi import APIRouter
from pydantic import Field

from tracepin.app.comparisons import CompareOptions, CompareRequest, compare
from tracepin.server.asking import SourceChoice, mapping_for
from tracepin.server.context import TheServer
from tracepin.server.routes.analyses import AnalysisState, get_analysis

router = APIRouter(prefix="/comparisons", tags=["Analyses"])

TraceIds = Annotated[list[str], Field(min_length=1, max_length=500)]


class NewComparison(CompareOptions, SourceChoice):
    baseline_trace_ids: TraceIds
    candidate_trace_ids: TraceIds


@router.post("")
async def compare_builds(server: TheServer, asked: NewComparison) -> AnalysisState:
    """Replies with the result, which has a `comparison`. No model is used."""

    def work() -> AnalysisState:
        uploads = server.app.uploads
        sides = (asked.baseline_trace_ids, asked.candidate_trace_ids)
        baseline, candidate = ([uploads.path(each) for each in side] for side in sides)
        request = CompareRequest(
            **{name: getattr(asked, name) for name in CompareOptions.model_fields},
            baseline=baseline,
            candidate=candidate,
            names={uploads.path(each): uploads.get(each).name for side in sides for each in side},
            source=asked.source_on(server),
            mapping=mapping_for(server, *asked.candidate_trace_ids),
            baseline_mapping=next(
                filter(None, map(uploads.mapping, asked.baseline_trace_ids)), None
            ),
        )
        return get_analysis(server, compare(server.app, request).id)

    return await server.queue.run(work)
