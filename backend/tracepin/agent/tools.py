"""The table of tools, which serves both our own loop and MCP.

To add a tool, write one typed function and give it a row in `TOOLS`:

    def count_lines(desk: Desk, file_path: str, codebase_id: str | None = None) -> Json:
        '''The docstring is what the model reads. Keep it short: every request holds it.'''

    Tool(count_lines, "Counting lines", is_offered=has_source)

- The parameters after `desk` become the schema, in camelCase. Describe one with
  `Annotated[str, Field(description=...)]`. Use no `dict`: some providers refuse open objects.
  A strict model passes 0 for a number that it means to leave out.
- Return a dict of plain JSON values. Raise a `TracepinError` for what the model can correct.
- `is_offered` goes by what the user selected, never by the question, and must not need a trace.
  A tool that is not offered cannot be called.
- `desk.investigation` is the run; `desk.access`, `desk.store` and `desk.limits` are the rest.
- Source text goes out only as `desk.deliver(ref, desk.sendable(ref))`, never as a stored snippet.

What the first request holds is a row of `briefing.SECTIONS`. A tool that only an MCP host gets is
a row of `mcp.host.HOST_TOOLS`.
"""

from tracepin.agent import (
    breakdown_tools,
    claim_tools,
    index_tools,
    knowledge_tools,
    schema,
    source_tools,
    trace_tools,
)
from tracepin.agent.desk import Desk
from tracepin.agent.tool import Tool


def has_source(desk: Desk) -> bool:
    return bool(desk.access.scopes)


TOOLS: list[Tool[Desk]] = [
    Tool(breakdown_tools.open_node, "Opening a node"),
    Tool(trace_tools.list_skills, "Listing the skills"),
    Tool(trace_tools.run_skill, "Running a skill"),
    Tool(schema.lookup_schema, "Looking up the schema"),
    Tool(trace_tools.execute_sql, "Querying the trace"),
    Tool(trace_tools.read_evidence, "Reading evidence"),
    Tool(source_tools.locate_anchor, "Locating an anchor"),
    Tool(source_tools.search_codebase, "Searching the source", has_source),
    Tool(source_tools.read_codebase_file, "Reading source", has_source),
    Tool(index_tools.lookup_code, "Looking up code", has_source),
    Tool(index_tools.query_code_graph, "Querying the code graph", has_source),
    Tool(index_tools.inspect_code_symbol, "Inspecting a symbol", has_source),
    Tool(index_tools.propose_patch, "Checking a patch", has_source, stores=True),
    Tool(knowledge_tools.lookup_knowledge, "Looking up what the team knows"),
    Tool(knowledge_tools.suggest_note, "Suggesting a note", has_source, stores=True),
    Tool(knowledge_tools.suggest_lesson, "Suggesting a lesson", stores=True),
    Tool(claim_tools.submit_claims, "Checking the claims", stores=True),
]


def offered(desk: Desk) -> dict[str, Tool[Desk]]:
    return {tool.name: tool for tool in TOOLS if tool.is_offered(desk)}
