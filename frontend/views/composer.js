// Where a question is asked, with the choices that go with it.

import * as api from "../api.js";
import { field, fill, h, icon, iconButton } from "../dom.js";
import * as shared from "../state.js";
import { clearSelection } from "../timeline.js";
import { chosenDocuments } from "./knowledge.js";

const { choose, chosenModel, state, update, watch } = shared;
const DRAFT = "tracepin.draft";
const BUDGETS = { fast: "Fast: likeliest scene", auto: "Auto", full: "Full: every scene" };

// Each gives a `control` for the options, if it has one, and its fields of the `request`.
const OPTIONS = [
  { control: modelControl, request: () => ({ model: chosenModel() || null }) },
  { control: sourceControl, request: shared.sourceRequest },
  { request: () => ({ knowledgeSourceIds: chosenDocuments() }) },
  { control: budgetControl, request: () => ({ mode: state.choices.mode }) },
  { control: processControl, request: () => ({ process: state.process || null }) },
];

/** Starts a run, which follows the conversation on show unless `isFresh`. */
export async function ask({ question = null, isFresh = false, isAutomatic = false } = {}) {
  if (isAutomatic && (chosenModel() || !state.traceId)) return;
  const { traceId, analysisId, selection } = state;
  const body = Object.assign({ question }, ...OPTIONS.map((option) => option.request()));
  if (selection && !isAutomatic) {
    body.selection = { startTs: selection.startTs, endTs: selection.endTs };
  }
  const isFollowUp = analysisId && !isFresh && !isAutomatic;
  const started = await (isFollowUp
    ? api.post(`/analyses/${analysisId}/follow-up`, { ...body, restartIfConsentChanged: true })
    : api.post("/analyses", { ...body, traceId }));
  const restartedId = isFollowUp && !started.parentId ? started.id : null;
  update({ analysisId: started.id, restartedId, view: "findings" });
}

export function composer() {
  const text = h("textarea", {
    rows: 1,
    "aria-label": "Question",
    value: sessionStorage.getItem(DRAFT) ?? "",
    oninput: () => sessionStorage.setItem(DRAFT, text.value),
    onkeydown: (event) => {
      if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
      event.preventDefault();
      submit.click();
    },
  });
  const [chip, submit] = [h(".chip"), h("button.primary")];
  const [summary, controls] = [h("summary"), h(".options")];

  async function onsubmit(event) {
    event.preventDefault();
    if (state.isRunning) return;
    submit.disabled = true;
    await ask({ question: text.value.trim() || null }).finally(redraw);
    text.value = "";
    sessionStorage.removeItem(DRAFT);
  }

  function redraw() {
    const { selection, analysisId, traceId, isRunning } = state;
    const clear = iconButton("close", "Clear the selection", clearSelection);
    fill(chip, selection && [icon("pin"), h("span", selection.label), clear]).hidden = !selection;
    submit.disabled = !traceId || Boolean(isRunning);
    submit.textContent = analysisId || selection ? "Ask" : "Analyse";
    text.placeholder = selection
      ? "Ask about the selection"
      : analysisId
        ? "Ask a follow-up, or select a slice or range first"
        : "What is slow? (optional)";
  }

  watch(["selection", "analysisId", "traceId", "isRunning"], redraw);
  watch(["traceId"], () => update({ process: null }));
  watch(["choices", "codebases", "traceId", "process"], () => {
    fill(summary, h("span", chosenModel() || "Built-in analyst"), sourceSummary());
    // Later, so that the control which a Tab is moving to has the focus by then.
    setTimeout(() =>
      fill(
        controls,
        OPTIONS.map((option) => option.control?.()),
      ),
    );
  });
  const box = h(".ask", text, submit);
  return h("form.composer", { onsubmit }, chip, box, h("details", summary, controls));
}

function sourceSummary() {
  const names = [...shared.chosenFolders(), ...shared.chosenCodebases().map((each) => each.name)];
  if (!names.length) return h("span", "No source");
  const mode = shared.sourceMode();
  const use = { local: "stays on this machine", metadata_only: "locate only" }[mode];
  const said = `${names.join(", ")}: ${use ?? `text is sent to ${chosenModel()}`}`;
  return h(use ? "span" : "span.sends", said);
}

function select(key, choices, value, onchange) {
  const options = Object.entries(choices).map(([each, title]) =>
    h("option", { value: each }, title),
  );
  return h(
    "select",
    { "data-key": key, value, onchange: ({ target }) => onchange(target.value) },
    options,
  );
}

function input(key, placeholder, value, onchange) {
  return h("input", {
    "data-key": key,
    placeholder,
    value,
    onchange: ({ target }) => onchange(target.value.trim()),
    // Enter settles the value. It must not start a run with choices that nobody has seen yet.
    onkeydown: (event) => event.key === "Enter" && (event.preventDefault(), event.target.blur()),
  });
}

function modelControl() {
  const onchange = (model) => choose({ model, sendTo: null });
  return field("Model", input("model", "None: built-in analyst", chosenModel(), onchange));
}

export function sourceControl() {
  const model = chosenModel();
  const modes = model
    ? { metadata_only: "Locate only", provider_send: `Send granted text to ${model}` }
    : { local: "Read it on this machine", metadata_only: "Locate only" };
  const onchange = (mode) =>
    choose(
      model
        ? { sendTo: mode === "provider_send" ? model : null }
        : { locateOnly: mode === "metadata_only" },
    );
  return field("Source text", select("source mode", modes, shared.sourceMode(), onchange));
}

function budgetControl() {
  return field(
    "Depth",
    select("budget", BUDGETS, state.choices.mode, (mode) => choose({ mode })),
  );
}

function processControl() {
  const onchange = (process) => update({ process });
  return field("Process", input("process", "Chosen from the trace", state.process ?? "", onchange));
}
