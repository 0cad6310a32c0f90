"""`tracepin knowledge`: a team's documents."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tracepin.cli import options
from tracepin.cli.present import format_option, present, table
from tracepin.cli.wiring import open_app

if TYPE_CHECKING:
    from tracepin.knowledge.documents import Collection, Documents

id_argument = click.argument("source_id", metavar="ID")


@click.group()
def knowledge() -> None:
    """Index folders of documents. They are cited at the findings that they bear on."""


@knowledge.command()
@click.argument("folder", type=options.PATH, metavar="DIR")
@click.option("--name", help="Default: the folder's.")
@click.option("--exclude-glob", "exclude_globs", multiple=True, metavar="GLOB")
@click.option("--send-to-provider", is_flag=True, help="Allow a model to be sent their text.")
@format_option
def add(folder: Path, output_format: str, **asked: Any) -> None:
    """Register a folder and index it. A run uses it only with --knowledge-source-id."""
    _present(output_format, _documents().add(folder, **asked))


@knowledge.command("list")
@format_option
def list_collections(output_format: str) -> None:
    """List the folders."""
    found = _documents().all()
    text = _table(found) if found else "No documents are registered."
    present(output_format, {"knowledgeSources": found}, text)


@knowledge.command()
@click.argument("words", nargs=-1, required=True, metavar="[ID] TEXT")
@click.option("--knowledge-source-id", "source_ids", multiple=True, metavar="ID")
@format_option
def search(words: tuple[str, ...], source_ids: tuple[str, ...], output_format: str) -> None:
    """Search one folder or, with no ID, all that are indexed."""
    documents = _documents()
    if words[1:] and words[0].startswith("cb_"):
        source_ids, words = (*source_ids, words[0]), words[1:]
    everywhere = [each.knowledge_source_id for each in documents.all() if each.indexed_at]
    found = documents.search(source_ids or everywhere, " ".join(words))
    blocks = [
        f"{each.citation} (line {each.line_range.start})\n{each.text}" for each in found.passages
    ]
    present(output_format, found, "\n\n".join([*blocks, found.population]))


@knowledge.command()
@id_argument
@format_option
def reindex(source_id: str, output_format: str) -> None:
    """Read the folder again, after its documents have changed."""
    _present(output_format, _documents().reindex(source_id))


@knowledge.command()
@id_argument
@click.option("--send-to-provider/--revoke", required=True, default=None)
@format_option
def consent(source_id: str, send_to_provider: bool, output_format: str) -> None:
    """Allow a model to be sent the folder's text, or take that back."""
    _present(output_format, _documents().consent(source_id, send_to_provider=send_to_provider))


@knowledge.command()
@id_argument
@click.argument("folder", type=options.PATH, metavar="DIR")
@format_option
def move(source_id: str, folder: Path, output_format: str) -> None:
    """Say where a folder is now. Sending has to be allowed again."""
    _present(output_format, _documents().move(source_id, folder))


@knowledge.command()
@id_argument
@format_option
def delete(source_id: str, output_format: str) -> None:
    """Forget a folder and its index. The folder itself is left alone."""
    _documents().delete(source_id)
    present(output_format, {"deleted": source_id}, f"Deleted {source_id}.")


def _documents() -> "Documents":
    return open_app().library.documents


def _present(output_format: str, collection: "Collection") -> None:
    gaps = (gap.sentence for gap in collection.gaps)
    present(output_format, collection, "\n".join([_table([collection]), *gaps]))


def _table(collections: list["Collection"]) -> str:
    rows = [
        (
            each.knowledge_source_id,
            each.name + ("" if each.root_available else " (unavailable)"),
            f"{each.passage_count} in {each.file_count} files"
            if each.indexed_at
            else "not indexed",
            "yes" if each.send_to_provider else "no",
        )
        for each in collections
    ]
    return table(["ID", "NAME", "PASSAGES", "MAY BE SENT"], rows)
