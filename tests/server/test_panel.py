"""The panel in Chromium: getting in, opening things, and reading the answer."""

import gzip
import re
import subprocess

from playwright.sync_api import expect

from agent.scripted import Reply
from codebases.test_history import NEWEST, OLD, SYNC, commit, dump
from server.panel import Panel
from tracepin.server.context import Launch
from tracepin.server.keys import SignInCode

OBFUSCATED = """----- pid 7 at 2026-01-01 10:00:00 -----
Cmd line: com.example.shop

"main" prio=5 tid=1 Sleeping
  at java.lang.Thread.sleep(Native method)
  at a.b.c(SourceFile:1)
  at android.app.ActivityThread.main(ActivityThread.java:1)
"""
OBFUSCATED += f"  at {'long.' * 60}Init.main(Init.java:1)\n"
MAPPING = """com.example.shop.PaymentsSdk -> a.b:
    1:1:void awaitHandshake():14:14 -> c
"""
BUSY = """import androidx.tracing.trace
class Feed {
  fun load() {
    trace("Feed.load") {
      Json.parse()
      Images.decode()
    }
  }
}
"""


def test_the_printed_address_signs_in_and_outlasts_a_restart(browser, serve):
    code = SignInCode()
    client = serve(Launch(code=code))
    address = f"{client.base_url}/#code={code.text}"
    with browser.new_context() as first, browser.new_context() as second:
        page, late = first.new_page(), second.new_page()
        page.goto(str(client.base_url))
        expect(page.get_by_label("API key")).to_be_visible(timeout=120_000)
        page.goto(address)  # in the same tab, so only the hash changes
        expect(page.get_by_text("Drop a trace")).to_be_visible(timeout=120_000)
        assert (code.text in page.url, first.cookies()) == (False, [])
        client.stop_server()
        client.run_server()
        page.reload()
        expect(page.get_by_text("Drop a trace")).to_be_visible(timeout=120_000)

        late.goto(address)
        key = client.headers["Authorization"].removeprefix("Bearer ")
        for shown, typed in [("was used already", "wrong"), ("That key was refused", key)]:
            expect(late.get_by_text(shown)).to_be_visible(timeout=120_000)
            late.get_by_label("API key").fill(typed)
            late.keyboard.press("Enter")
        expect(late.get_by_text("Drop a trace")).to_be_visible(timeout=120_000)


def test_from_a_trace_to_its_lines_and_an_export(panel, demo, shop, tmp_path):
    page = panel.visit()
    # Packed, since the panel knows the demo's own bytes, and would select its source.
    (tmp_path / "boot.gz").write_bytes(gzip.compress(demo.read_bytes()))
    panel.open(tmp_path / "boot.gz")
    expect(panel.turn).to_contain_text("No source was selected")
    panel.answer_to(lambda: panel.add_folder(shop))
    first = panel.cards.first
    expect(first.locator(".line.marked")).to_contain_text("Thread.sleep(600)")
    expect(first.locator(".badge")).to_have_text("corroborated")
    first.get_by_text("Evidence").click()
    first.get_by_text("SQL", exact=True).first.click()
    expect(first.locator("pre.plain")).to_contain_text("SELECT")
    page.get_by_text("Receipt").click()
    expect(page.locator(".turn-end")).to_contain_text("Verified in source2 of 2 findings")
    expect(page.locator(".turn-end")).not_to_contain_text(".kt")

    panel.press("Export")
    page.get_by_label("Leave out source text").check()
    exported = panel.save("JSON").read_text(encoding="utf-8")
    assert ("PaymentsSdk.kt" in exported, "Thread.sleep(600)" in exported) == (True, False)


def test_of_two_uploads_the_one_chosen_last_wins(panel, demo):
    page, held = panel.visit(), []
    page.route("**/api/traces", held.append, times=1)
    panel.give("Open trace", demo.with_name("demo-scroll.pftrace"))
    expect(page.locator(".trace-name")).to_contain_text("Uploading demo-scroll")
    with page.expect_event("requestfailed", lambda request: request.url.endswith("/traces")):
        panel.open(demo)
        held[0].continue_()
    expect(page.locator(".trace-name")).to_contain_text("demo-startup")
    expect(panel.toast).to_have_count(0)


def test_a_pasted_report_takes_a_mapping_by_a_button(panel, shop, tmp_path):
    panel.use(shop)
    page = panel.visit()
    page.get_by_role("textbox", name="Paste a report").fill("Dear team, it is slow.")
    panel.press("Open the report")
    expect(page.locator(".welcome .notice.bad")).to_be_visible()
    page.get_by_role("textbox", name="Paste a report").fill(OBFUSCATED)
    panel.answer_to(lambda: panel.press("Open the report"))
    expect(page.locator("pre.report")).to_contain_text("at a.b.c(")
    assert page.locator("pre.report").bounding_box()["x"] == 0
    expect(panel.cards.first.locator(".badge")).to_have_text("no source found")
    expect(panel.turn).not_to_contain_text("--mapping")

    (tmp_path / "mapping.txt").write_text(MAPPING)
    panel.answer_to(lambda: panel.give("Give a mapping", tmp_path / "mapping.txt"))
    expect(panel.cards.first.locator(".line.marked")).to_contain_text("Thread.sleep(600)")
    page.reload()
    expect(panel.uses).to_contain_text("Mapping: mapping.txt")


