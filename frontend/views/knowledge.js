// Documents, notes and lessons.

import * as api from "../api.js";
import { prompt } from "../dialogs.js";
import { badge, button, fill, h, iconButton, tick, working } from "../dom.js";
import { loadSources, state, use, watch } from "../state.js";
import { counted, when } from "../units.js";
import { findFolder } from "./codebase.js";
import { folderField } from "./folder.js";
import { draftLesson, lessonCard, noteCard } from "./notes.js";

export function knowledgeView() {
  const [documents, rest] = [h(".stack"), h(".stack", working("Loading"))];
  watch(["documents", "choices"], () => {
    const add = button("Add a folder", addDocuments, "", { "data-key": "add" });
    const why =
      "A wiki or a vendor's notes, in Markdown or text. Findings cite the passages that mention them.";
    fill(documents, section("Documents", state.documents.map(documentsCard), add, why));
  });
  watch(["view", "knowledgeVersion"], async () => {
    if (state.view !== "knowledge") return;
    const [{ notes }, { lessons }] = await Promise.all([
      api.get("/notes"),
      api.get("/lessons"),
      loadSources(),
    ]);
    fill(
      rest,
      section(
        "Notes",
        notes.map(noteCard),
        null,
        "Choose “Add a note” on a finding in a registered codebase. It lasts while that code is the same.",
      ),
      section(
        "Lessons",
        lessons.map(lessonCard),
        button("Draft a lesson", draftLesson, "", { "data-key": "draft" }),
        "Draft one from the analyses before and after a fix. Once approved, it appears at like findings.",
      ),
    );
  });
  return h(".page", documents, rest);
}

/** @type {(title: string, cards: Child[], control: Child, why: string) => Child} */
function section(title, cards, control, why) {
  return [h(".toolbar", h("h2", title), control), cards.length ? cards : h("p", h("small", why))];
}

/** @param {Api<"Collection">} collection */
function documentsCard(collection) {
  const { knowledgeSourceId: id, name, rootAvailable, sendToProvider, indexedAt } = collection;
  const amount = `${counted(collection.passageCount, "passage")} in ${counted(collection.fileCount, "file")}`;
  const consent = (/** @type {boolean} */ is) =>
    api.post(`/knowledge/${id}/consent`, { sendToProvider: is }).then(loadSources);
  const effect =
    "In every run that uses these documents and a model, the passages that match go to that model, with secrets redacted.";
  const allow = () =>
    prompt(`Allow sending ${name}?`, h("p", effect), "Allow sending", () => consent(true));
  const remove = () =>
    prompt(`Delete ${name}?`, h("p", "Its index goes. The folder is not touched."), "Delete", () =>
      api.remove(`/knowledge/${id}`).then(loadSources),
    );
  const reindex = () => api.post(`/knowledge/${id}/reindex`).then(loadSources);
  const isUsed = state.choices.knowledgeSourceIds.includes(id);
  const key = (/** @type {string} */ what) => ({ "data-key": `${id} ${what}` });
  return h(
    "section.card",
    { "aria-label": name },
    h(
      "header",
      tick(h("h3", name), `${id} select`, isUsed, (is) => use("knowledgeSourceIds", id, is)),
      !rootAvailable && badge("folder missing", "bad"),
      sendToProvider && badge("may be sent", "warn"),
      iconButton("trash", `Delete ${name}`, remove),
    ),
    h("small", indexedAt ? `${amount}, indexed ${when(indexedAt)}` : "Not indexed"),
    h(
      ".row",
      rootAvailable
        ? button("Reindex", reindex, "", key("index"))
        : button("Find the folder", () => findFolder(id), "", key("index")),
      sendToProvider
        ? button("Revoke sending", () => consent(false), "", key("grant"))
        : rootAvailable && button("Allow sending", allow, "", key("grant")),
    ),
  );
}

function addDocuments() {
  const folder = folderField();
  const effect = h("small", "It is selected, and stays on this machine until you allow sending.");
  return prompt("Add documents", [folder.element, effect], "Add", async () => {
    const added = await api.post("/knowledge", folder.value());
    await loadSources();
    use("knowledgeSourceIds", added.knowledgeSourceId, true);
  });
}
