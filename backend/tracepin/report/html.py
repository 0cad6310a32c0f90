"""One HTML file that works offline. It has no script, and its policy forbids any request."""

import re
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from pygments import highlight
from pygments.formatters.html import HtmlFormatter
from pygments.lexers import find_lexer_class_for_filename
from pygments.lexers.special import TextLexer

from tracepin import __version__
from tracepin.domain.analysis import Analysis
from tracepin.domain.source import CodeRef
from tracepin.domain.terminal import printable
from tracepin.domain.units import amount
from tracepin.report import breakdown, charts, comparison, findings, frames, notes


def render(analysis: Analysis) -> str:
    page = _templates().get_template("report.html")
    return printable(
        page.render(
            analysis=analysis,
            findings=findings.findings_of(analysis),
            caveats=notes.warnings(analysis) + notes.caveats(analysis),
            about_the_process=notes.about_the_process(analysis),
            patch_notes=notes.patch_notes(analysis),
            answer_heading=notes.answer_heading(analysis),
            parts=comparison.parts_of(analysis.comparison),
            worst_frames=frames.worst_frames(analysis),
            breakdown=breakdown,
            charts=charts,
            version=__version__,
        )
    )


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("tracepin.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters.update(
        prose=_prose, listing=_listing, amount=amount, address=findings.address
    )
    return templates


def _prose(text: str) -> Markup:
    """Our sentences quote names in backticks."""
    pieces = enumerate(re.split(r"`([^`]+)`", text))
    return Markup().join(Markup("<code>{}</code>").format(p) if n % 2 else p for n, p in pieces)


def _listing(reference: CodeRef) -> list[tuple[findings.CodeLine, Markup]]:
    lines = findings.code_lines(reference, at_most=12)
    lexer = (find_lexer_class_for_filename(reference.file_path) or TextLexer)(stripnl=False)
    text = "\n".join(printable(line.text) for line in lines)
    coloured = highlight(text + "\n", lexer, HtmlFormatter(nowrap=True)).split("\n")
    return list(zip(lines, map(Markup, coloured), strict=False))
