"""The note for a terminal. Its colours are ANSI codes, which `click.echo` drops for a file."""

import shutil
import textwrap
from collections.abc import Iterable, Sequence

import click

from tracepin.domain.analysis import Analysis
from tracepin.domain.breakdown import Tally
from tracepin.domain.terminal import printable
from tracepin.report import breakdown, notes
from tracepin.report.comparison import Part, parts_of
from tracepin.report.findings import NO_SOURCE, Finding, address, code_lines, findings_of
from tracepin.report.frames import worst_frames

_COLOURS = {"corroborated": "green", "compatible": "yellow", "ambiguous": "yellow", NO_SOURCE: None}
# The rest get a line each, so that the note fits a screen.
_IN_FULL = 3
_INDENT = "   "


def render(
    analysis: Analysis, *, in_full: bool = False, colour: bool = False, folders: Sequence[str] = ()
) -> str:
    trace, findings = analysis.trace, findings_of(analysis, folders)
    shown = len(findings) if in_full else _IN_FULL
    subject = notes.subject_of(analysis)
    title = f"{trace.process.name} in {subject}" if trace.process else subject
    blocks = [
        [
            click.style(_one_line(title), bold=True),
            _wrapped(analysis.summary),
            click.style(_unbroken(notes.headline_figures(analysis)), dim=True),
        ],
        _headed(notes.warnings(analysis)),
        _answer(analysis),
        *map(_compared, parts_of(analysis.comparison)),
        *(() if in_full else (_heavy_path(analysis), _worst_frames(analysis, in_full=False))),
        *(
            (_folded if finding.recalled.is_accepted and not in_full else _in_full)(n, finding)
            for n, finding in enumerate(findings[:shown], 1)
        ),
        [_in_brief(n, finding) for n, finding in enumerate(findings[shown:], shown + 1)],
        *((*_trees(analysis), _worst_frames(analysis, in_full=True)) if in_full else ()),
        _headed(notes.patch_notes(analysis)),
        _headed(notes.caveats(analysis)),
        [click.style(_wrapped(line), dim=True) for line in _footer(analysis, in_full)],
    ]
    shown_blocks = ("\n".join(filter(click.unstyle, block)) for block in blocks)
    text = "\n\n".join(filter(None, shown_blocks))
    return text if colour else click.unstyle(text)


def _headed(sentences: Iterable[tuple[str, str]]) -> list[str]:
    return [_wrapped(f"{heading}: {sentence}", rest=_INDENT) for heading, sentence in sentences]


def _answer(analysis: Analysis) -> list[str]:
    if not analysis.answer:
        return []
    # The bar keeps its words from passing for a finding of ours.
    lines = analysis.answer.marked_text.strip().splitlines()
    heading = click.style(_wrapped(notes.answer_heading(analysis) or ""), bold=True)
    return [heading, *(_wrapped(line, "| ", "| ") or "|" for line in lines)]


