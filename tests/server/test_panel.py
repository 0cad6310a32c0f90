"""The panel in Chromium, beside the real Perfetto UI."""

import gzip
import json

from playwright.sync_api import expect

from agent.scripted import Reply

SELECTED = """async () => {
  const {engine} = app.trace, {eventId} = app.trace.selection.selection;
  const row = await engine.query(`SELECT name FROM slice WHERE id = ${eventId}`);
  return row.iter({}).get("name");
}"""


def press(page, name):
    page.get_by_role("button", name=name, exact=True).last.click()


def add_folder(page, folder, verb):
    page.get_by_role("tab", name="Codebases").click()
    press(page, "Add a folder")
    page.get_by_placeholder("/path/to/your/app").fill(str(folder))
    press(page, "Preview")
    expect(page.locator("dialog .card")).to_contain_text("source file")
    press(page, verb)
    expect(page.locator("dialog")).to_have_count(0)


def choose_model(page, name):
    page.locator(".composer summary").click()
    page.get_by_label("Model", exact=True).fill(name)
    page.keyboard.press("Enter")
    expect(page.locator(".composer summary")).to_contain_text(name)


def test_from_a_dropped_trace_to_an_export(page, client, demo, shop, tmp_path):
    page.goto(str(client.base_url))
    # Packed, since the panel knows the demo's own bytes, and would select its source.
    packed = tmp_path / "boot.pftrace.gz"
    packed.write_bytes(gzip.compress(demo.read_bytes()))
    page.locator("#trace-file").set_input_files(packed)
    expect(page.locator(".turn")).to_contain_text("No source was selected")

    add_folder(page, shop, "Add and use")
    cards = page.locator(".turn").last.locator(".finding")
    expect(cards.first.locator(".line.marked")).to_contain_text("Thread.sleep(600)")
    expect(cards.first.locator(".badge")).to_have_text("corroborated")
    cards.first.get_by_text("Evidence").click()
    cards.first.get_by_text("SQL", exact=True).first.click()
    expect(cards.first.locator("pre.plain")).to_contain_text("SELECT")
    page.get_by_text("Receipt").click()
    expect(page.locator(".turn-end")).to_contain_text("Verified in source2 of 2 findings")
    expect(page.locator(".turn-end")).not_to_contain_text(".kt")

    expect(page.locator(".cover")).to_be_hidden()
    timeline = page.frames[1]
    cards.first.locator("h3").click()
    timeline.wait_for_function("app.trace.selection.selection.kind === 'track_event'")
    assert timeline.evaluate(SELECTED) == "Payments.connect"
    expect(page.locator(".chip")).to_be_hidden()

    timeline.evaluate("""async () => {
      const row = await app.trace.engine.query("SELECT id FROM slice WHERE name = 'Session.save'");
      app.trace.selection.selectSqlEvent("slice", Number(row.iter({}).get("id")));
    }""")
    expect(page.locator(".chip")).to_contain_text("Session.save, 145 ms")
    page.get_by_label("Question").fill("Why is this slow?")
    page.keyboard.press("Enter")
    expect(page.locator(".turn-end")).to_have_count(2)
    expect(cards).to_have_count(1)
    expect(cards.locator(".line.marked")).to_contain_text("editor.commit()")

    page.get_by_label("Question").fill("half a thought")
    page.reload()
    expect(page.locator(".turn")).to_have_count(2)
    expect(page.get_by_label("Question")).to_have_value("half a thought")
    expect(page.locator(".composer summary")).to_contain_text("shop: stays on this machine")

    press(page, "Export")
    page.get_by_label("Leave out source text").check()
    with page.expect_download() as saved:
        press(page, "JSON")
    exported = saved.value.path().read_text(encoding="utf-8")
    assert json.loads(exported)["question"] == "Why is this slow?"
    assert "editor.commit" not in exported


def test_markup_stays_text(page, client, scene, tree, model, tmp_path):
    # Were one of these to become an element, it would ask our own server for this.
    bait, asked = f"{client.base_url}/bait", []
    page.on("request", lambda request: "bait" in request.url and asked.append(request.url))
    label = "<img src=bait onerror=alert(1)>"
    with scene.app().launch() as main, main.section(label):
        main.sleep(300)
    code = f'fun f() {{\n  trace("{label}") {{\n    Thread.sleep(300) // <b>bold</b>\n  }}\n}}\n'
    source = tree({"&lt;i&gt;.kt": f"import androidx.tracing.trace\n{code}"})
    model.script = [Reply(f"**Slow.** {label} ![x]({bait}) [go](javascript:alert(1))")]

    page.goto(str(client.base_url))
    add_folder(page, source, "Add and use")
    trace = scene.write(tmp_path / "scene.pftrace").read_bytes()
    file = {"name": f"{label}.pftrace", "mimeType": "application/octet-stream", "buffer": trace}
    page.locator("#trace-file").set_input_files(file)
    expect(page.locator(".finding code").first).to_have_text(label)
    expect(page.locator(".line.marked")).to_contain_text("<b>bold</b>")
    expect(page.locator("figcaption")).to_contain_text("&lt;i&gt;.kt")
    expect(page.locator(".trace-name")).to_contain_text(label)
    page.locator(".finding h3").click()
    expect(page.frame_locator("iframe").locator(".pf-details-shell")).to_contain_text(label)

    choose_model(page, "m")
    press(page, "Ask")
    expect(page.locator(".answer strong")).to_have_text("Slow.")
    expect(page.locator(".answer")).to_contain_text(f"{label} ![x](")
    expect(page.locator(".turn")).to_contain_text("this is a new conversation")
    page.get_by_role("tab", name="History").click()
    expect(page.locator(".entries").first).to_contain_text(label)
    assert page.locator(".panel :is(img, a, b), .trace-name img").count() == 0
    assert not asked


