"""The panel in Chromium: the breakdown, by pointer, by keyboard and on a phone."""

import pytest
from playwright.sync_api import expect

FEED = """import androidx.tracing.trace
class Feed {
  fun load() = trace("Feed.load") {
    Thread.sleep(400)
  }
  fun parse() = trace("Json.parse") { }
}
"""


@pytest.fixture
def start(panel, scene, tree, tmp_path):
    """A start in which `Json.parse` takes little under each of two callers."""
    with scene.app().launch() as main:
        for caller, sleep_ms, parse_ms in [("Feed.load", 400, 30), ("Cart.load", 0, 40)]:
            with main.section(caller):
                main.sleep(sleep_ms) if sleep_ms else main.run(5)
                with main.section("Json.parse"):
                    main.run(parse_ms)
    panel.use(tree({"Feed.kt": FEED}))
    return scene.write(tmp_path / "start.pftrace")


def test_a_cell_shows_its_slice_its_code_and_its_finding(panel, start):
    page = panel.with_timeline().visit()
    panel.open(start)
    chart, said = page.locator(".breakdown"), page.locator(".breakdown .node")
    chart.get_by_role("treeitem", name="Feed.load").click()
    panel.expect_selected("Feed.load")
    expect(said.locator(".line.marked")).to_contain_text("Thread.sleep(400)")
    panel.press("Finding 1")
    expect(panel.cards.first).to_be_focused()

    panel.press("Bottom up")
    chart.get_by_role("treeitem", name="Json.parse, 70.0 ms").click()
    panel.expect_selected("Json.parse")
    expect(panel.chip).to_contain_text("Json.parse, 40.0 ms")
    expect(said.locator(".line.marked")).to_contain_text('trace("Json.parse")')
    expect(chart.get_by_role("treeitem", name="Cart.load, 40.0 ms")).to_be_visible()


def test_on_a_phone_with_only_a_keyboard(panel, start):
    page = panel.page
    page.set_viewport_size({"width": 360, "height": 740})
    panel.visit()
    panel.open(start)
    page.get_by_role("tab", name="Findings").focus()
    focused = page.locator(":focus")
    for _ in range(12):
        if focused.get_attribute("role") == "treeitem":
            break
        page.keyboard.press("Tab")
    for _ in range(8):
        if focused.get_attribute("aria-label").startswith("Feed.load"):
            break
        page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(panel.chip).to_contain_text("Feed.load")
    question = page.get_by_label("Question", exact=True)
    assert panel.answer_to(lambda: question.press("Enter"))["selection"]["name"] == "Feed.load"

    is_cut_off = "views => views.some((each) => each.scrollWidth > each.clientWidth)"
    page.get_by_role("tab", name="Findings").focus()
    for shown in ["Threshold", "Edit selection", "Draft a lesson", "Conversations", "Export"]:
        page.keyboard.press("ArrowRight")
        expect(page.get_by_role("tabpanel")).to_contain_text(shown)
        assert not page.locator("body, .bar, .page, .turns, .composer").evaluate_all(is_cut_off)
    panel.press("Timeline")
    expect(page.locator(".timeline")).to_be_visible()
    expect(page.locator(".panel")).to_be_hidden()
