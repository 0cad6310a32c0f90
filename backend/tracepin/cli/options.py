"""Options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

if TYPE_CHECKING:
    from tracepin.app.request import SourceRequest

Command = TypeVar("Command", bound=Callable[..., Any])

# What is wrong with a path is for the code that opens it to say, with the next step.
PATH = click.Path(path_type=Path, readable=False)

trace_argument = click.argument("trace", type=PATH)
codebase_argument = click.argument("codebase_id", metavar="ID")
process_option = click.option("--process", metavar="NAME", help="The app, by process name or pid.")
part_option = click.option(
    "--part", metavar="N|NAME", help="Of a file with several traces or dumps, the one to read."
)
skills_option = click.option(
    "--skills", "skill_folders", type=PATH, multiple=True, metavar="DIR", help="Your own skills."
)
model_option = click.option(
    "--model", metavar="NAME", help="Have this model dig further. `none` overrides the setting."
)
mode_option = click.option(
    "--mode",
    type=click.Choice(["fast", "auto", "full"]),
    default="auto",
    help="The likeliest scene, those that show trouble (the default), or all of them.",
)
preview_option = click.option(
    "--preview-send", is_flag=True, help="Print the first request to the model, and send nothing."
)
knowledge_option = click.option(
    "--knowledge-source-id",
    "knowledge_source_ids",
    multiple=True,
    metavar="ID",
    help="A folder of documents, from `tracepin knowledge add`.",
)
mapping_option = click.option(
    "--mapping",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="R8's mapping.txt, for an obfuscated build.",
)


def together(*options: Callable[[Any], Any]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


folders_option = click.option(
    "--source", "folders", type=PATH, multiple=True, metavar="DIR", help="The app's source."
)
codebase_ids_option = click.option(
    "--codebase-id", "codebase_ids", multiple=True, metavar="ID", help="A registered codebase."
)
revision_option = click.option(
    "--revision", metavar="REV", help="The tag or commit that was built. Its lines come from git."
)
source_options = together(
    folders_option,
    codebase_ids_option,
    revision_option,
    click.option(
        "--code-aware",
        "code_aware_mode",
        type=click.Choice(["off", "metadata_only", "local", "provider_send"]),
        help="What may be done with source text.",
    ),
    click.option(
        "--send-to-provider",
        is_flag=True,
        help="Grant sending the --source text to a model. Also needs --code-aware provider_send.",
    ),
)

report_options = together(
    click.option(
        "--format",
        "output_format",
        type=click.Choice(["text", "json", "markdown", "html", "sarif"]),
        default="text",
    ),
    click.option("--output", type=PATH, metavar="FILE", help="Write there instead of to stdout."),
    click.option("--redact-source", is_flag=True, help="Leave source text out, for sharing."),
)


def source_request(options: dict[str, Any]) -> "SourceRequest":
    """Takes the values of `source_options` out of a command's keyword arguments."""
    from tracepin.app.request import SourceRequest

    return SourceRequest(**{name: options.pop(name) for name in SourceRequest.model_fields})
