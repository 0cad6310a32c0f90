// Notes on code, and lessons from fixes.

import * as api from "../api.js";
import { prompt, Refusal } from "../dialogs.js";
import { badge, button, field, h, select } from "../dom.js";
import { advice } from "../prose.js";
import { renew, state } from "../state.js";
import { fileName, ms, size, when } from "../units.js";

const NOTE_TONES = { current: "good", stale: "warn", unchecked: "", retracted: "" };

const changed = () => renew("knowledgeVersion");

/** @param {import("./finding.js").Finding} finding */
export function noteButton({ card, analysis }) {
  const place = card.places.find((each) => each.isChief);
  if (!place || !state.codebases.some((each) => each.codebaseId === place.codebaseId)) return null;
  const said = h("small", { role: "status" });
  async function add() {
    if (place && (await addNote(place, analysis))) said.textContent = "Noted, for the next run.";
  }
  return h(".row", button("Add a note", add, "link"), said);
}

/** @type {(place: Api<"Place">, analysis: Analysis) => Promise<boolean>} */
function addNote({ codebaseId, filePath, line, code }, { id: analysisId }) {
  const [text, accepts] = [h("textarea", { required: true }), h("input", { type: "checkbox" })];
  const shown = code.find((each) => each.number === line)?.pieces.map(([, piece]) => piece);
  const fields = [
    shown && h("pre.plain", shown.join("").trim()),
    field("Note", text, "It is pinned to this code, wherever it moves."),
    h("label.check", accepts, "Accept findings at this line"),
  ];
  return prompt(`A note on ${fileName(filePath)}:${line}`, fields, "Add", () => {
    const note = { codebaseId, analysisId, at: `${filePath}:${line}`, text: text.value };
    return api.post("/notes", { ...note, accepts: accepts.checked }).then(changed);
  });
}

/** @param {Api<"Note">} note */
export function noteCard(note) {
  const reason = h("input", { required: true });
  const retract = () =>
    prompt("Retract this note", field("Why it no longer holds", reason), "Retract", () =>
      api.post(`/notes/${note.id}/retract`, { reason: reason.value }).then(changed),
    );
  const approve = () => api.post(`/notes/${note.id}/approve`).then(changed);
  return h(
    "section.card",
    h(
      "header",
      h("code", `${fileName(note.filePath)}:${note.lineRange.start}`),
      badge(note.state, NOTE_TONES[note.state]),
      note.accepts && badge("accepts", "info"),
      !note.approved && badge("suggested", "warn"),
    ),
    h("p", note.text),
    note.reason && h("small", note.state === "retracted" ? note.reason : advice(note.reason)),
    note.state !== "retracted" &&
      h(".row", !note.approved && button("Approve", approve), button("Retract", retract)),
  );
}

/** @param {Api<"Lesson">} lesson */
export function lessonCard(lesson) {
  const { kind, onMainThread, inStartup } = lesson.signals;
  const amount = lesson.unit === "ms" ? ms : size;
  const signs = [kind, onMainThread && "main thread", inStartup && "startup"].filter(Boolean);
  const approve = () => api.post(`/lessons/${lesson.id}/approve`).then(changed);
  const remove = () =>
    prompt("Delete this lesson?", h("p", lesson.fix), "Delete", () =>
      api.remove(`/lessons/${lesson.id}`).then(changed),
    );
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
    h(".row", !lesson.approved && button("Approve", approve), button("Delete", remove)),
  );
}

export async function draftLesson() {
  const listed = (await api.get("/analyses", { limit: 200 })).analyses;
  const analyses = listed.filter((each) => each.status === "completed" && !each.isComparison);
  const otherThan = (/** @type {string} */ id) => {
    const traceId = analyses.find((each) => each.id === id)?.traceId;
    return analyses.filter((each) => each.traceId !== traceId);
  };
  const earlier = analyses[0] && otherThan(analyses[0].id)[0];
  if (!earlier) {
    throw new Refusal("A lesson needs analyses of two recordings: before a fix, and after it.");
  }
  const choices = (/** @type {typeof analyses} */ some) =>
    some.map((each) => [each.id, `${each.traceName}, ${when(each.createdAt)}`]);
  const afterFor = (/** @type {string} */ id) =>
    select("after", choices(otherThan(id)), otherThan(id)[0].id);
  const after = afterFor(earlier.id);
  const before = select("before", choices(analyses), earlier.id, (id) => {
    after.replaceChildren(...afterFor(id).options);
    after.selectedIndex = 0;
  });
  const fix = h("textarea", { required: true });
  const fields = [
    field("Before the fix", before),
    field("After it", after),
    field("The change", fix),
  ];
  await prompt("Draft a lesson", fields, "Draft", () =>
    api
      .post("/lessons", { beforeId: before.value, afterId: after.value, fix: fix.value })
      .then(changed),
  );
}
