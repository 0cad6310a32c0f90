"""Markdown, fit for a pull request or a ticket. Names from the trace or the source stay text."""

import re
from pathlib import PurePosixPath

from tracepin.domain.analysis import Analysis
from tracepin.domain.terminal import printable
from tracepin.report import breakdown, notes
from tracepin.report.comparison import Part, parts_of
from tracepin.report.findings import Finding, address, code_lines, findings_of
from tracepin.report.frames import worst_frames

_TREE_WIDTH = 110
_MARKUP = re.compile(r"([\\`*_\[\]<>|&~#!@$])")


def render(analysis: Analysis) -> str:
    trace, chosen = analysis.trace, notes.about_the_process(analysis) or ""
    process = f"{code(trace.process.name)} in " if trace.process else ""
    blocks = [
        f"# {process}{notes.subject_of(analysis) if analysis.comparison else code(trace.name)}",
        prose(analysis.summary),
        "\n".join(f"- {prose(figure)}" for figure in notes.headline_figures(analysis)),
        _headed(notes.warnings(analysis)),
        _answer(analysis),
        *map(_compared, parts_of(analysis.comparison)),
        _tree([] if analysis.comparison else breakdown.in_brief(analysis)),
        *(_finding(n, finding) for n, finding in enumerate(findings_of(analysis), 1)),
        *(f"**{heading}:** {prose(note)}" for heading, note in notes.patch_notes(analysis)),
        _headed(notes.caveats(analysis)),
        *_worst_frames(analysis),
        *_breakdown(analysis),
        prose(f"{chosen} Analysis `{analysis.id}`, {analysis.status}."),
    ]
    return printable("\n\n".join(filter(None, blocks)))


def prose(text: str) -> str:
    """Our sentences quote names in backticks. Nothing else in them may act as markup."""
    pieces = re.split(r"`([^`]+)`", " ".join(text.split()))
    return "".join(code(p) if n % 2 else _MARKUP.sub(r"\\\1", p) for n, p in enumerate(pieces))


def code(text: str) -> str:
    fence = _fence(text, 1)
    pad = " " if "`" in text else ""
    return f"{fence}{pad}{' '.join(text.split())}{pad}{fence}"


def _fence(text: str, at_least: int) -> str:
    return "`" * max([at_least, *(len(run) + 1 for run in re.findall("`+", text))])


def _headed(sentences: list[tuple[str, str]]) -> str:
    return "\n".join(f"- **{heading}:** {prose(sentence)}" for heading, sentence in sentences)


def _answer(analysis: Analysis) -> str | None:
    """Fenced, since a model that read a hostile trace could write an image's address."""
    if not analysis.answer:
        return None
    text = _fenced(analysis.answer.marked_text.strip())
    return f"**{prose(notes.answer_heading(analysis) or '')}**\n\n{text}"


def _compared(part: Part) -> str:
    def row(cells: list[str]) -> str:
        # In a table a bar ends the cell, even within a name in backticks.
        return "| " + " | ".join(re.sub(r"\\?\|", r"\\|", prose(cell)) for cell in cells) + " |"

    blocks = [f"**{prose(part.heading)}**"]
    for table in part.tables:
        blocks.append("\n".join(map(row, [table.header, ["---"] * len(table.header), *table.rows])))
    return "\n\n".join(blocks)


def _fenced(text: str, language: str = "text") -> str:
    fence = _fence(text, 3)
    return text and f"{fence}{language}\n{text}\n{fence}"


def _tree(rows: list[breakdown.Row]) -> str:
    return _fenced("\n".join(breakdown.lines_of(rows, _TREE_WIDTH))) if rows[1:] else ""


def _worst_frames(analysis: Analysis) -> list[str]:
    blocks = []
    for frame in worst_frames(analysis):
        rows = breakdown.rows_of(analysis, frame.root) if frame.root else []
        blocks += [prose(frame.sentence), _tree(rows)]
    return blocks and ["## The worst frames", *blocks]


def _breakdown(analysis: Analysis) -> list[str]:
    """A comparison goes into a pull request's comment, whose length is limited."""
    roots = [] if analysis.comparison else breakdown.felt_roots(analysis)
    trees = [tree for root in roots if (tree := _tree(breakdown.rows_of(analysis, root)))]
    return trees and ["## Where the time went", *trees]


def _finding(number: int, finding: Finding) -> str:
    claim = finding.claim
    title = " · ".join(
        filter(None, [claim.cost, prose(claim.kind), finding.status, finding.byline])
    )
    places = [
        f"- {role.capitalize()}: {code(address(place))}"
        + (f" in {code(place.symbol)}" if place.symbol else "")
        for role, place in finding.places
    ]
    listing, language = "\n".join(finding.stack), ""
    if finding.chief:
        lines = code_lines(finding.chief)
        listing = "\n".join(f"{'>' if e.is_marked else ' '}{e.number:>5}  {e.text}" for e in lines)
        language = re.sub(r"\W", "", PurePosixPath(finding.chief.file_path).suffix)
    blocks = [
        f"## {number}. {title}",
        prose(claim.text),
        "\n".join(places),
        _fenced(listing, language),
        finding.change and f"**Change:** {prose(finding.change)}",
        finding.reason and f"**Why:** {prose(finding.reason)}",
        finding.fix and f"**Fix:** {prose(finding.fix)}",
        finding.next_command and f"**Next:** {code(finding.next_command)}",
    ]
    if finding.recalled.is_accepted:
        blocks = [f"{blocks[0]} · accepted", blocks[1]]
    blocks += [f"**{heading}:** {prose(remark)}" for heading, remark in finding.remarks]
    return "\n\n".join(filter(None, blocks))
