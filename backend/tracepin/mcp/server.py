"""Speaks MCP on stdin and stdout, through the official SDK."""

import asyncio
import traceback
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from mcp import types
from tracepin import __version__
from tracepin.agent.prompts import prompt
from tracepin.agent.tool import Tool
from tracepin.domain.errors import Failed, TracepinError
from tracepin.mcp.host import Host

_MAX_NAME_CHARS = 80


def server_for(host: Host) -> Server[Any]:
    # Calls take turns, since they share one run.
    worker = ThreadPoolExecutor(1)

    async def list_tools(context: object, parameters: object) -> types.ListToolsResult:
        tools = await asyncio.wrap_future(worker.submit(host.tools))
        return types.ListToolsResult(tools=list(map(_described, tools)))

    async def call_tool(context: Any, call: types.CallToolRequestParams) -> types.CallToolResult:
        if client := context.session.client_params:
            host.name = client.client_info.name[:_MAX_NAME_CHARS]
        try:
            work = worker.submit(host.call, call.name, call.arguments or {})
            text, is_error = await asyncio.wrap_future(work), False
        except TracepinError as error:
            text, is_error = host.desk.told(error.as_json()), True
        except Exception as error:
            # The SDK would pass on its message, which may hold a path or a piece of a file.
            traceback.print_exc()
            failure = Failed(f"The tool failed ({type(error).__name__}). See the server's log.")
            text, is_error = host.desk.told(failure.as_json()), True
        return types.CallToolResult(content=[types.TextContent(text=text)], is_error=is_error)

    return Server(
        "tracepin",
        version=__version__,
        instructions=prompt("host"),
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


def _described(tool: Tool[Any]) -> types.Tool:
    return types.Tool(
        name=tool.name,
        title=tool.summary,
        description=tool.description,
        input_schema={**tool.schema, "additionalProperties": False},
        annotations=types.ToolAnnotations(
            read_only_hint=not tool.stores,
            destructive_hint=False,
            idempotent_hint=not tool.stores,
            open_world_hint=False,
        ),
    )


def serve(host: Host) -> None:
    """Until the host closes stdin."""

    async def speak() -> None:
        server = server_for(host)
        async with stdio_server() as (reading, writing):
            await server.run(reading, writing, server.create_initialization_options())

    try:
        asyncio.run(speak())
    finally:
        host.close()