def test_adding_grants_only_where_it_says_so(page, serve, tree):
    client = serve(api_key="s3cret")
    client.headers["Authorization"] = "Bearer s3cret"
    page.goto(str(client.base_url))
    for key in ("wrong", "s3cret"):
        page.get_by_label("API key").fill(key)
        page.keyboard.press("Enter")
        expect(
            page.get_by_text("That key was refused" if key == "wrong" else "Drop a")
        ).to_be_visible()

    choose_model(page, "m")
    add_folder(page, tree({"A.kt": "class A"}, "located"), "Add and locate")
    page.locator(".toolbar select").select_option("provider_send")
    add_folder(page, tree({"A.kt": "class A"}, "only-added"), "Add")
    add_folder(page, tree({"A.kt": "class A", "B.kt": "class B"}, "sent"), "Add and use")
    located, only_added, sent = client.ok("GET", "/codebases")["codebases"]
    assert [bool(each["grant"]) for each in (located, only_added, sent)] == [False, False, True]
    expect(page.locator(".codebase > header input:checked")).to_have_count(2)

    path = f"/codebases/{sent['codebaseId']}"
    client.ok("PATCH", f"{path}/selection", excludeGlobs=["B.kt"])
    client.ok("PATCH", f"{path}/consent", sendToProvider=True)
    client.ok("PATCH", f"{path}/selection", excludeGlobs=[])
    page.reload()
    press(page, "Authorize current selection")
    page.locator("dialog").get_by_role("button", name="Allow sending").click()
    expect(page.get_by_text("stale grant")).to_have_count(0)
    assert client.ok("GET", path)["providerGrantScopeCurrent"]

    page.get_by_role("tab", name="History").click()
    page.keyboard.press("ArrowRight")
    choose_model(page, "another")
    expect(page.locator(".composer summary")).to_contain_text("locate only")


def test_findings_show_while_a_model_works_and_it_can_be_cancelled(page, serve, model):
    client = serve(model="m")
    page.route("**/perfetto/**", lambda route: route.abort())  # slow, and not needed here
    page.goto(str(client.base_url))
    press(page, "Try the demo")
    expect(page.locator(".trace-name")).to_contain_text("demo-startup")
    assert client.ok("GET", "/analyses") == {"analyses": []}
    press(page, "Analyse")
    expect(page.locator(".finding")).to_have_count(2)
    expect(page.locator(".turn .working")).to_contain_text("Asking m")
    press(page, "Cancel")
    expect(page.locator(".overview .badge")).to_have_text("cancelled")
    expect(page.locator(".finding")).to_have_count(2)


def test_the_api_page_is_drawn_from_the_openapi_document(page, client):
    page.goto(f"{client.base_url}/docs")
    page.get_by_text("Start Analysis").click()
    expect(page.get_by_role("cell", name="codeAwareMode")).to_be_visible()


def test_notes_and_documents_come_up_on_a_finding(page, client, demo, shop, tree, tmp_path):
    wiki = tree({"acme.md": "# Acme\nPayments.connect needs a <b>warm</b> socket.\n"}, "wiki")
    page.goto(str(client.base_url))
    page.get_by_role("tab", name="Knowledge").click()
    press(page, "Add a folder")
    page.get_by_label("Folder").fill(str(wiki))
    press(page, "Add")
    page.get_by_label("Use", exact=True).check()
    add_folder(page, shop, "Add and use")
    (tmp_path / "start.gz").write_bytes(gzip.compress(demo.read_bytes()))
    page.locator("input[type=file]").first.set_input_files(tmp_path / "start.gz")
    first = page.locator(".finding").first
    expect(first).to_contain_text("needs a <b>warm</b> socket")

    first.get_by_role("button", name="Add a note").click()
    page.locator("dialog textarea").fill("The vendor insists.")
    page.get_by_label("Accept findings at this line").check()
    press(page, "Add")
    expect(page.locator("dialog")).to_have_count(0)
    press(page, "Ask")
    expect(page.get_by_text("Accepted by a note")).to_be_visible()
    page.get_by_role("tab", name="Knowledge").click()
    expect(page.locator(".card", has_text="The vendor insists.").last).to_contain_text("current")
