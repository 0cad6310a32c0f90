// Earlier conversations, the command line's too, and the traces that the server has copies of.

import * as api from "../api.js";
import { prompt } from "../dialogs.js";
import { badge, button, empty, fill, h, iconButton, working } from "../dom.js";
import { prose } from "../prose.js";
import { labelOf } from "../question.js";
import { go, renew, state, WHOLE_TRACE, watch } from "../state.js";
import { size, when } from "../units.js";
import { statusBadge } from "./turn.js";

/** @typedef {Api<"AnalysisEntry">} Entry */

const PAGE = 100;

export function historyView() {
  const element = h(".page", working("Loading"));
  let limit = PAGE;

  async function redraw() {
    const [{ analyses }, { traces }] = await Promise.all([
      api.get("/analyses", { limit }),
      api.get("/traces"),
    ]);
    const more = () => {
      limit += PAGE;
      return redraw();
    };
    fill(
      element,
      analyses.length
        ? [h("h2", "Conversations"), conversationsOf(analyses).map(conversation)]
        : empty("No analyses yet", h("p", "Each is kept here, those of the command line too.")),
      analyses.length === limit &&
        h(".row", button("Show older", more, "", { "data-key": "more" })),
      traces.length > 0 && [h("h2", "Traces"), h("ul.entries", traces.map(traceEntry))],
    );
  }

  const keys = /** @type {const} */ (["view", "isRunning", "historyVersion", "traceVersion"]);
  watch([...keys], () => state.view === "history" && redraw());
  return element;
}

/** The latest conversation first, and in each the first turn first. @param {Entry[]} newestFirst */
function conversationsOf(newestFirst) {
  const byId = new Map(newestFirst.map((each) => [each.id, each]));
  /** @type {(entry: Entry) => Entry} */
  const firstOf = (entry) => {
    const parent = byId.get(entry.parentId ?? "");
    return parent ? firstOf(parent) : entry;
  };
  return [...Map.groupBy(newestFirst, firstOf).values()].map((turns) => turns.toReversed());
}

/** @param {Entry[]} turns */
function conversation(turns) {
  const [{ traceName, isComparison }] = turns;
  const head = h("li.head", h("strong", traceName), isComparison && badge("comparison", "info"));
  return h("ul.entries.conversation", { "aria-label": traceName }, head, turns.map(turnEntry));
}

/** @param {Entry} entry */
function turnEntry(entry) {
  const { id, traceId, question, selection, parentId, isComparison } = entry;
  const about = Object.values(selection).some((value) => value !== null) && labelOf(selection);
  const asked = question ?? (isComparison ? "Did it get slower?" : "What is slow?");
  const content = [
    h("span.row", h("span.asked", asked), statusBadge(entry), h("small", when(entry.createdAt))),
    about && h("span.gist.about", about),
    h("span.gist", prose(entry.summary)),
  ];
  async function remove() {
    await api.remove(`/analyses/${id}`);
    if (id === state.analysisId) go({ analysisId: parentId }, { focus: null, replace: true });
    renew("historyVersion");
  }
  const open = () => go({ traceId, analysisId: id, view: "findings" }, { focus: null });
  const effect = "The source lines that it quotes go with it. The rest of its conversation stays.";
  return row(content, id, id === state.analysisId, open, ["analysis", effect, remove]);
}

/** @param {Api<"Upload">} trace */
function traceEntry({ id, name, sizeBytes }) {
  const content = h("span.row", h("strong", name), h("small", size(sizeBytes)));
  async function remove() {
    await api.remove(`/traces/${id}`);
    renew(id === state.traceId ? "traceVersion" : "historyVersion");
  }
  const open = () =>
    go({ traceId: id, analysisId: null, view: "findings" }, { focus: WHOLE_TRACE });
  const effect = "Only the server's copy goes. Its analyses stay.";
  return row(content, id, id === state.traceId, open, ["trace", effect, remove]);
}

/**
 * @param {Child} content
 * @param {string} id
 * @param {boolean} isOpen
 * @param {() => void} open
 * @param {[what: string, effect: string, remove: () => unknown]} deletion
 */
function row(content, id, isOpen, open, [what, effect, remove]) {
  const title = `Delete this ${what}`;
  return h(
    "li",
    button(content, open, "entry", { "aria-current": isOpen, "data-key": id }),
    iconButton("trash", title, () => prompt(`${title}?`, h("p", effect), "Delete", remove)),
  );
}
