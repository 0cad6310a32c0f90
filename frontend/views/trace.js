// The left side: where a trace is dropped or a report pasted, and then its timeline or its text.

import * as api from "../api.js";
import { dialog, explained, form, Refusal } from "../dialogs.js";
import { button, empty, field, fill, h, icon, working } from "../dom.js";
import { begin, chooseTrace, open, tryDemo, upload } from "../opening.js";
import { command } from "../prose.js";
import { state, update, watch } from "../state.js";
import * as timeline from "../timeline.js";
import { size } from "../units.js";

export function traceBar() {
  const name = h(".trace-name");
  watch(["trace", "uploading"], () => {
    const { trace, uploading } = state;
    document.title = trace ? `${trace.name} · Tracepin` : "Tracepin";
    if (uploading) fill(name, h("span.spinner"), h("span", `Uploading ${uploading}`));
    else fill(name, trace && [h("span", trace.name), h("small", size(trace.sizeBytes))]);
  });
  /** @type {(picture: Child, label: string, action: () => unknown, style?: string) => HTMLElement} */
  const tool = (picture, label, action, style) =>
    // Not busy while an upload lasts, so that another file can be chosen in its place.
    button([picture, h("span", label)], () => void action(), style, { "aria-label": label });
  const turn = () => update({ isTimelineInFront: !state.isTimelineInFront });
  const toggle = tool(icon("timeline"), "Timeline", turn, "when-narrow");
  watch(["isTimelineInFront", "traceId"], () => {
    toggle.ariaPressed = `${state.isTimelineInFront}`;
    toggle.hidden = !state.traceId;
    document.body.classList.toggle("timeline-in-front", state.isTimelineInFront);
  });
  return [
    name,
    toggle,
    tool(icon("paste"), "Paste a report", pasteDialog),
    tool(icon("upload"), "Open trace", chooseTrace),
  ];
}

export function traceView() {
  const cover = h(".cover");
  const element = h("section.timeline", { "aria-label": "Timeline" }, cover);
  const show = (/** @type {Child} */ content = null) => {
    fill(cover, content).hidden = !content;
  };
  let showing = new AbortController();
  let shownKey = "";

  watch(["traceId", "traceVersion", "focus"], async () => {
    const { traceId, traceVersion } = state;
    const { part } = state.focus;
    const key = JSON.stringify([traceId, traceVersion, part]);
    if (key === shownKey) return;
    shownKey = key;
    showing.abort();
    showing = new AbortController();
    const { signal } = showing;
    if (state.trace?.id !== traceId) update({ trace: null });
    if (!traceId) return show(welcome());
    show(working("Loading the timeline"));
    try {
      const trace = await api.get(`/traces/${traceId}`);
      signal.throwIfAborted();
      update({ trace });
      const { text } = await api.get(`/traces/${traceId}/text`);
      signal.throwIfAborted();
      if (text) return show(h("pre.report", { tabindex: 0, "aria-label": "The report" }, text));
      const bytes = api.bytes(`/traces/${traceId}/timeline`, { part }, signal);
      await timeline.load(element, trace.name, bytes, signal);
      show();
    } catch (error) {
      if (signal.aborted) return;
      if (error instanceof Refusal && error.code === "TRACE_NOT_FOUND") update({ trace: null });
      show(empty("No timeline", h("p", explained(error))));
    }
  });
  takeDropsAndPastes();
  return element;
}

function takeDropsAndPastes() {
  const dragging = (/** @type {boolean} */ is) => document.body.classList.toggle("dragging", is);
  addEventListener("dragover", (event) => {
    // A file field takes its own.
    if (!event.dataTransfer?.types.includes("Files") || state.view === "compare") return;
    event.preventDefault();
    dragging(true);
  });
  addEventListener("dragleave", ({ relatedTarget }) => relatedTarget || dragging(false));
  addEventListener("drop", (event) => {
    const isOurs = document.body.classList.contains("dragging");
    dragging(false);
    if (!isOurs) return;
    event.preventDefault();
    return open(event.dataTransfer?.files[0]);
  });
  addEventListener("paste", (event) => {
    const text = event.clipboardData?.getData("text/plain");
    const isInField = /** @type {Element} */ (event.target).closest("input, textarea");
    if (!text?.trim() || isInField || document.querySelector("dialog")) return;
    event.preventDefault();
    pasteDialog(text);
  });
}

/** @type {(text: string, close?: () => void) => HTMLElement} */
function pasteForm(text, close) {
  const box = h("textarea.paste", {
    required: true,
    rows: close ? 12 : 5,
    wrap: "off",
    spellcheck: "false",
    placeholder: "An ANR or thread dump, a stack, a StrictMode log or a leak trace",
    value: text,
  });
  const mapping = h("input", { type: "file" });
  const fields = [field("Paste a report", box), field("R8 mapping, if it is obfuscated", mapping)];
  const actions = [close && button("Cancel", close, "quiet"), h("button", "Open the report")];
  return form(fields, actions, async () => {
    const traceId = await upload(new File([box.value], "pasted.txt"), mapping.files?.[0]);
    close?.();
    begin(traceId);
  });
}

export const pasteDialog = (text = "") => dialog("A report", (close) => pasteForm(text, close));

function welcome() {
  const choose = button("Choose a trace", () => void chooseTrace(), "primary");
  return h(
    ".welcome",
    h(
      ".dropzone",
      icon("upload"),
      h("h2", "Drop a trace here"),
      h("p", "Perfetto, systrace, simpleperf, a method trace, a heap dump or a bug report."),
      h(".row", choose, button("Try the demo", tryDemo)),
      h("small", "No trace yet? ", command("tracepin record --scene startup --package YOUR.APP")),
    ),
    h(".card", pasteForm("")),
  );
}
