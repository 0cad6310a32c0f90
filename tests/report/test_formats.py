from html.parser import HTMLParser

import pytest
from markdown_it import MarkdownIt

from tracepin.bundled import bundled
from tracepin.domain.anchor import Anchor, Frame, Stack
from tracepin.report import charts, text
from tracepin.report.formats import FORMATS, render

DEMO = bundled("traces") / "demo-startup.pftrace"
SHOP = bundled("codebases") / "demo-shop"
HOSTILE = "<img src=//x.test/a>`[b](//x.test)"


@pytest.fixture
def hostile(scene, analyse, tree):
    with scene.app().main.section(HOSTILE) as main:
        main.sleep(200)
    with main.section("clear\x1b[2J"):
        main.sleep(100)
    code = (
        f'class A {{ void f() {{ android.os.Trace.beginSection("{HOSTILE}");\n'
        "Thread.sleep(200); // ``` </pre><script>alert(1)</script>\n"
        "android.os.Trace.endSection(); } }"
    )
    return analyse(scene, tree({"[i](x)/A.java": code}))


def tags_of(page):
    found = set()
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: found.add(tag)
    parser.feed(page)
    return found


def test_markup_in_names_and_source_stays_text(hostile):
    assert "alert(1)" in hostile.source_references[-1].snippet
    assert tags_of(render(hostile, "html")).isdisjoint({"img", "script"})
    as_page = MarkdownIt().render(render(hostile, "markdown"))
    assert tags_of(as_page).isdisjoint({"img", "script", "a"})


@pytest.mark.parametrize("output_format", FORMATS)
def test_no_format_passes_an_escape_code_on(hostile, output_format):
    assert "\x1b" not in render(hostile, output_format)


def test_the_note_gives_cost_lines_status_and_fix_within_a_screen(analyse):
    note = render(analyse(DEMO, SHOP), "text")
    assert "1. 601 ms · sleep · corroborated" in note
    assert "PaymentsSdk.kt:14" in note
    assert ">   14 |     Thread.sleep(600)" in note
    assert "fix     " in note
    assert len(note.splitlines()) < 45


def test_later_findings_get_a_line_each_unless_shown_in_full(scene, analyse):
    main = scene.app().main
    for name in "abcde":
        with main.section(name):
            main.sleep(100)
    analysis = analyse(scene)
    assert text.render(analysis).count("fix   ") == 3
    assert text.render(analysis, in_full=True).count("fix   ") == 5


def test_the_page_has_a_source_section_only_with_source(analyse):
    assert "<h2>Source</h2>" in render(analyse(DEMO, SHOP), "html")
    assert "<h2>Source</h2>" not in render(analyse(DEMO), "html")


@pytest.mark.parametrize("output_format", FORMATS)
def test_a_redacted_result_keeps_the_lines_but_not_their_text(analyse, output_format):
    rendered = render(analyse(DEMO, SHOP).without_source(), output_format)
    assert "PaymentsSdk.kt" in rendered
    assert "usually up by then" not in rendered


def test_the_timeline_marks_the_findings_within_the_launch(analyse):
    boxes = {box.name: box for box in charts.timeline(analyse(DEMO)).boxes}
    assert boxes["Payments.connect"].kind == "finding"
    assert boxes["Payments.connect"].width == pytest.approx(77, abs=1)
    assert boxes["bindApplication"].kind == "slice"


def test_flames_share_a_caller_between_its_callees():
    def stack(weight, *names):
        return Stack(frames=[Frame(function=name) for name in names], weight=weight)

    anchor = Anchor(name="main", stacks=[stack(3, "a", "main"), stack(1, "b", "main")])
    shapes = [(b.name, b.row, b.left, b.width) for b in charts.flames(anchor).boxes]
    assert shapes == [("main", 0, 0, 100), ("a", 1, 0, 75), ("b", 1, 75, 25)]
