"""What the panel shows of an analysis, and where it can go on from a finding or a node."""

from fastapi import APIRouter

from tracepin.app.probes import probe
from tracepin.app.uploads import upload_id
from tracepin.codebases.access import SourceAccess
from tracepin.codebases.selection import open_access
from tracepin.domain.analysis import Analysis
from tracepin.domain.breakdown import find
from tracepin.domain.errors import NotFound
from tracepin.domain.model import Model, new_id
from tracepin.domain.probe import Probe
from tracepin.domain.terminal import printable
from tracepin.linking.linker import Linker
from tracepin.server.asking import SourceChoice, mapping_for
from tracepin.server.cards import Cards, Place, cards_of, place_of
from tracepin.server.context import Server, TheServer
from tracepin.server.routes.analyses import AnalysisState, ended, get_analysis

router = APIRouter(prefix="/analyses/{analysis_id}", tags=["Analyses"])

_MAX_SITES = 5


class Shown(Cards):
    analysis: AnalysisState
    # Of a comparison, the uploads that would repeat it.
    baseline_trace_ids: list[str]
    candidate_trace_ids: list[str]


class NewProbe(SourceChoice):
    claim_id: str | None = None


class NodeLookUp(SourceChoice):
    node_id: str


class Located(Model):
    places: list[Place]
    reason: str


@router.get("/cards")
def get_cards(server: TheServer, analysis_id: str) -> Shown:
    """The analysis together with what the panel shows of it."""
    analysis = get_analysis(server, analysis_id)
    compared = analysis.comparison
    sides = (compared.baseline_files, compared.candidate_files) if compared else ([], [])
    baseline, candidate = ([upload_id(file.sha256) for file in side] for side in sides)
    return Shown(
        **vars(cards_of(analysis)),
        analysis=analysis,
        baseline_trace_ids=baseline,
        candidate_trace_ids=candidate,
    )


@router.post("/probe")
async def write_probe(server: TheServer, analysis_id: str, asked: NewProbe) -> Probe:
    """A diff that puts sections around a finding's statements, and the command that records it."""

    def work() -> Probe:
        analysis = ended(server, analysis_id)
        access = _opened(server, analysis, asked, new_id("probe"))
        mapping = mapping_for(server, upload_id(analysis.trace.sha256))
        return probe(server.app, analysis, access, asked.claim_id, mapping=mapping)

    return await server.query_queue.run(work)


@router.post("/locate")
async def locate_node(server: TheServer, analysis_id: str, asked: NodeLookUp) -> Located:
    """The code that a node of the breakdown is named after. It is a site, and never a cause."""

    def work() -> Located:
        analysis = get_analysis(server, analysis_id)
        node = find(analysis.breakdown, asked.node_id)
        if not node:
            raise NotFound(f"The breakdown has no node {printable(asked.node_id)}.")
        access = _opened(server, analysis, asked, new_id("locate"))
        linker = Linker(access.scopes)
        link = (linker.locate_frame if node.kind == "function" else linker.locate)(node.name)
        places = [place_of("site", access.issue(each)) for each in link.sites[:_MAX_SITES]]
        return Located(places=places, reason=" ".join([link.reason, *map(str, link.doubts)]))

    return await server.query_queue.run(work)


def _opened(server: Server, analysis: Analysis, asked: SourceChoice, run_id: str) -> SourceAccess:
    source = asked.source_on(server, upload_id(analysis.trace.sha256))
    return open_access(
        server.app.codebases,
        run_id=run_id,
        folders=source.folders,
        codebase_ids=source.codebase_ids,
        mode=source.code_aware_mode,
        revision=source.revision,
    )
