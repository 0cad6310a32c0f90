"""`tracepin mcp`: the tools, for a coding agent."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tracepin.cli import options
from tracepin.cli.present import echo, say, table
from tracepin.cli.wiring import open_app
from tracepin.domain.errors import BadInput

if TYPE_CHECKING:
    from tracepin.mcp.install import Change


@click.group(invoke_without_command=True)
@options.source_options
@options.knowledge_option
@options.mapping_option
@options.skills_option
@click.pass_context
def mcp(context: click.Context, /, **fixed: Any) -> None:
    """Serve the tools over MCP on stdin and stdout. The host counts as a model."""
    if context.invoked_subcommand:
        if any(fixed.values()):
            raise BadInput(
                "The entry gets committed, so it takes no source flag and no consent. "
                "Run `tracepin mcp install` alone."
            )
        return
    from tracepin.mcp.host import Host

    host = Host(open_app(), source=options.source_request(fixed), **fixed)
    from tracepin.mcp.server import serve

    serve(host)


@mcp.command()
@click.argument("project", metavar="[DIR]", type=options.PATH, default=".")
@click.option(
    "--host",
    "hosts",
    multiple=True,
    metavar="NAME",
    help="Only for claude, codex, copilot, cursor, gemini or opencode. Default: all.",
)
@click.option("--update-skill", is_flag=True, help="Replace a SKILL.md that is there already.")
@click.option("--dry-run", is_flag=True, help="Show what it would write, and write nothing.")
def install(project: Path, hosts: tuple[str, ...], update_skill: bool, dry_run: bool) -> None:
    """Add the agent skill and the MCP entry to a project. Other entries are left alone."""
    from tracepin.agent.prompts import prompt
    from tracepin.mcp.install import carry_out, plan, this_program

    program = this_program()
    changes = plan(project, hosts, program, update_skill=update_skill)
    if dry_run:
        echo(f"{prompt('skill')}\n")
    echo(table(["", "FILE", "WHAT"], [(each.action, each.path, _what(each)) for each in changes]))
    if dry_run:
        say("Nothing was written.")
        return
    carry_out(project, changes)
    if program != ["tracepin"] and any(each.entry and each.action != "keep" for each in changes):
        say("The entries name a path of this machine, since `tracepin` is not on the PATH.")
    say("Restart the agent, and ask it why a trace is slow. It gets no source text from Tracepin.")


def _what(change: "Change") -> str:
    if change.action == "keep":
        return "its own `tracepin` entry" if change.entry else "the skill; see --update-skill"
    return json.dumps(change.entry, ensure_ascii=False) if change.entry else "the skill"
