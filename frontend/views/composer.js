// Where a question is asked: above it what it is about, and below it what it would use and send.

import * as api from "../api.js";
import { all, button, field, fill, h, icon, iconButton, select } from "../dom.js";
import { chooseMapping, chooseRevision } from "../opening.js";
import { analyseUnasked, ask, labelOf, processOf, reach } from "../question.js";
import { choose, focusOn, go, state, update, watch } from "../state.js";
import { names } from "../units.js";
import { findFolder } from "./codebase.js";

const DRAFT = "tracepin.draft";
const DEPTHS = { fast: "Fast: likeliest scene", auto: "Auto", full: "Full: every scene" };
const CONTROLS = [modelControl, sourceControl, depthControl, mappingControl, revisionControl];

export function composer() {
  const text = h("textarea", { rows: 1, "aria-label": "Question" });
  const submit = h("button.primary");
  text.value = sessionStorage.getItem(DRAFT) ?? "";
  text.oninput = () => sessionStorage.setItem(DRAFT, text.value);
  text.onkeydown = (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    submit.click();
  };
  submit.onclick = async ({ detail }) => {
    if (detail > 1) return;
    const question = text.value;
    await ask({ question: question.trim() || null });
    if (text.value !== question) return;
    text.value = "";
    sessionStorage.removeItem(DRAFT);
  };

  watch(["focus", "analysisId", "traceId", "isRunning"], () => {
    const { focus, analysisId, traceId, isRunning } = state;
    submit.disabled = !traceId || isRunning;
    submit.textContent = analysisId || focus.selection ? "Ask" : "Analyse";
    const whole = analysisId ? "Ask a follow-up, or select a slice" : "What is slow? (optional)";
    text.placeholder = focus.selection ? "Ask about the selection" : whole;
  });
  const about = { "aria-label": "Ask" };
  return h("section.composer", about, subject(), h(".ask", text, submit), uses());
}

/** Puts the keyboard on one of the composer's controls. @param {string} key */
export function showControl(key) {
  // The form for a comparison has a list of its own.
  if (!(state.view === "compare" && key === "process")) go({ view: "findings" });
  const [control] = all(document, `.view:not([hidden]) [data-key="${key}"]`);
  control?.closest("details")?.setAttribute("open", "");
  control?.focus();
  if (control instanceof HTMLSelectElement) control.showPicker?.();
}

function subject() {
  const element = h(".subject", { role: "group", "aria-label": "What the question is about" });
  let parts = /** @type {string[]} */ ([]);
  let processes = /** @type {Process[]} */ ([]);
  let listed = "";

  function redraw() {
    const { focus, traceId, analysis } = state;
    const { selection } = focus;
    const clear = iconButton("close", "Clear the selection", () => {
      focusOn({ selection: null });
      all(document, ".ask textarea")[0].focus();
    });
    const label = selection && labelOf(selection);
    element.hidden = !traceId;
    fill(
      element,
      h("small", "About"),
      parts.length > 1 && partControl(parts),
      processControl(processes),
      label
        ? h(".chip", { title: label }, icon("pin"), h("span", label), clear)
        : h("small.whole", analysis?.comparison ? `all of ${analysis.trace.name}` : "whole trace"),
    );
  }

  // After any run, whose cached answers then make it quick.
  watch(["trace", "focus", "isRunning"], async () => {
    const { trace, isRunning, focus } = state;
    const wanted = JSON.stringify([trace?.id, focus.part]);
    if (wanted === listed) return;
    processes = [];
    if (!trace) parts = [];
    listed = isRunning ? "" : wanted;
    redraw();
    if (!trace || isRunning) return;
    // A file that cannot be read has no lists, and its analysis says why.
    const [inFile, inPart] = await Promise.allSettled([
      api.get(`/traces/${trace.id}/parts`),
      api.get(`/traces/${trace.id}/processes`, { part: focus.part }),
    ]);
    if (listed !== wanted) return;
    parts = inFile.status === "fulfilled" ? inFile.value.parts : [];
    processes = inPart.status === "fulfilled" ? inPart.value.processes : [];
    redraw();
  });
  watch(["traceId", "focus", "analysis"], redraw);
  return element;
}

/** @param {string[]} parts */
function partControl(parts) {
  const chosen = state.focus.part ?? state.analysis?.trace.part ?? parts[0];
  /** Another recording, with processes and times of its own. @param {string} part */
  function onchange(part) {
    go({ analysisId: null }, { focus: { ...state.focus, part, process: null, selection: null } });
    return analyseUnasked();
  }
  const choices = parts.map((each) => [each, each]);
  return Object.assign(select("part", choices, chosen, onchange), { ariaLabel: "Part" });
}

