"""The panel in Chromium: what a question is about."""

import zipfile

from playwright.sync_api import expect

from scenes import Scene


def launch(path, sleep_ms, package="com.example.shop"):
    scene = Scene()
    with scene.app(package).launch() as main, main.run(200).section("Payments.connect"):
        main.sleep(sleep_ms)
    clock = scene.process("com.example.clock").main
    with clock.section("Clock.tick"):
        clock.run(5)
    return scene.write(path)


def about(result):
    names = [claim["anchors"][0]["name"] for claim in result["claims"]]
    return result["trace"]["process"]["name"], result["selection"].get("name"), names


def test_a_question_is_about_what_the_chip_says(panel, scene, tmp_path):
    shop, mail = scene.app(), scene.process("com.example.mail")
    worker = shop.thread("prefetch")
    with shop.launch() as main, main.section("Payments.connect"):
        main.sleep(400)
    with worker.section("Banners.fetch"):
        worker.sleep(250)
    with mail.main.section("Inbox.sync"):
        mail.main.disk(150)
    page = panel.with_timeline().visit()
    whole = about(panel.open(scene.write(tmp_path / "three.pftrace")))
    assert whole == ("com.example.shop", None, ["Payments.connect"])

    panel.select_slice("Banners.fetch")
    expect(panel.chip).to_have_text("Banners.fetch, 250 ms, prefetch")
    assert about(panel.ask()) == ("com.example.shop", "Banners.fetch", ["Banners.fetch"])
    panel.select_slice("Inbox.sync")
    expect(page.get_by_label("Process")).to_have_value(str(mail.pid))
    page.get_by_label("Question", exact=True).fill("half a thought")
    page.reload()
    expect(page.get_by_label("Question", exact=True)).to_have_value("half a thought")
    panel.expect_selected("Inbox.sync")
    assert about(panel.ask()) == ("com.example.mail", "Inbox.sync", ["Inbox.sync"])
    panel.press("Export")
    assert "only the slice `Inbox.sync`" in panel.save("Markdown").read_text(encoding="utf-8")

    panel.press("Clear the selection")
    panel.expect_selected(None)
    assert about(panel.ask()) == whole

    panel.cards.first.locator("h3").click()
    panel.expect_selected("Payments.connect")
    assert about(panel.ask())[1] == "Payments.connect"
    panel.press("Clear the selection")
    panel.expect_selected(None)
    panel.select_slice("Payments.connect")

    # The timeline has put nothing of its own into the tab's history.
    for turns in (4, 3, 2, 1, 0):
        page.evaluate("history.back()")
        expect(page.locator(".turn")).to_have_count(turns)
    expect(page.get_by_text("Drop a trace")).to_be_visible()


def test_parts_and_processes_are_picked_from_lists(panel, tmp_path):
    with zipfile.ZipFile(tmp_path / "runs.zip", "w") as archive:
        archive.write(launch(tmp_path / "a", 300), "a.pftrace")
        archive.write(launch(tmp_path / "b", 500, "com.example.mail"), "b.pftrace")
    page = panel.visit()
    panel.open(tmp_path / "runs.zip")
    expect(panel.turn).not_to_contain_text("--part")
    panel.press("Choose a part")
    page.keyboard.press("Escape")
    part = page.get_by_label("Part", exact=True)
    expect(part).to_be_focused()
    second = panel.answer_to(lambda: part.select_option("b.pftrace"))
    assert second["trace"]["process"]["name"] == "com.example.mail"

    panel.choose_process("com.example.clock")
    page.reload()
    trace = panel.ask()["trace"]
    assert (trace["part"], trace["process"]["name"]) == ("b.pftrace", "com.example.clock")
    page.get_by_label("Process").select_option("")
    assert panel.ask()["trace"]["process"]["name"] == "com.example.mail"


def test_a_comparison_has_its_own_process_and_can_be_run_again(panel, shop, tmp_path):
    page = panel.visit()
    panel.open(launch(tmp_path / "earlier.pftrace", 300))
    panel.choose_process("com.example.clock")
    panel.tab("Compare")
    for side, name, sleep_ms in [("Baseline", "old", 1), ("Candidate", "new", 600)]:
        files = [launch(tmp_path / f"{name}-{n}.pftrace", sleep_ms + n) for n in range(3)]
        page.get_by_label(side, exact=True).set_input_files(files)
    form = page.get_by_role("tabpanel", name="Compare")
    expect(form.get_by_label("Process")).to_contain_text("com.example.shop")
    first = panel.answer_to(lambda: panel.press("Compare"))
    assert first["comparison"]["verdict"] == "regression"
    expect(panel.turn).to_contain_text("Baselineold-0.pftrace, old-1.pftrace, old-2.pftrace")

    panel.add_folder(shop, "Add")
    page.get_by_role("checkbox", name="shop").check()
    panel.tab("Findings")
    page.reload()
    again = panel.answer_to(lambda: panel.press("Run again"))
    assert again["comparison"]["baselineFiles"] == first["comparison"]["baselineFiles"]
    expect(panel.turn.locator(".overview")).to_contain_text("Regression.")
    expect(page.get_by_role("cell", name="PaymentsSdk.kt:14")).to_be_visible()
    expect(panel.cards.first).to_contain_text("+599 ms")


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
