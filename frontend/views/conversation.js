// The findings: an analysis and those that it follows up, oldest first.

import * as api from "../api.js";
import { explained } from "../dialogs.js";
import { button, empty, fill, h } from "../dom.js";
import { chooseTrace, tryDemo } from "../opening.js";
import { focusOf, reach } from "../question.js";
import { focusOn, go, hasOwnFocus, state, update, watch } from "../state.js";
import { composer } from "./composer.js";
import { pasteDialog } from "./trace.js";
import { isUnderWay, Turn } from "./turn.js";

export function conversationView() {
  const turns = h(".turns");
  let listening = new AbortController();
  // The turns on show, so that a follow-up leaves those before it as they are.
  let chain = /** @type {Turn[]} */ ([]);

  /** @param {string} lastId */
  async function chainTo(lastId) {
    const found = /** @type {Turn[]} */ ([]);
    for (let id = /** @type {string | null | undefined} */ (lastId); id; ) {
      const known = chain.find(({ analysis }) => analysis.id === id && !isUnderWay(analysis));
      try {
        found.unshift(known ?? new Turn(await api.get(`/analyses/${id}/cards`)));
      } catch (error) {
        // What a turn followed may be gone.
        if (found.length) break;
        throw error;
      }
      id = found[0].analysis.parentId;
    }
    return found;
  }

  async function redraw() {
    listening.abort();
    listening = new AbortController();
    const { signal } = listening;
    update({ analysis: null, ...(!state.analysisId && { isRunning: false }) });
    if (!state.analysisId) return fill(turns, introduction());
    try {
      const found = await chainTo(state.analysisId);
      signal.throwIfAborted();
      chain = found;
      const latest = chain[chain.length - 1];
      const elements = chain.map((turn) => turn.element);
      fill(turns, elements);
      latest.element.scrollIntoView();
      if (!hasOwnFocus()) focusOn(focusOf(latest.analysis));
      update({ analysis: latest.analysis, isRunning: isUnderWay(latest.analysis) });
      if (state.isRunning) await latest.listen(signal);
      signal.throwIfAborted();
      update({ analysis: latest.analysis, isRunning: false });
    } catch (error) {
      if (signal.aborted) return;
      update({ isRunning: false });
      const anew = button("New conversation", () => go({ analysisId: null }));
      const actions = h(".row", button("Try again", redraw), anew);
      fill(turns, empty("This analysis cannot be shown", h("p", explained(error)), actions));
    }
  }

  watch(["historyVersion"], () => {
    chain = [];
  });
  watch(["analysisId", "traceId", "historyVersion"], redraw);
  watch(["choices", "codebases"], () => state.analysisId || fill(turns, introduction()));
  return [turns, composer()];
}

function introduction() {
  /** @type {(title: string, ...text: Child[]) => HTMLElement} */
  const step = (title, ...text) => h("li", h("strong", title), h("p", text));
  const ways = [
    button("Choose a file", () => void chooseTrace(), "link"),
    ", ",
    button("paste a report", pasteDialog, "link"),
    " or ",
    button("try the demo", tryDemo, "link"),
    ".",
  ];
  const source = reach().sourceNames.join(", ");
  const add = button("Add its folder", () => go({ view: "codebases" }), "link");
  return h(
    ".introduction",
    h("h2", "What was slow, which line caused it, and how we know"),
    h(
      "ol",
      step("Open a trace", state.traceId ? "Done. Press Analyse below." : ways),
      step(
        "Choose the app's source",
        source ? `Done: ${source}.` : [add, " to get the lines behind each finding."],
      ),
      step(
        "Follow the time",
        "A click on the breakdown or a finding shows it in the timeline. " +
          "Select anything there to ask about it.",
      ),
    ),
  );
}
