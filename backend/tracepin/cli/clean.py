"""`tracepin clean`: frees the disk space that Tracepin's copies take."""

import shutil

import click

from tracepin.cli.present import format_option, present
from tracepin.cli.wiring import open_app


@click.command()
@click.option("--cache", is_flag=True, help="Only the cached results of queries and batches.")
@click.option("--uploads", is_flag=True, help="Only the server's copies of traces.")
@format_option
def clean(cache: bool, uploads: bool, output_format: str) -> None:
    """Remove cached results and uploaded traces. Analyses and codebases stay."""
    from tracepin.domain.units import counted, size
    from tracepin.store.batch_results import BatchResults

    app, cache_bytes, removed, lines = open_app(), 0, [], []
    if cache or not uploads:
        folder = app.settings.home / "cache"
        cache_bytes = sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())
        shutil.rmtree(folder, ignore_errors=True)
        if batch_bytes := BatchResults(app.store).trim(0):
            cache_bytes += batch_bytes
            app.store.compact()
        lines.append(f"Removed {size(cache_bytes)} of cached results.")
    if uploads or not cache:
        removed = app.uploads.trim(0)
        lines.append(f"Removed {counted(len(removed), 'uploaded trace')}.")
        lines += [f"Kept {upload.name}: it is being analysed." for upload in app.uploads.all()]
    upload_bytes = sum(upload.size_bytes for upload in removed)
    lines.append(f"{size(cache_bytes + upload_bytes)} freed.")
    data = {"cacheBytes": cache_bytes, "uploadBytes": upload_bytes, "uploads": len(removed)}
    present(output_format, data, "\n".join(lines))
