"""How results are shown. They are built here, so that each holds just what is to be shown."""

import pytest

from tracepin.domain.analysis import Analysis, Condition, JankyFrame, Selection, TraceInfo
from tracepin.domain.anchor import Anchor
from tracepin.domain.breakdown import Node
from tracepin.domain.claim import Claim
from tracepin.domain.coverage import Gap
from tracepin.domain.source import Binding, CodeRef, LineRange, SourceUseDecision
from tracepin.report import charts, text
from tracepin.report.formats import render

PROSE = ["text", "markdown", "html"]


def node(name, total_ms, *children, **more):
    self_ms = total_ms - sum(child.total_ms for child in children)
    return Node(name=name, total_ms=total_ms, self_ms=self_ms, children=list(children), **more)


def result(**fields):
    claim = Claim(
        id="c1", kind="cpu", text="Slow.", trace_status="verified", suggestion="Do less.",
        anchors=[Anchor(name="Cart.load")],
    )  # fmt: skip
    return Analysis(id="an_1", trace=TraceInfo(name="t", sha256=""), claims=[claim], **fields)


def bound(status, **fields):
    line = CodeRef(
        id="r1", codebase_id="cb", file_path="Cart.kt", line_range=LineRange.at(7), content_hash="",
        revision=fields.pop("revision", None),
    )  # fmt: skip
    binding = Binding(claim_id="c1", mechanism_status=status, reason="Because.", **fields)
    return result(source_references=[line], source_claim_bindings=[binding])


def deep_start():
    below = node("Solver.solve", 600, states={"cpu": 600})
    for depth in range(60):
        below = node(f"wrapper{depth}", 600, below, origin="platform")
    ours = node("Cart.load", 700, below, origin="app", claim_id="c1")
    return node("Cold start", 1000, ours, node("Sibling.work", 100), kind="startup")


def test_the_terminal_gives_the_heavy_path_in_a_few_lines_and_show_all_of_it():
    analysis = result(breakdown=[deep_start()])
    brief = text.render(analysis)
    assert len(brief.splitlines()) < 22
    assert "Cart.load · finding 1" in brief
    assert "… Solver.solve" in brief
    assert "Sibling.work" not in brief
    whole = text.render(analysis, in_full=True)
    assert all(each.name in whole for each in analysis.breakdown[0].walk())
    assert max(map(len, whole.splitlines())) <= 110


@pytest.mark.parametrize("output_format", ["markdown", "html"])
def test_a_report_holds_every_node(output_format):
    root = deep_start()
    report = render(result(breakdown=[root]), output_format)
    assert all(each.name in report for each in root.walk())


def test_boxes_are_as_wide_as_their_time_and_siblings_follow_one_another():
    boxes = {box.name: box for box in charts.icicle(deep_start()).boxes}
    assert (boxes["Cart.load"].width, boxes["Cart.load"].kind) == (70, "finding")
    assert (boxes["Sibling.work"].row, boxes["Sibling.work"].left) == (1, 70)


def test_show_adds_up_a_function_over_its_callers():
    callers = [node(name, 100, node("runBlocking", 90, kind="function")) for name in "abc"]
    whole = text.render(result(breakdown=[node("main", 300, *callers)]), in_full=True)
    assert "270 ms runBlocking · from 3 places" in whole


@pytest.mark.parametrize("output_format", PROSE)
def test_a_worst_frame_is_named_with_its_time_and_what_took_it(output_format):
    frame = JankyFrame(ts=2_500_000_000, dur=0, duration_ms=80, jank_type="", at_fault="app")
    work = node("traversal", 75, node("Row.bind", 60, origin="app"))
    root = node("Frame", 80, work, kind="frame", ts=frame.ts)
    report = render(result(worst_frames=[frame], breakdown=[root]), output_format)
    [line] = [line for line in report.splitlines() if "At 2.500 s: 80.0 ms, 60.0 ms in " in line]
    assert "Row.bind" in line


@pytest.mark.parametrize("output_format", PROSE)
def test_a_guess_is_a_suspect_and_the_next_command_stands_for_the_fix(output_format):
    guessed = render(
        bound("compatible", cause_reference_ids=["r1"], cause_basis="guess"), output_format
    )
    assert "suspect" in guessed.lower()
    assert "tracepin probe an_1 --claim c1" in guessed
    assert "Do less." not in guessed
    proven = render(
        bound("corroborated", cause_reference_ids=["r1"], cause_basis="fits"), output_format
    )
    assert "suspect" not in proven.lower()
    assert "tracepin probe" not in proven
    assert "Do less." in proven


def test_the_next_command_names_the_source_folder():
    analysis = bound("compatible", cause_reference_ids=["r1"])
    assert "--source 'my app' --output" in text.render(analysis, folders=["my app"])


def test_only_a_sound_finding_is_spared_the_word_unverified():
    assert "cpu · no source found" in render(bound("unverified", no_source="not_in_source"), "text")
    assert "cpu · unverified" in render(bound("unverified"), "text")


@pytest.mark.parametrize("output_format", PROSE)
def test_a_line_of_another_revision_names_its_commit(output_format):
    analysis = bound("compatible", site_reference_ids=["r1"], revision="0123456789abcdef")
    assert "Cart.kt:7 at 0123456789ab" in render(analysis, output_format)


@pytest.mark.parametrize("output_format", PROSE)
def test_a_report_says_what_limits_it(output_format):
    gap = Gap(codebase_id="cb", file_path="Boot.java", reason="unreadable")
    analysis = result(
        selection=Selection(start_ts=10**9, end_ts=2 * 10**9, tid=12),
        conditions=[Condition(kind="heat", text="It was hot.", evidence_id="e1")],
        source_use_decision=SourceUseDecision(coverage_complete=False, gaps=[gap]),
    )
    report = render(analysis, output_format)
    assert "covers only thread 12, the time from 1.000 s to 2.000 s" in report
    assert "It was hot." in report
    assert "Boot.java cannot be read" in report
    assert "covers only" not in render(result(), output_format)