/** @param {Process[]} listed */
function processControl(listed) {
  const { focus, analysis } = state;
  const chosen = processOf(focus);
  const keyOf = (/** @type {Process} */ { name, pid }) => `${pid ?? name}`;
  const isListed = !chosen || listed.some((each) => keyOf(each) === keyOf(chosen));
  const processes = isListed ? listed : [chosen, ...listed];
  const app = analysis?.trace.process;
  const choices = [
    ["", app && !app.isNamed ? `${app.name} (automatic)` : "The likeliest app"],
    ...processes.map((each) => [keyOf(each), each.pid ? `${each.name} (${each.pid})` : each.name]),
  ];
  const onchange = (/** @type {string} */ key) =>
    focusOn({
      process: processes.find((each) => keyOf(each) === key) ?? null,
      selection: focus.selection?.process ? null : focus.selection,
    });
  const control = select("process", choices, chosen ? keyOf(chosen) : "", onchange);
  return Object.assign(control, { ariaLabel: "Process" });
}

function uses() {
  const [summary, controls, obstacles] = [h("summary"), h(".options"), h(".stack")];
  watch(["choices", "codebases", "documents", "traceId", "trace", "focus"], () => {
    fill(summary, h(".uses", whatIsSent(), whatIsUsed()));
    fill(obstacles, inTheWay());
    // Later, so that the control which a Tab is moving to has the focus by then.
    setTimeout(() =>
      fill(
        controls,
        CONTROLS.map((control) => control()),
      ),
    );
  });
  return [h("details", summary, controls), obstacles];
}

function whatIsSent() {
  const { model, sourceNames, sentCodebases, sentDocuments } = reach();
  if (!model) return h("p", icon("lock"), "Built-in analyst: nothing leaves this machine");
  const sent = [
    "the question and trace data",
    sourceNames.length > 0 && "paths and names in the source",
    sentCodebases.length > 0 && `the text of ${names(sentCodebases)}`,
    sentDocuments.length > 0 && `passages of ${names(sentDocuments)}`,
  ];
  const hasText = sentCodebases.length + sentDocuments.length > 0;
  const said = `Sent to ${model}: ${sent.filter(Boolean).join("; ")}`;
  return h(hasText ? "p.sends" : "p", icon("send"), said);
}

function whatIsUsed() {
  const { mode, sourceNames, sentCodebases, documents } = reach();
  const kept = sourceNames.filter((name) => !sentCodebases.some((each) => each.name === name));
  const { revision } = state.focus;
  const mapping = state.trace?.mappingName ?? state.setup.mapping;
  const used = [
    !sourceNames.length && "No source",
    kept.length > 0 && `${kept.join(", ")}: ${mode === "local" ? "read here" : "locate only"}`,
    sourceNames.length > 0 &&
      revision &&
      `Revision: ${revision.replace(/(?<=^\w{10})\w{30}$/, "")}`,
    documents.length > 0 && `Documents: ${names(documents)}`,
    mapping && `Mapping: ${mapping}`,
  ].filter(Boolean);
  return used.length > 0 && h("p", icon("folder"), used.join(" · "));
}

function inTheWay() {
  const { codebases, chosenMode, mode } = reach();
  const toCodebases = button("Codebases", () => go({ view: "codebases" }), "small");
  return [
    codebases
      .filter((each) => !each.rootAvailable)
      .map(({ name, codebaseId }) => {
        const find = button("Find the folder", () => findFolder(codebaseId), "small");
        return h("p.notice.bad", `The folder of ${name} is missing. `, find);
      }),
    chosenMode !== mode &&
      h("p.notice.info", "No source text is sent: no selected codebase allows it. ", toCodebases),
  ];
}

function modelControl() {
  const input = h("input", { "data-key": "model", placeholder: "None: built-in analyst" });
  input.value = reach().model;
  input.onchange = () => choose({ model: input.value.trim(), sendTo: null });
  return field("Model", input);
}

export function sourceControl() {
  const { model, chosenMode } = reach();
  const modes = model
    ? { metadata_only: "Locate only", provider_send: `Send granted text to ${model}` }
    : { local: "Read it on this machine", metadata_only: "Locate only" };
  const onchange = (/** @type {string} */ mode) =>
    choose(
      model
        ? { sendTo: mode === "provider_send" ? model : null }
        : { locateOnly: mode === "metadata_only" },
    );
  return field("Source text", select("source mode", Object.entries(modes), chosenMode, onchange));
}

function depthControl() {
  const onchange = (/** @type {string} */ mode) =>
    choose({ mode: /** @type {Analysis["mode"]} */ (mode) });
  return field("Depth", select("depth", Object.entries(DEPTHS), state.choices.mode, onchange));
}

function mappingControl() {
  const { trace } = state;
  if (!trace) return null;
  const remove = async () => update({ trace: await api.remove(`/traces/${trace.id}/mapping`) });
  const control = trace.mappingName
    ? button(`Remove ${trace.mappingName}`, remove, "", { "data-key": "mapping" })
    : button("Give a mapping", chooseMapping, "", { "data-key": "mapping" });
  return h(".field", h("span", "R8 mapping"), control);
}

function revisionControl() {
  if (!state.trace || !reach().sourceNames.length) return null;
  const input = h("input", { "data-key": "revision", placeholder: "The folder as it is" });
  input.value = state.focus.revision ?? "";
  input.onchange = () => chooseRevision(input.value);
  return field("Tag or commit of the build", input);
}
