"""`tracepin mcp`: the tools, for a coding agent."""

from typing import Any

import click

from tracepin.cli import options
from tracepin.cli.wiring import open_app


@click.command()
@options.source_options
@options.knowledge_option
@options.mapping_option
@options.skills_option
def mcp(**fixed: Any) -> None:
    """Serve the tools over MCP on stdin and stdout. The host counts as a model."""
    from tracepin.mcp.host import Host

    host = Host(open_app(), source=options.source_request(fixed), **fixed)
    from tracepin.mcp.server import serve

    serve(host)
