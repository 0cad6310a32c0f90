"""The steps that a user of the panel takes."""

import json

from playwright.sync_api import expect

_SELECT = """async (name) => {
  const row = await app.trace.engine.query(`SELECT id FROM slice WHERE name = '${name}'`);
  app.trace.selection.selectSqlEvent("slice", Number(row.iter({}).get("id")));
}"""
_SELECTED = """async () => {
  const {eventId} = app.trace.selection.selection;
  const row = await app.trace.engine.query(`SELECT name FROM slice WHERE id = ${eventId ?? -1}`);
  return row.numRows() ? row.iter({}).get("name") : null;
}"""


class Panel:
    def __init__(self, page, client):
        self.page, self.client = page, client
        self.turn = page.locator(".turn").last
        self.cards = self.turn.locator(".finding")
        self.chip, self.uses = page.locator(".chip"), page.locator(".uses")
        self.dialog, self.toast = page.locator("dialog"), page.locator(".toast")

    def visit(self):
        self.page.goto(str(self.client.base_url))
        return self.page

    def with_timeline(self):
        self.page.unroute("**/perfetto/index.html")
        return self

    def button(self, name):
        """A dialog comes last in the page."""
        return self.page.get_by_role("button", name=name, exact=True).last

    def press(self, name):
        self.button(name).click()

    def confirm(self, verb):
        self.dialog.get_by_role("button", name=verb, exact=True).click()
        expect(self.dialog).to_have_count(0)

    def tab(self, name):
        self.page.get_by_role("tab", name=name).click()

    def give(self, button, file):
        with self.page.expect_file_chooser() as chooser:
            self.press(button)
        chooser.value.set_files(file)

    def save(self, button):
        with self.page.expect_download() as saved:
            self.press(button)
        return saved.value.path()

    def answer_to(self, step):
        """Takes a step that starts a run, and gives the result once the panel shows it."""

        def starts_one(reply):
            last = reply.url.rpartition("/")[2]
            return reply.request.method == "POST" and last in {
                "analyses",
                "follow-up",
                "comparisons",
            }

        with self.page.expect_response(starts_one) as started:
            step()
        assert started.value.ok, started.value.text()
        result = self.client.finish(started.value.json()["id"])
        expect(self.page.locator(f"[data-analysis={result['id']}] .turn-end")).to_be_visible()
        return result

    def open(self, file):
        return self.answer_to(lambda: self.give("Open trace", file))

    def ask(self, question=""):
        self.page.get_by_label("Question", exact=True).fill(question)
        return self.answer_to(self.page.locator(".ask button").click)

    def add_folder(self, folder, verb="Add and use"):
        self.tab("Codebases")
        self.press("Add a folder")
        self.dialog.get_by_label("Folder", exact=True).fill(str(folder))
        self.confirm(verb)

    def use(self, folder, **more):
        """Registers and selects source ahead of the visit."""
        added = self.client.ok("POST", "/codebases", rootPath=str(folder), **more)["codebaseId"]
        choices = json.dumps({"codebaseIds": [added]})
        self.page.add_init_script(f"localStorage['tracepin.choices'] ??= {choices!r}")
        return added

    def choose_model(self, name, source_text=None):
        if not self.page.get_by_label("Model", exact=True).is_visible():
            self.uses.click()
        self.page.get_by_label("Model", exact=True).fill(name)
        self.page.keyboard.press("Enter")
        expect(self.uses).to_contain_text(f"Sent to {name}:")
        if source_text:
            self.page.locator(".composer").get_by_label("Source text").select_option(source_text)

    def choose_process(self, name):
        control = self.page.get_by_label("Process")
        control.select_option(control.locator("option", has_text=name).get_attribute("value"))

    @property
    def timeline(self):
        expect(self.page.locator(".cover")).to_be_hidden()
        return self.page.frames[-1]

    def select_slice(self, name):
        self.timeline.evaluate(_SELECT, name)
        expect(self.chip).to_contain_text(name)

    def expect_selected(self, name):
        for _ in range(600):
            if self.timeline.evaluate(_SELECTED) == name:
                return
            self.page.wait_for_timeout(100)
        raise AssertionError(f"The timeline has not selected {name}.")