def test_an_old_builds_revision_is_confirmed_by_a_button(panel, tmp_path):
    commit(tmp_path / "shop", {SYNC: OLD}, "v1.2.0")
    commit(tmp_path / "shop", {SYNC: NEWEST})
    panel.use(tmp_path / "shop")
    page = panel.visit()
    page.get_by_role("textbox", name="Paste a report").fill(dump(6))
    panel.answer_to(lambda: panel.press("Open the report"))
    card = panel.cards.first
    expect(card.locator(".badge")).to_have_text("compatible")
    expect(card.locator("figcaption")).to_contain_text("now at line 17")
    expect(panel.turn).not_to_contain_text("--revision")
    panel.answer_to(lambda: panel.press("Use this revision"))
    page.reload()
    expect(panel.uses).to_contain_text("Revision: v1.2.0")
    expect(card.locator(".badge")).to_have_text("corroborated")


def test_a_compatible_finding_gives_its_probe(panel, scene, tree, tmp_path):
    with scene.app().launch() as main, main.section("Feed.load"):
        main.run(300)
    source = tree({"Feed.kt": BUSY})
    panel.use(source)
    panel.visit()
    panel.open(scene.write(tmp_path / "busy.pftrace"))
    card = panel.cards.first
    expect(card.locator(".badge")).to_have_text("compatible")
    expect(card.locator(".role", has_text="cause")).to_have_count(0)
    expect(card.locator(".doubts li").first).to_be_visible()
    panel.press("Write a probe")
    expect(card.locator(".probe")).to_contain_text(re.compile("tracepin record .*com.example.shop"))
    subprocess.run(["git", "apply", panel.save("Save probe.diff")], cwd=source, check=True)
    assert {"5", "6"} <= set(re.findall(r"tp:Feed.kt:(\d+)", (source / "Feed.kt").read_text()))


def test_markup_stays_text(panel, scene, tree, model, tmp_path):
    # Were one of these to become an element, it would ask our own server for this.
    bait, asked = f"{panel.client.base_url}/bait", []
    panel.page.on("request", lambda request: "bait" in request.url and asked.append(request.url))
    label = "<img src=bait onerror=alert()>"
    with scene.app().launch() as main, main.section(label):
        main.sleep(300)
    code = f'fun f() {{\n  trace("{label}") {{\n    Thread.sleep(300) // <b>bold</b>\n  }}\n}}\n'
    panel.use(tree({"&lt;i&gt;.kt": f"import androidx.tracing.trace\n{code}"}))
    model.script = [Reply(f"**Slow.** {label} ![x]({bait}) [go](javascript:alert()) --mapping")]

    page = panel.with_timeline().visit()
    trace = scene.write(tmp_path / "scene.pftrace").read_bytes()
    panel.open({"name": f"{label}.pftrace", "mimeType": "text/plain", "buffer": trace})
    expect(page.locator(".finding code").first).to_have_text(label)
    expect(page.locator(".line.marked")).to_contain_text("<b>bold</b>")
    expect(page.locator("figcaption")).to_contain_text("&lt;i&gt;.kt")
    expect(page.locator(".trace-name")).to_contain_text(label)
    page.locator(".finding h3").click()
    expect(page.frame_locator("iframe").locator(".pf-details-shell")).to_contain_text(label)

    panel.choose_model("m")
    panel.ask()
    expect(page.locator(".answer strong")).to_have_text("Slow.")
    expect(page.locator(".answer")).to_contain_text(f"{label} ![x](")
    expect(page.locator(".turn")).to_contain_text("this is a new conversation")
    panel.tab("History")
    expect(page.locator(".entries").first).to_contain_text(label)
    assert page.locator(".panel :is(img, a, b), .trace-name img, .answer button").count() == 0
    assert not asked


def test_a_run_can_be_cancelled_and_a_restart_ends_one(page, serve, model):
    panel = Panel(page, serve(model="m"))
    panel.visit()
    panel.press("Try the demo")
    expect(page.locator(".trace-name")).to_contain_text("demo-startup")
    assert panel.client.ok("GET", "/analyses") == {"analyses": []}
    panel.press("Analyse")
    expect(panel.turn.locator(".working")).to_contain_text("Asking m")
    page.reload()
    expect(panel.cards).to_have_count(2)
    panel.press("Cancel")
    expect(page.locator(".overview .badge")).to_have_text("cancelled")
    expect(panel.cards).to_have_count(2)

    panel.press("Ask")
    expect(panel.turn.locator(".working")).to_contain_text("Asking m")
    panel.client.stop_server()
    expect(panel.turn).to_contain_text("Waiting for the server to come back")
    panel.client.run_server()
    expect(panel.turn.locator(".turn-end")).to_be_visible()
    expect(panel.button("Ask")).to_be_enabled()


def test_the_api_page_is_drawn_from_the_openapi_document(page, client):
    page.goto(f"{client.base_url}/docs")
    page.get_by_text("Start Analysis").click()
    expect(page.get_by_role("cell", name="codeAwareMode")).to_be_visible()
