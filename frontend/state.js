// What the views share. A reload loses none of it: the place is in the address, the focus in the
// tab's history, the choices in the browser's storage, and the rest comes from the server.

import * as api from "./api.js";
import { dismissToast } from "./dialogs.js";

/** @typedef {typeof state} State */
/** @typedef {{view: string, traceId: string | null, analysisId: string | null}} Place */

/** @type {Focus} */
export const WHOLE_TRACE = { part: null, process: null, selection: null, revision: null };
const CHOICES = "tracepin.choices";
/** @type {{keys: (keyof State)[], listener: () => unknown}[]} */
const listeners = [];

const choices = {
  codebaseIds: /** @type {string[]} */ ([]),
  knowledgeSourceIds: /** @type {string[]} */ ([]),
  useServerSources: true,
  // Null leaves it to the server's setting. "" is the built-in analyst.
  model: /** @type {string | null} */ (null),
  mode: /** @type {Analysis["mode"]} */ ("auto"),
  locateOnly: false,
  // The model for which sending was chosen. It does not carry over to another.
  sendTo: /** @type {string | null} */ (null),
};
Object.assign(choices, JSON.parse(localStorage.getItem(CHOICES) ?? "{}"));

export const state = {
  view: "findings",
  traceId: /** @type {string | null} */ (null),
  // The latest analysis of the conversation that is shown; and that analysis, once it is loaded.
  analysisId: /** @type {string | null} */ (null),
  analysis: /** @type {Analysis | null} */ (null),
  focus: WHOLE_TRACE,
  choices,

  setup: /** @type {Api<"Setup">} */ ({}),
  codebases: /** @type {Codebase[]} */ ([]),
  documents: /** @type {Api<"Collection">[]} */ ([]),
  // The upload that `traceId` names, and the name of a file on its way to the server.
  trace: /** @type {Api<"Upload"> | null} */ (null),
  uploading: /** @type {string | null} */ (null),
  isRunning: false,
  // An analysis that was asked as a follow-up, but began anew since consent had changed.
  restartedId: /** @type {string | null} */ (null),
  // Each goes up when what the server holds of that kind has changed.
  traceVersion: 0,
  historyVersion: 0,
  knowledgeVersion: 0,

  theme: "light",
  // A narrow screen shows either the timeline or the panel.
  isTimelineInFront: false,
};

/** @param {Partial<State>} changes */
export function update(changes) {
  const keys = /** @type {(keyof State)[]} */ (Object.keys(changes));
  const changed = keys.filter((key) => state[key] !== changes[key]);
  Object.assign(state, changes);
  for (const each of [...listeners]) {
    if (each.keys.some((key) => changed.includes(key))) each.listener();
  }
}

/**
 * Calls `listener` now, and whenever one of `keys` changes.
 * @type {(keys: (keyof State)[], listener: () => unknown) => void}
 */
export function watch(keys, listener) {
  listeners.push({ keys, listener });
  listener();
}

/** @param {"traceVersion" | "historyVersion" | "knowledgeVersion"} key */
export const renew = (key) => update({ [key]: state[key] + 1 });

/** @param {Partial<typeof choices>} changes */
export function choose(changes) {
  const chosen = { ...state.choices, ...changes };
  localStorage.setItem(CHOICES, JSON.stringify(chosen));
  update({ choices: chosen });
}

/** @type {(key: "codebaseIds" | "knowledgeSourceIds", id: string, isUsed: boolean) => void} */
export function use(key, id, isUsed) {
  const others = state.choices[key].filter((each) => each !== id);
  choose({ [key]: isUsed ? [...others, id] : others });
}

/**
 * Moves to a place, which Back then leaves. A null `focus` is taken from the analysis there.
 * @param {Partial<Place>} changes
 * @param {{focus?: Focus | null, replace?: boolean}} [how]
 */
export function go(changes, { focus = history.state, replace = false } = {}) {
  const { view, traceId, analysisId } = { ...state, ...changes };
  const given = Object.entries({ view, traceId, analysisId }).filter(([, value]) => value);
  const address = `#${new URLSearchParams(/** @type {string[][]} */ (given))}`;
  const isSame = replace || address === location.hash;
  history[isSame ? "replaceState" : "pushState"](focus, "", address);
  dismissToast();
  followAddress();
}

export function followAddress() {
  const found = new URLSearchParams(location.hash.slice(1));
  const named = (/** @type {string} */ key) => found.get(key)?.match(/^\w+$/)?.[0] ?? null;
  const focus = history.state ?? WHOLE_TRACE;
  update({
    view: named("view") ?? "findings",
    traceId: named("traceId"),
    analysisId: named("analysisId"),
    focus: isEqual(focus, state.focus) ? state.focus : focus,
    isTimelineInFront: false,
  });
}

export const hasOwnFocus = () => history.state !== null;

/** @param {Partial<Focus>} changes */
export function focusOn(changes) {
  const focus = { ...state.focus, ...changes };
  history.replaceState(focus, "");
  update({ focus });
}

/** The command line and other tabs change these too. */
export async function loadSources() {
  const [{ codebases }, { knowledgeSources: documents }] = await Promise.all([
    api.get("/codebases"),
    api.get("/knowledge"),
  ]);
  update({
    codebases: isEqual(codebases, state.codebases) ? state.codebases : codebases,
    documents: isEqual(documents, state.documents) ? state.documents : documents,
  });
}

/** @type {(a: unknown, b: unknown) => boolean} */
export const isEqual = (a, b) => JSON.stringify(a) === JSON.stringify(b);
