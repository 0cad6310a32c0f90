// Earlier analyses, the command line's too, and the traces that the server has copies of.

import * as api from "../api.js";
import { confirmed, empty, fill, h, iconButton, prose, size, when } from "../dom.js";
import { state, update, watch } from "../state.js";
import { statusBadge } from "./conversation.js";

export function historyView() {
  const element = h(".page", h("p.working", h("span.spinner"), "Loading"));

  async function redraw() {
    const [{ analyses }, { traces }] = await Promise.all([
      api.get("/analyses?limit=200"),
      api.get("/traces"),
    ]);
    const advice = h(
      "p",
      prose("Open a trace, or use `tracepin run`. Every analysis is kept here."),
    );
    fill(
      element,
      analyses.length
        ? [h("h2", "Analyses"), h("ul.entries", analyses.map(analysisEntry))]
        : empty("No analyses yet", advice),
      traces.length > 0 && [h("h2", "Traces"), h("ul.entries", traces.map(traceEntry))],
    );
  }

  function entry(place, content, { what, warning, path, isOpen, closed }) {
    async function remove() {
      if (!(await confirmed(`Delete this ${what}?`, warning, "Delete"))) return;
      await api.remove(path);
      if (isOpen) update(closed);
      await redraw();
    }
    const onclick = () => update({ ...place, view: "findings" });
    const open = h("button.entry", { "aria-current": isOpen, "data-key": path, onclick }, content);
    return h("li", open, iconButton("trash", `Delete this ${what}`, remove));
  }

  const analysisEntry = (each) =>
    entry(
      { traceId: each.traceId, analysisId: each.id },
      [
        h(
          "span.row",
          h("strong", each.traceName),
          statusBadge(each),
          h("small", when(each.createdAt)),
        ),
        h("span.gist", prose(each.summary)),
      ],
      {
        what: "analysis",
        warning: "The source lines that it quotes go with it.",
        path: `/analyses/${each.id}`,
        isOpen: each.id === state.analysisId,
        closed: { analysisId: null },
      },
    );

  const traceEntry = (each) =>
    entry(
      { traceId: each.id, analysisId: null },
      h("span.row", h("strong", each.name), h("small", size(each.sizeBytes))),
      {
        what: "trace",
        warning: "Only the server's copy goes. Its analyses stay.",
        path: `/traces/${each.id}`,
        isOpen: each.id === state.traceId,
        closed: { traceId: null },
      },
    );

  watch(["view", "isRunning"], () => state.view === "history" && redraw());
  return element;
}