def _compared(part: Part) -> list[str]:
    lines = [click.style(_one_line(part.heading.replace("`", "")), bold=True)]
    for table in part.tables:
        rows = [table.header, *table.rows]
        cells = [[_cut(cell.strip("`"), 36) for cell in row] for row in rows]
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        header, *body = (_INDENT + "  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)
        lines += [click.style(header, dim=True), *body]
    return lines


def _heavy_path(analysis: Analysis) -> list[str]:
    rows = [] if analysis.comparison else breakdown.in_brief(analysis)
    return [click.style("Where the time went", bold=True), *_drawn(rows)] if rows[1:] else []


def _trees(analysis: Analysis) -> list[list[str]]:
    blocks = []
    for root in breakdown.felt_roots(analysis):
        blocks.append(_drawn(breakdown.rows_of(analysis, root)))
        tallies = list(map(_tallied, breakdown.tallies_of(root)))
        blocks.append(tallies and [click.style(f"{_INDENT}By self time", dim=True), *tallies])
    if blocks:
        blocks[0].insert(0, click.style("Where the time went", bold=True))
    return blocks


def _tallied(tally: Tally) -> str:
    time = breakdown.time_of(tally.self_ms, tally.is_estimate)
    name = breakdown.shortened(tally.name, _width() - 36)
    return _cut(f"{_INDENT}{time:>10} {name} · {breakdown.about_the_tally(tally)}")


def _worst_frames(analysis: Analysis, *, in_full: bool) -> list[str]:
    lines = []
    for frame in worst_frames(analysis):
        lines.append(_wrapped(frame.sentence, _INDENT, 2 * _INDENT))
        if in_full and frame.root:
            lines += _drawn(breakdown.rows_of(analysis, frame.root)[1:], 2 * _INDENT)
    return lines and [click.style("The worst frames", bold=True), *lines]


def _drawn(rows: Sequence[breakdown.Row], indent: str = _INDENT) -> list[str]:
    lines = breakdown.lines_of(rows, _width() - len(indent))
    return [
        click.style(indent + _one_line(line), bold=bool(row.finding))
        for row, line in zip(rows, lines, strict=True)
    ]


def _in_full(number: int, finding: Finding) -> list[str]:
    claim = finding.claim
    status = click.style(finding.status or "", fg=_COLOURS.get(finding.status or "", "red"))
    heading = click.style(f"{number}. {claim.cost} · {_one_line(claim.kind)}", bold=True)
    lines = [f"{heading} · {status}" if finding.status else heading]
    lines[0] += f" · {finding.byline}" if finding.byline else ""
    lines.append(_wrapped(claim.text, _INDENT, _INDENT))
    for role, place in finding.places:
        symbol = click.style(f"  {_one_line(place.symbol)}", dim=True) if place.symbol else ""
        lines.append(
            f"{_INDENT}{role:<8}{click.style(_one_line(address(place)), fg='cyan')}{symbol}"
        )
    for line in code_lines(finding.chief, around=1, at_most=4) if finding.chief else []:
        code = _cut(f"{_INDENT}{'>' if line.is_marked else ' '}{line.number:>5} | {line.text}")
        lines.append(click.style(code, bold=line.is_marked, dim=not line.is_marked))
    lines += [click.style(_cut(f"{_INDENT}at {frame}"), dim=True) for frame in finding.stack]
    said = {"change": finding.change, "why": finding.reason, "fix": finding.fix}
    lines += _labelled([*said.items(), *finding.remarks])
    # It is never wrapped, so that it can be copied.
    if finding.next_command:
        lines.append(f"{_INDENT}{'next':<8}{_one_line(finding.next_command)}")
    return lines


def _labelled(sentences: Iterable[tuple[str, str | None]]) -> list[str]:
    return [
        _wrapped(sentence, f"{_INDENT}{label.lower():<8}", _INDENT + " " * 8)
        for label, sentence in sentences
        if sentence
    ]


def _folded(number: int, finding: Finding) -> list[str]:
    pinned = _labelled(remark for remark in finding.remarks if remark[0] == "Note")
    return [f"{_in_brief(number, finding)} · accepted", *pinned]


def _in_brief(number: int, finding: Finding) -> str:
    claim, place = finding.claim, finding.chief
    anchor = claim.anchors[0] if claim.anchors else None
    name = (anchor.label if anchor.other_names else anchor.name) if anchor else claim.text
    where = f"{str(place).rpartition('/')[2]} ({finding.status})" if place else None
    if place and ("suspect", place) in finding.places:
        where = f"suspect {where}"
    if claim.trace_status != "verified":
        where = "unverified"
    room = _width() - len(f"{number}. {claim.cost} · {claim.kind} ·  · {where or ''}")
    parts = [f"{number}. {claim.cost}", claim.kind, _cut(name, max(room, 20)), where]
    return _one_line(" · ".join(filter(None, parts)))


def _footer(analysis: Analysis, in_full: bool) -> list[str]:
    lines = [notes.about_the_process(analysis) or "", notes.about_the_usage(analysis) or ""]
    if analysis.claims and analysis.source_use_decision.status == "not_selected":
        lines.append("Add --source APP_DIR to find the lines.")
    if analysis.status != "completed":
        lines.append(f"This run is {analysis.status}.")
    has_more = not in_full and (analysis.claims[_IN_FULL:] or analysis.breakdown)
    return [*lines, f"{'All of it' if has_more else 'Again'}: tracepin show {analysis.id}"]


def _width() -> int:
    return max(60, min(shutil.get_terminal_size((100, 24)).columns, 110))


def _one_line(text: str) -> str:
    return printable(text).replace("\n", "\\n")


def _cut(text: str, width: int | None = None) -> str:
    line, width = _one_line(text), width or _width()
    return line if len(line) <= width else f"{line[: width - 1]}…"


def _unbroken(figures: list[str]) -> str:
    """Wrapped only between figures."""
    glued = " · ".join(figure.replace(" ", "\N{NBSP}") for figure in figures)
    return _wrapped(glued).replace("\N{NBSP}", " ")


def _wrapped(text: str, first: str = "", rest: str = "") -> str:
    return textwrap.fill(
        printable(text),
        _width(),
        initial_indent=first,
        subsequent_indent=rest,
        break_long_words=False,
        break_on_hyphens=False,
    )
