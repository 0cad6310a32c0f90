"""`tracepin skill`: list, read and run skills."""

from pathlib import Path

import click

from tracepin.cli import options
from tracepin.cli.present import format_option, present, table
from tracepin.cli.result import progress_line
from tracepin.domain.errors import BadInput


@click.group()
def skill() -> None:
    """List, read and run skills. Each is one question about a trace."""


@skill.command("list")
@options.skills_option
@format_option
def list_skills(skill_folders: tuple[Path, ...], output_format: str) -> None:
    """List every skill, after checking it."""
    from tracepin.skills.catalog import Catalog

    skills = Catalog(skill_folders).skills.values()
    data = [
        each.model_dump(include={"id", "title", "description", "scene", "needs"}) for each in skills
    ]
    rows = [(each.id, each.scene, each.title) for each in skills]
    present(output_format, {"skills": data}, table(["SKILL", "SCENE", "TITLE"], rows))


@skill.command()
@click.argument("skill_id", metavar="SKILL")
@options.skills_option
@format_option
def show(skill_id: str, skill_folders: tuple[Path, ...], output_format: str) -> None:
    """Show a skill's parameters, columns and SQL."""
    from tracepin.skills.catalog import Catalog

    found = Catalog(skill_folders).get(skill_id)
    blocks = [f"{found.id}: {found.title}\n{found.description}"]
    if found.parameters:
        rows = [
            (name, each.type, each.default, f"{each.description} {each.source or ''}")
            for name, each in found.parameters.items()
        ]
        blocks.append(table(["PARAMETER", "TYPE", "DEFAULT", "MEANING"], rows))
    for each in found.tables:
        columns = [(name, *about) for name, about in each.columns.items()]
        blocks += [f"Table {each.name}", table(["COLUMN", "TYPE", "MEANING"], columns), each.sql]
    present(output_format, found.model_dump(mode="json"), "\n\n".join(blocks))


@skill.command()
@click.argument("skill_id", metavar="SKILL")
@options.trace_argument
@click.option("--param", "-p", "pairs", multiple=True, metavar="NAME=VALUE", help="A parameter.")
@options.process_option
@options.skills_option
@format_option
def run(
    skill_id: str,
    trace: Path,
    pairs: tuple[str, ...],
    process: str | None,
    skill_folders: tuple[Path, ...],
    output_format: str,
) -> None:
    """Run one skill on a trace, and print its rows."""
    from tracepin.app.settings import load_settings
    from tracepin.app.traces import surveyed

    if any("=" not in pair for pair in pairs):
        raise BadInput("Give each --param as NAME=VALUE.")
    given = dict(pair.split("=", 1) for pair in pairs)
    with (
        progress_line() as emit,
        surveyed(
            load_settings(), trace, process=process, skill_folders=skill_folders, emit=emit
        ) as recording,
    ):
        results = recording.run(skill_id, given)
    blocks = [
        f"{each.table}: {len(each.rows)} rows{', cut' if each.truncated else ''}\n"
        + table([column.name for column in each.columns], each.rows)
        for each in results
    ]
    data = {"process": recording.focus.process, "evidence": results}
    present(output_format, data, "\n\n".join([f"Process: {recording.focus.process}", *blocks]))
