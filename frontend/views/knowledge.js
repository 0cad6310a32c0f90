// Documents, notes and lessons, and what they add to a finding's card.

import * as api from "../api.js";
import {
  badge,
  button,
  confirmed,
  counted,
  dialog,
  field,
  fill,
  h,
  ms,
  prose,
  size,
  when,
} from "../dom.js";
import { choose, state, update, watch } from "../state.js";

const NOTE_TONES = { current: "good", stale: "warn", unchecked: "", retracted: "" };

export const chosenDocuments = () => state.choices.knowledgeSourceIds ?? [];

export function knowledgeView() {
  const element = h(".page", h("p.working", h("span.spinner"), "Loading"));

  async function redraw() {
    const lists = ["/knowledge", "/notes", "/lessons"].map(api.get);
    const [{ knowledgeSources }, { notes }, { lessons }] = await Promise.all(lists);
    const known = knowledgeSources.map((each) => each.knowledgeSourceId);
    choose({ knowledgeSourceIds: chosenDocuments().filter((id) => known.includes(id)) });
    fill(
      element,
      section(
        "Documents",
        knowledgeSources.map(documentsCard),
        button("Add a folder", addDocuments),
        "A wiki or a vendor's notes, in Markdown or text. Findings cite the passages that mention them.",
      ),
      section(
        "Notes",
        notes.map(noteCard),
        null,
        "Choose “Add a note” on a finding in a registered codebase. It lasts while that code is the same.",
      ),
      section(
        "Lessons",
        lessons.map(lessonCard),
        button("Draft a lesson", draftLesson),
        "Draft one from the analyses before and after a fix. Once approved, it appears at like findings.",
      ),
    );
  }

  watch(["view", "knowledgeChangedAt"], () => state.view === "knowledge" && redraw());
  return element;
}

/** The part of a finding's card. */
export function remarks({ card, claim, analysis }) {
  const binding = analysis.sourceClaimBindings.find((each) => each.claimId === claim.id);
  const id = binding?.causeReferenceIds[0] ?? binding?.siteReferenceIds[0];
  const place = analysis.sourceReferences.find((each) => each.id === id);
  const isRegistered = state.codebases.some((each) => each.codebaseId === place?.codebaseId);
  return [
    h(
      "dl.facts",
      card.remarks.map(([title, text]) => [h("dt", title), h("dd", prose(text))]),
    ),
    isRegistered &&
      h(
        ".row",
        button("Add a note", () => addNote(place), "link"),
      ),
  ];
}

const changed = () => update({ knowledgeChangedAt: Date.now() });
const action = (label, work) => button(label, async () => (await work(), changed()));

function section(title, cards, control, advice) {
  return [
    h(".toolbar", h("h2", title), control),
    cards.length ? cards : h("p", h("small", advice)),
  ];
}

/** A dialog of fields. `send` gets their values by name, and may throw to keep it open. */
async function form(title, fields, verb, send) {
  await dialog(title, (close) => {
    async function onsubmit(event) {
      event.preventDefault();
      await send(Object.fromEntries(new FormData(event.target)));
      close();
    }
    const actions = h(
      ".actions",
      button("Cancel", () => close()),
      h("button.primary", verb),
    );
    return h("form.stack", { onsubmit }, fields, actions);
  });
  changed();
}

const tick = (label, attributes) =>
  h("label.check", h("input", { type: "checkbox", ...attributes }), label);

