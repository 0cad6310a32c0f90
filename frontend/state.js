// What the views share. A reload loses none of it: the place is in the address, the choices are in
// the browser's storage, and the rest comes from the server.

import * as api from "./api.js";
import { reporting } from "./dom.js";

const PLACE = ["view", "traceId", "analysisId"];
const CHOICES = "tracepin.choices";
const listeners = [];

export const state = {
  view: null,
  traceId: null,
  // The latest analysis of the conversation that is shown.
  analysisId: null,
  setup: null,
  codebases: [],
  // The upload that `traceId` names, and the name of a file on its way to the server.
  trace: null,
  uploading: null,
  isRunning: false,
  // An analysis that was asked as a follow-up, but began anew since consent had changed.
  restartedId: null,
  process: null,
  theme: null,
  // What is selected in the timeline: {label, startTs, endTs}.
  selection: null,
  choices: {
    codebaseIds: [],
    useServerSources: true,
    // Undefined until chosen, which leaves it to the server's setting. "" is the built-in analyst.
    model: undefined,
    mode: "auto",
    locateOnly: false,
    // The model for which sending was chosen. It does not carry over to another.
    sendTo: null,
    ...JSON.parse(localStorage.getItem(CHOICES)),
  },
};

export function update(changes) {
  const changed = Object.keys(changes).filter((key) => state[key] !== changes[key]);
  Object.assign(state, changes);
  const place = PLACE.filter((key) => state[key]).map((key) => [key, state[key]]);
  history.replaceState(null, "", `#${new URLSearchParams(place)}`);
  for (const { keys, listener } of [...listeners]) {
    if (keys.some((key) => changed.includes(key))) listener();
  }
}

/** Calls `listener` now, and whenever one of `keys` changes. */
export function watch(keys, listener) {
  listeners.push({ keys, listener: reporting(listener) });
  listeners.at(-1).listener();
}

export function choose(changes) {
  const choices = { ...state.choices, ...changes };
  localStorage.setItem(CHOICES, JSON.stringify(choices));
  update({ choices });
}

export function placeInAddress() {
  const found = new URLSearchParams(location.hash.slice(1));
  return Object.fromEntries(PLACE.map((key) => [key, found.get(key)?.match(/^\w+$/)?.[0] ?? null]));
}

export async function loadCodebases() {
  update({ codebases: (await api.get("/codebases")).codebases });
}

export const chosenModel = () => state.choices.model ?? state.setup.model ?? "";

export const chosenCodebases = () =>
  state.codebases.filter((each) => state.choices.codebaseIds.includes(each.codebaseId));

/** Those of `serve --source`; or, for the demo's trace, its app. */
export function chosenFolders() {
  const { choices, setup, traceId } = state;
  if (setup.sources.length) return choices.useServerSources ? setup.sources : [];
  return traceId === setup.demoTraceId && !chosenCodebases().length ? ["demo-shop"] : [];
}

/** The mode for whatever source is selected. */
export function sourceMode() {
  const { locateOnly, sendTo } = state.choices;
  if (chosenModel()) return sendTo === chosenModel() ? "provider_send" : "metadata_only";
  return locateOnly ? "metadata_only" : "local";
}

/** The fields of a request that say which source a run gets. */
export function sourceRequest() {
  const codebaseIds = chosenCodebases().map((each) => each.codebaseId);
  const useServerSources = chosenFolders().length > 0;
  const codeAwareMode = codebaseIds.length || useServerSources ? sourceMode() : "off";
  return { codebaseIds, useServerSources, codeAwareMode };
}
