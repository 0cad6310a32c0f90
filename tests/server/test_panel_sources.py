"""The panel in Chromium: codebases, knowledge, and what is sent."""

import json
import threading

from playwright.sync_api import expect

from agent.scripted import Reply
from scenes import Scene
from server.panel import Panel
from tracepin import extras
from tracepin.domain.events import progress

SDK = "app/src/main/java/com/example/shop/PaymentsSdk.kt"


def test_adding_grants_only_where_it_says_so_and_only_once(panel, tree):
    page, client = panel.visit(), panel.client
    panel.choose_model("m")
    panel.add_folder(tree({"A.kt": "class A"}, "located"), "Add and locate")
    page.locator(".toolbar select").select_option("provider_send")
    panel.add_folder(tree({"A.kt": "class A"}, "only-added"), "Add")
    panel.add_folder(folder := tree({"A.kt": "class A", "B.kt": "class B"}, "sent"))
    expect(page.locator(".codebase > header input:checked")).to_have_count(2)
    panel.press("Add a folder")
    panel.dialog.get_by_label("Folder", exact=True).fill(str(folder))
    page.keyboard.press("Enter")
    expect(panel.dialog).to_contain_text("sent: 2 source files")
    panel.press("Add")
    expect(panel.dialog).to_contain_text("registered already")
    located, only_added, sent = client.ok("GET", "/codebases")["codebases"]
    assert [bool(each["grant"]) for each in (located, only_added, sent)] == [False, False, True]

    path = f"/codebases/{sent['codebaseId']}"
    client.ok("PATCH", f"{path}/selection", excludeGlobs=["B.kt"])
    client.ok("PATCH", f"{path}/consent", sendToProvider=True)
    client.ok("PATCH", f"{path}/selection", excludeGlobs=[])
    page.reload()
    page.get_by_role("button", name="Authorize current selection").click()
    panel.confirm("Allow sending")
    assert client.ok("GET", path)["providerGrantScopeCurrent"]

    panel.tab("Findings")
    expect(panel.uses).to_contain_text("the text of sent")
    expect(panel.uses).to_contain_text("located: locate only")
    panel.choose_model("another")
    expect(panel.uses).not_to_contain_text("the text of")


def test_what_is_said_to_be_sent_follows_the_grant(panel, shop, demo, model):
    model.script = [Reply("Done.")]
    consent = f"/codebases/{panel.use(shop, sendToProvider=True)}/consent"
    page = panel.visit()
    panel.choose_model("m", "provider_send")
    panel.give("Open trace", demo)
    expect(panel.uses).to_contain_text("the text of shop")
    assert panel.ask()["usage"]["sourceBytesSent"]

    panel.tab("Codebases")
    panel.press("Revoke sending")
    panel.tab("Findings")
    expect(page.locator(".composer")).to_contain_text("No source text is sent")
    expect(panel.uses).not_to_contain_text("the text of")
    assert panel.ask()["sourceUseDecision"]["codeAwareMode"] == "metadata_only"
    assert "usually up by then" not in str(model.bodies[-1])

    calls = len(model.bodies)
    panel.client.ok("PATCH", consent, sendToProvider=True)
    panel.press("Ask")
    expect(panel.toast).to_contain_text("changed elsewhere")
    expect(panel.uses).to_contain_text("the text of shop")
    assert len(model.bodies) == calls


def test_a_moved_folder_is_found_and_a_deleted_one_saved_first(panel, shop, demo):
    client, codebase_id = panel.client, panel.use(shop, sendToProvider=True)
    client.ok("POST", "/notes", codebaseId=codebase_id, at=f"{SDK}:14", text="The vendor insists.")
    page = panel.visit()
    panel.open(demo)
    moved = shop.rename(shop.with_name("elsewhere"))
    panel.press("Ask")
    expect(panel.toast).to_contain_text("The folder of 'shop'")
    expect(panel.toast).not_to_contain_text("tracepin codebase")
    panel.toast.get_by_role("button", name="Find the folder").click()
    panel.dialog.get_by_label("Folder").fill(str(moved))
    panel.press("Use it")
    expect(panel.dialog).to_contain_text("Allow sending shop?")
    panel.confirm("Cancel")
    assert not client.ok("GET", f"/codebases/{codebase_id}")["grant"]
    panel.ask()
    expect(panel.cards.first).to_contain_text("The vendor insists.")

    panel.tab("Codebases")
    panel.press("Delete shop")
    expect(panel.dialog).to_contain_text("erases its 1 note and")
    saved = json.loads(panel.save("Save the notes and audit first").read_bytes())
    assert saved["notes"][0]["text"] == "The vendor insists."
    assert {"registered", "moved", "read"} <= {event["action"] for event in saved["audit"]}
    panel.confirm("Delete")
    expect(page.get_by_text("No codebases yet")).to_be_visible()
    panel.tab("Findings")
    panel.ask()
    expect(panel.toast).to_have_count(0)


