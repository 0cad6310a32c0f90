"""The panel in Chromium: what a question is about."""

from playwright.sync_api import expect

from scenes import Scene


def launch(path, sleep_ms, package="com.example.shop"):
    scene = Scene()
    with scene.app(package).launch() as main, main.run(200).section("Payments.connect"):
        main.sleep(sleep_ms)
    return scene.write(path)


def about(result):
    names = [claim["anchors"][0]["name"] for claim in result["claims"]]
    return result["trace"]["process"]["name"], result["selection"].get("name"), names


def test_history_groups_a_conversation_which_outlasts_a_deleted_turn(panel, demo):
    page = panel.visit()
    panel.open(demo)
    panel.ask("Second?")
    panel.ask("Third?")
    panel.press("New conversation")
    panel.ask("Another?")
    panel.tab("History")
    latest, earlier = page.locator(".conversation").first, page.locator(".conversation").last
    expect(latest.locator(".asked")).to_have_text(["Another?"])
    expect(earlier.locator(".asked")).to_have_text(["What is slow?", "Second?", "Third?"])

    earlier.locator("li", has_text="Second?").get_by_label("Delete this analysis").click()
    panel.confirm("Delete")
    page.get_by_label("Delete this trace").click()
    panel.confirm("Delete")
    earlier.get_by_text("Third?").click()
    page.reload()
    expect(page.locator(".turn")).to_have_count(2)
    expect(page.locator(".question")).to_have_text(["Third?"])
    page.go_back()
    expect(earlier).to_be_visible()
    page.go_forward()

    panel.press("Ask")
    expect(panel.toast).to_contain_text("no copy of the trace")
    panel.give("Open trace", demo)
    expect(page.locator(".trace-name")).to_contain_text("demo-startup")
    assert panel.ask()["parentId"]
