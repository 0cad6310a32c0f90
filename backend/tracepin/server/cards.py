"""An analysis as the panel shows it. Code and prose go out as data, never as markup."""

from collections.abc import Iterator
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode
from pygments.lexers import TextLexer, get_lexer_for_filename
from pygments.token import Token
from pygments.util import ClassNotFound

from tracepin.domain.analysis import Analysis
from tracepin.domain.model import Model
from tracepin.domain.source import CodeRef, Remedy
from tracepin.report import findings, notes
from tracepin.report.comparison import Part, parts_of
from tracepin.report.frames import worst_frames

# The first that fits gives a piece of code its class.
_TOKEN_CLASSES: dict[Any, str] = {
    Token.Comment: "comment",
    Token.Keyword: "keyword",
    Token.String: "string",
    Token.Number: "number",
    Token.Name.Function: "name",
    Token.Name.Class: "name",
    Token.Name.Decorator: "name",
}
# With these off, a link or an image stays the text that it was written as.
_MARKDOWN = (
    MarkdownIt("commonmark", {"html": False})
    .enable("table")
    .disable(["link", "image", "autolink", "reference"])
)


class Element(Model):
    tag: str
    children: list["Element | str"]


class Line(Model):
    number: int
    is_marked: bool
    # Each a class and its text.
    pieces: list[tuple[str, str]]


class Place(Model):
    role: str
    codebase_id: str
    file_path: str
    line: int
    symbol: str | None
    # Where the lines are those of an old commit: which, and what became of them.
    age: str | None
    is_chief: bool
    code: list[Line]


class Card(Model):
    claim_id: str
    cost: str
    status: str | None
    reason: str | None
    doubts: list[str]
    fix: str | None
    change: str | None
    places: list[Place]
    stack: list[str]
    remarks: list[tuple[str, str]]
    is_accepted: bool
    # What would settle its doubts.
    remedies: list[Remedy]


class WorstFrame(Model):
    sentence: str
    root_id: str | None


class Cards(Model):
    cards: list[Card]
    figures: list[str]
    frames: list[WorstFrame]
    compared: list[Part]
    warnings: list[tuple[str, str]]
    caveats: list[tuple[str, str]]
    about_the_process: str | None
    answer: list[Element | str]
    patch_headings: list[str]


def cards_of(analysis: Analysis) -> Cards:
    answer = analysis.answer.marked_text if analysis.answer else ""
    selected = notes.about_the_selection(analysis)
    return Cards(
        cards=[_card(each) for each in findings.findings_of(analysis)],
        figures=notes.headline_figures(analysis),
        frames=[
            WorstFrame(sentence=each.sentence, root_id=each.root.id if each.root else None)
            for each in worst_frames(analysis)
        ],
        compared=parts_of(analysis.comparison),
        # The panel shows a selection with the question.
        warnings=[each for each in notes.warnings(analysis) if each[1] != selected],
        caveats=notes.caveats(analysis),
        about_the_process=notes.about_the_process(analysis),
        answer=list(_elements(SyntaxTreeNode(_MARKDOWN.parse(answer)))),
        patch_headings=[patch.heading for patch in analysis.patches],
    )


def place_of(role: str, reference: CodeRef, *, is_chief: bool = False) -> Place:
    return Place(
        role=role,
        codebase_id=reference.codebase_id,
        file_path=reference.file_path,
        line=reference.line_range.start,
        symbol=reference.symbol,
        age=_age(reference),
        is_chief=is_chief,
        code=_highlighted(reference),
    )


def _age(reference: CodeRef) -> str | None:
    if reference.today:
        return f"at {reference.today.since} ({reference.today})"
    return reference.revision and f"at {reference.revision[:10]}"


def _card(finding: findings.Finding) -> Card:
    places = [place_of(role, ref, is_chief=ref is finding.chief) for role, ref in finding.places]
    binding = finding.binding
    grounds, doubts = (binding.grounds, binding.doubts) if binding else (None, [])
    remedies: list[Remedy] = ["probe"] if finding.next_command else []
    remedies += [each.remedy for each in doubts if each.remedy and each.remedy != "probe"]
    if binding and binding.no_source == "obfuscated":
        remedies.append("give_mapping")
    return Card(
        claim_id=finding.claim.id,
        cost=finding.claim.cost,
        status=finding.status,
        reason=finding.reason if grounds is None else grounds,
        # One that holds for all findings is among the warnings, and in no reason.
        doubts=[each.text for each in doubts if each.text in (finding.reason or "")],
        fix=finding.fix,
        change=finding.change,
        places=places,
        stack=finding.stack,
        remarks=finding.remarks,
        is_accepted=finding.recalled.is_accepted,
        remedies=list(dict.fromkeys(remedies)),
    )


def _highlighted(reference: CodeRef) -> list[Line]:
    """Line by line: a snippet may begin inside a comment or a string, and so mislead a lexer."""
    try:
        lexer = get_lexer_for_filename(reference.file_path)
    except ClassNotFound:
        lexer = TextLexer()
    return [
        Line(
            number=line.number,
            is_marked=line.is_marked,
            pieces=[
                (next((c for k, c in _TOKEN_CLASSES.items() if kind in k), ""), text.rstrip("\n"))
                for kind, text in lexer.get_tokens(line.text)
            ],
        )
        for line in findings.code_lines(reference)
    ]


def _elements(parent: SyntaxTreeNode) -> Iterator[Element | str]:
    for node in parent.children:
        if node.type in ("fence", "code_block"):
            yield Element(tag="pre", children=[node.content])
        elif node.type == "code_inline":
            yield Element(tag="code", children=[node.content])
        elif node.type == "softbreak":
            yield " "
        elif node.tag and not node.hidden:
            yield Element(tag=node.tag, children=list(_elements(node)))
        else:
            yield from _elements(node) if node.children else [node.content]