function documentsCard(each) {
  const id = each.knowledgeSourceId;
  const others = chosenDocuments().filter((other) => other !== id);
  const onchange = ({ target }) => {
    choose({ knowledgeSourceIds: target.checked ? [...others, id] : others });
    changed();
  };
  const size = `${counted(each.passageCount, "passage")} in ${counted(each.fileCount, "file")}`;
  const consent = () =>
    api.post(`/knowledge/${id}/consent`, { sendToProvider: !each.sendToProvider });
  async function remove() {
    const warning = "Its index goes. The folder itself is left alone.";
    if (await confirmed("Delete these documents?", warning, "Delete"))
      await api.remove(`/knowledge/${id}`);
  }
  return h(
    "section.card",
    h(
      "header",
      h("h3", each.name),
      !each.rootAvailable && badge("unavailable", "bad"),
      each.sendToProvider && badge("may be sent", "warn"),
      tick("Use", { checked: chosenDocuments().includes(id), onchange }),
    ),
    h("small", each.indexedAt ? `${size}, indexed ${when(each.indexedAt)}` : "Not indexed"),
    h(
      ".row",
      action("Reindex", () => api.post(`/knowledge/${id}/reindex`)),
      action(each.sendToProvider ? "Stop sending" : "Allow sending to a model", consent),
      action("Delete", remove),
    ),
  );
}

function addDocuments() {
  const hint = "It must lie under TRACEPIN_CODEBASE_ROOTS. Any other: tracepin knowledge add DIR.";
  const fields = field("Folder", h("input", { name: "rootPath", required: true }), hint);
  return form("Add documents", fields, "Add", (values) => api.post("/knowledge", values));
}

function noteCard(note) {
  const reason = field("Why it no longer holds", h("input", { name: "reason", required: true }));
  const send = (values) => api.post(`/notes/${note.id}/retract`, values);
  return h(
    "section.card",
    h(
      "header",
      h("code", `${note.filePath.split("/").at(-1)}:${note.lineRange.start}`),
      badge(note.state, NOTE_TONES[note.state]),
      note.accepts && badge("accepts", "info"),
      !note.approved && badge("suggested", "warn"),
    ),
    h("p", note.text),
    note.reason && h("small", note.reason),
    note.state !== "retracted" &&
      h(
        ".row",
        !note.approved && action("Approve", () => api.post(`/notes/${note.id}/approve`)),
        button("Retract", () => form("Retract this note", reason, "Retract", send)),
      ),
  );
}

function addNote({ codebaseId, filePath, lineRange }) {
  const at = `${filePath}:${lineRange.start}`;
  const fields = [
    field(
      "Note",
      h("textarea", { name: "text", required: true }),
      "It shows from the next analysis on.",
    ),
    tick("Accept findings at this line", { name: "accepts" }),
  ];
  const send = ({ text, accepts }) =>
    api.post("/notes", { codebaseId, at, text, accepts: Boolean(accepts) });
  return form(`A note on ${at.split("/").at(-1)}`, fields, "Add", send);
}

function lessonCard(lesson) {
  const { kind, onMainThread, inStartup } = lesson.signals;
  const amount = lesson.unit === "ms" ? ms : size;
  const signs = [kind, onMainThread && "main thread", inStartup && "startup"].filter(Boolean);
  return h(
    "section.card",
    h(
      "header",
      h("h3", signs.join(" · ")),
      lesson.helped ? badge("helped", "good") : badge("avoid", "bad"),
      !lesson.approved && badge("draft", "warn"),
    ),
    h("p", lesson.fix),
    h("small", `From ${amount(lesson.before)} to ${amount(lesson.after)} in ${lesson.measure}`),
    h(
      ".row",
      !lesson.approved && action("Approve", () => api.post(`/lessons/${lesson.id}/approve`)),
      action("Delete", () => api.remove(`/lessons/${lesson.id}`)),
    ),
  );
}

async function draftLesson() {
  const { analyses } = await api.get("/analyses");
  const choice = (name) =>
    h(
      "select",
      { name, required: true },
      analyses.map((each) =>
        h("option", { value: each.id }, `${each.traceName}, ${when(each.createdAt)}`),
      ),
    );
  const fields = [
    field("Before the fix", choice("beforeId")),
    field("After it", choice("afterId")),
    field("The change", h("textarea", { name: "fix", required: true })),
  ];
  await form("Draft a lesson", fields, "Draft", (values) => api.post("/lessons", values));
}