def test_the_index_badge_is_true_at_every_step(panel, shop, monkeypatch):
    # The packages are here, so a pause stands in for their download.
    is_installed = threading.Event()

    def install(_, emit=None):
        if not is_installed.is_set():
            emit(progress("Installing packages: fetching lancedb"))
            is_installed.wait(120)

    monkeypatch.setattr(extras, "is_installed", lambda _: is_installed.is_set())
    monkeypatch.setattr(extras, "can_install", lambda: True)
    monkeypatch.setattr(extras, "require", install)
    codebase_id = panel.use(shop)
    page = panel.visit()
    panel.tab("Codebases")
    row = page.get_by_role("group", name="Index")
    panel.press("Build index")
    expect(panel.dialog).to_contain_text("480 MB")
    assert not panel.client.ok("GET", f"/codebases/{codebase_id}/index")["building"]
    panel.confirm("Install and build")
    expect(row).to_contain_text("fetching lancedb")
    page.reload()
    expect(row.locator(".badge")).to_have_text("installing")
    is_installed.set()
    expect(row.locator(".badge")).to_have_text("up to date")

    (shop / SDK).write_text("class Other")
    page.reload()
    expect(row.locator(".badge")).to_have_text("files have changed")
    panel.press("Reindex")
    page.get_by_role("checkbox", name="shop").uncheck()  # draws the card anew
    expect(row.locator(".badge")).to_have_text("up to date")
    shop.rename(shop.with_name("elsewhere"))
    panel.tab("History")
    panel.tab("Codebases")
    expect(row.locator(".badge")).to_have_text("not checked")


def test_a_truncated_index_waits_to_be_accepted(page, serve, tree):
    panel = Panel(page, serve(max_index_files=2))
    files = {"Cache.kt": "fun warm() {}", "Main.kt": "fun start() {\n  warm()\n}"}
    panel.client.ok("POST", f"/codebases/{panel.use(tree(files))}/reindex", vectors=False)
    tree({"New.kt": "fun added() {}"})
    panel.visit()
    panel.tab("Codebases")
    row = page.get_by_role("group", name="Index")
    panel.press("Reindex")
    expect(row).to_contain_text("lacks files")
    panel.press("Accept")
    expect(row).not_to_contain_text("lacks files")
    expect(row).to_contain_text("truncated")

    page.get_by_text("Callers and callees").click()
    page.get_by_label("Class or function").fill("warm")
    panel.press("Find")
    expect(page.get_by_text("Main.kt:2")).to_be_visible()


def test_a_note_is_pinned_to_the_code_that_was_shown(panel, shop, demo):
    panel.use(shop)
    page = panel.visit()
    panel.open(demo)
    sdk, session = shop / SDK, (shop / SDK).with_name("Session.kt")
    sdk.write_text("\n\n" + sdk.read_text())
    session.write_text(session.read_text().replace("commit", "apply"))

    def write_note(card):
        card.get_by_role("button", name="Add a note").click()
        panel.dialog.get_by_label("Note", exact=True).fill("The vendor insists.")
        page.get_by_label("Accept findings at this line").check()
        panel.button("Add").dblclick()

    write_note(panel.cards.last)
    expect(panel.dialog).to_contain_text("has changed since that analysis")
    panel.confirm("Cancel")
    write_note(panel.cards.first)
    expect(panel.dialog).to_have_count(0)
    [note] = panel.client.ok("GET", "/notes")["notes"]
    assert note["lineRange"]["start"] == 16
    panel.answer_to(lambda: panel.press("Run again"))
    expect(page.get_by_text("Accepted by a note")).to_be_visible()
    panel.tab("Knowledge")
    expect(page.locator(".card", has_text="The vendor insists.").last).to_contain_text("current")


def test_documents_are_picked_confirmed_and_in_the_receipt(panel, picks, demo, tree, model):
    model.script = [Reply("Done.")]
    picks(tree({"acme.md": "# Acme\nPayments.connect needs a <b>warm</b> socket.\n"}, "wiki"))
    page = panel.visit()
    panel.tab("Knowledge")
    panel.press("Add a folder")
    panel.press("Choose a folder")
    expect(panel.dialog.locator("strong")).to_have_text("wiki")
    panel.button("Add").dblclick()
    expect(page.get_by_role("checkbox", name="wiki")).to_be_checked()
    panel.press("Allow sending")
    panel.confirm("Cancel")
    [wiki] = panel.client.ok("GET", "/knowledge")["knowledgeSources"]
    assert not wiki["sendToProvider"]
    panel.press("Allow sending")
    panel.confirm("Allow sending")

    panel.open(demo)
    expect(panel.cards.first).to_contain_text("needs a <b>warm</b> socket")
    panel.choose_model("m")
    expect(panel.uses).to_contain_text("passages of wiki")
    sent = panel.ask()["usage"]["documentBytesSent"]
    panel.turn.get_by_text("Receipt").click()
    expect(panel.turn).to_contain_text(f"1 folder, 1 passage citedDocuments sent{sent} bytes")


def test_a_lesson_takes_two_recordings(panel, analyse, demo):
    analyse(demo)
    page = panel.visit()
    panel.tab("Knowledge")
    panel.press("Draft a lesson")
    expect(panel.toast).to_contain_text("two recordings")
    fixed = Scene()
    with fixed.app().launch() as main:
        main.run(20)
    analyse(fixed)
    panel.press("Draft a lesson")
    expect(page.get_by_label("After it").locator("option")).to_contain_text(["scene.pftrace"])
    expect(page.get_by_label("After it").locator("option")).to_have_count(1)
    page.get_by_label("The change").fill("Connect later.")
    panel.confirm("Draft")
    expect(page.locator(".card", has_text="Connect later.")).to_contain_text("helped")
