"""The subcommands of `tracepin codebase` for the index and the code graph."""

from typing import TYPE_CHECKING

import click

from tracepin.cli.options import codebase_argument
from tracepin.cli.present import format_option, present
from tracepin.cli.result import progress_line
from tracepin.cli.wiring import open_app

if TYPE_CHECKING:
    from tracepin.index.generations import Generation
    from tracepin.index.graph import Definition
    from tracepin.index.indexes import IndexState

_EDGES_SHOWN = 15

_generation_argument = click.argument("generation_id", metavar="GENERATION")


@click.command()
@codebase_argument
@click.option(
    "--vectors/--no-vectors",
    default=None,
    help="Also search by meaning. Fetches a small local model once. Default: as the index is.",
)
@format_option
def reindex(codebase_id: str, vectors: bool | None, output_format: str) -> None:
    """Build the optional index, or bring it up to date."""
    with progress_line() as emit:
        found = open_app().indexes.reindex(codebase_id, vectors=vectors, emit=emit)
    present(output_format, found, _state_text(found))


@click.command()
@codebase_argument
@format_option
def index(codebase_id: str, output_format: str) -> None:
    """Show the state of a codebase's index."""
    found = open_app().indexes.state(codebase_id)
    present(output_format, found, _state_text(found))


@click.command()
@codebase_argument
@_generation_argument
@format_option
def accept(codebase_id: str, generation_id: str, output_format: str) -> None:
    """Let a pending, truncated index take the place of the complete one."""
    found = open_app().indexes.accept(codebase_id, generation_id)
    present(output_format, found, _state_text(found))


@click.command()
@codebase_argument
@_generation_argument
@format_option
def reject(codebase_id: str, generation_id: str, output_format: str) -> None:
    """Delete a pending index, and keep the active one."""
    found = open_app().indexes.reject(codebase_id, generation_id)
    present(output_format, found, _state_text(found))


@click.command()
@click.argument("name")
@click.option("--codebase-id", required=True, metavar="ID")
@click.option("--limit", type=click.IntRange(1), default=5, show_default=True)
@format_option
def symbols(name: str, codebase_id: str, limit: int, output_format: str) -> None:
    """Show where a class or function is defined, its callers and its callees."""
    from tracepin.index.graph import Graph

    found = Graph([open_app().codebases.scope(codebase_id)]).named(name, limit)
    count = f"{len(found.definitions)} of {found.definition_count:,} definitions of {name}."
    hint = "An edge is a hint until you have read it; `?` marks one that may lead elsewhere."
    none = f"No class or function is named {name}. `tracepin codebase search` finds any text."
    ending = [f"{count} {hint}" if found.definitions else none, *found.gaps]
    blocks = [*map(_definition_text, found.definitions), "\n".join(ending)]
    present(output_format, found, "\n\n".join(blocks))


COMMANDS = [reindex, index, accept, reject, symbols]


def _state_text(found: "IndexState") -> str:
    command = f"tracepin codebase {{}} {found.codebase_id}".format
    state = ", ".join(filter(None, [found.state, found.freshness, "building" * found.building]))
    lines = [f"Index of {found.codebase_id}: {state}"]
    for role, generation in (("Active", found.active), ("Pending", found.pending)):
        lines += _generation_lines(role, generation) if generation else []
    if found.pending:
        waiting = found.pending.generation_id
        lines.append("The pending index lacks some files, so the complete one still serves.")
        lines += [f"  {command(verb)} {waiting}" for verb in ("accept", "reject")]
    elif found.problem:
        lines.append(found.problem)
    elif found.state == "none":
        lines.append(f"Search and read work without it. To build it: {command('reindex')}")
    elif found.freshness == "stale":
        lines.append(f"Lookups skip the files that changed. To update it: {command('reindex')}")
    if any(each and each.truncated for each in (found.active, found.pending)):
        lines.append("For a whole index, narrow the selection or raise TRACEPIN_MAX_INDEX_FILES.")
    return "\n".join(lines)


def _generation_lines(role: str, built: "Generation") -> list[str]:
    origin = f"content {built.content_fingerprint:.12}"
    if built.indexed_revision:
        origin = (
            f"commit {built.indexed_revision:.12}{', with changes' * bool(built.indexed_dirty)}"
        )
    when = f"{built.built_at.astimezone():%Y-%m-%d %H:%M}"
    marks = ", with vectors" * built.vectors + ", truncated" * built.truncated
    return [
        f"  {role:<8} {built.generation_id}, {when}, {origin}",
        f"  {'':<8} {built.chunk_count:,} chunks of {built.file_count:,} files "
        f"({built.files_redone:,} read anew){marks}",
    ]


def _definition_text(found: "Definition") -> str:
    lines = [f"{found.location.symbol}  {found.kind}{' (test)' * found.is_test}  {found.location}"]
    lines += [f"  {'label':<14}{each.text}  (line {each.line})" for each in found.labels]
    above, below = (
        ("extends", "extended by") if found.kind == "class" else ("overrides", "overridden by")
    )
    for role, edges in (
        ("caller", found.callers),
        ("callee", found.callees),
        (above, found.overrides),
        (below, found.overridden_by),
        ("test", found.tests),
    ):
        lines += [
            f"  {role:<14}{e.location.symbol or '(file)'}{'?' * (not e.is_resolved)}  {e.location}"
            for e in edges[:_EDGES_SHOWN]
        ]
        if more := len(edges[_EDGES_SHOWN:]):
            lines.append(f"  {'':<14}and {more:,} more, which --format json lists")
    return "\n".join(lines)
