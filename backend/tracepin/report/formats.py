"""The table of output formats."""

import importlib

from tracepin.domain.analysis import Analysis

# Format: its media type. Each but JSON is the `render` of this package's module of that name.
FORMATS = {
    "text": "text/plain",
    "json": "application/json",
    "markdown": "text/markdown",
    "html": "text/html",
    "sarif": "application/sarif+json",
}


def render(analysis: Analysis, output_format: str) -> str:
    if output_format == "json":
        return analysis.model_dump_json(indent=2)
    rendered: str = importlib.import_module(f"{__package__}.{output_format}").render(analysis)
    return rendered
