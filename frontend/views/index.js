// The parts of a codebase's card for its optional index and its code graph; and a patch's card.

import * as api from "../api.js";
import { badge, button, counted, facts, fill, fold, h, prose, reporting, when } from "../dom.js";

const POLL_MS = 2000;
const EDGES_SHOWN = 10;
// State or freshness: its words and tone.
const BADGES = {
  none: ["none"],
  broken: ["broken", "bad"],
  current: ["up to date", "good"],
  stale: ["files have changed", "warn"],
  unknown: ["built"],
};
// By codebase. Asking reads every file, so a card that is drawn again starts from the last answer.
const lastStates = new Map();

export function index({ codebaseId, rootAvailable }) {
  const element = h(".stack", { role: "group", "aria-label": "Index" });
  const path = `/codebases/${codebaseId}`;
  let timer;
  const refresh = reporting(
    async () => element.isConnected && show(await api.get(`${path}/index`)),
  );

  function show(found) {
    lastStates.set(codebaseId, found);
    const { state, freshness, building, active, pending, problem } = found;
    const decide = (verb) => () =>
      api.post(`${path}/index/${verb}`, { generationId: pending.generationId }).then(show);
    const build = () => {
      show({ ...found, building: true });
      return api.post(`${path}/reindex`, {}).finally(refresh);
    };
    fill(
      element,
      h(
        ".row",
        h("strong", "Index"),
        badge(...BADGES[state === "ready" ? freshness : state]),
        h(
          "small",
          active ? inWords(active) : "Optional. It lets a model look code up and propose patches.",
        ),
        building
          ? h("span.working", h("span.spinner"), "Building")
          : rootAvailable && button(active ? "Reindex" : "Build index", build),
      ),
      problem && h("p.notice.bad", prose(problem)),
      pending &&
        h(
          ".notice.warn.stack",
          h(
            "p",
            `A newer index (${inWords(pending)}) lacks some files, so the complete one still serves.`,
          ),
          h(".row", button("Accept", decide("accept")), button("Reject", decide("reject"))),
        ),
    );
    clearTimeout(timer);
    if (building) timer = setTimeout(refresh, POLL_MS);
  }

  if (lastStates.has(codebaseId)) show({ ...lastStates.get(codebaseId), building: false });
  setTimeout(refresh);
  return element;
}

export function symbols({ codebaseId }) {
  const input = h("input", {
    required: true,
    placeholder: "Cache.warm",
    "aria-label": "Class or function",
  });
  const result = h(".stack", { role: "status" });
  async function onsubmit(event) {
    event.preventDefault();
    const query = new URLSearchParams({ name: input.value });
    const { definitions, definitionCount, gaps } = await api.get(
      `/codebases/${codebaseId}/symbols?${query}`,
    );
    const count = `${definitions.length} of ${counted(definitionCount, "definition")}.`;
    fill(result, definitions.map(definition), h("small", [count, ...gaps].join(" ")));
  }
  return fold(`${codebaseId} symbols`, "Callers and callees", () => [
    h("form.row", { onsubmit }, input, h("button", "Find")),
    result,
  ]);
}

export function patchCard({ id, state, idea, reason, diff, compareCommand }) {
  const steps = `Get it with \`tracepin patch ${id}\`, record again, and see the gain with \`${compareCommand}\`.`;
  return h(
    "section.card",
    h("header", h("h3", "Patch"), badge(state, diff ? "good" : "warn")),
    h("p", prose(idea)),
    diff && h("pre.scrolls", { tabindex: 0 }, diff),
    h("small", reason, diff && [" ", prose(steps)]),
  );
}

function inWords({ fileCount, builtAt, indexedRevision, indexedDirty, vectors, truncated }) {
  const commit = indexedRevision && `commit ${indexedRevision.slice(0, 10)}`;
  const marks = [
    indexedDirty && "with changes",
    vectors && "with vectors",
    truncated && "truncated",
  ];
  return [counted(fileCount, "file"), when(builtAt), commit, ...marks].filter(Boolean).join(", ");
}

function definition({ location, kind, labels, callers, callees, overrides, overriddenBy, tests }) {
  const place = ({ symbol, filePath, lineRange }, doubt = "") =>
    h(
      "p",
      h("code", symbol ?? "file"),
      h("small", { title: filePath }, ` ${filePath.split("/").at(-1)}:${lineRange.start}${doubt}`),
    );
  const listed = (edges) =>
    edges.length > 0 && [
      edges
        .slice(0, EDGES_SHOWN)
        .map((edge) => place(edge.location, edge.isResolved ? "" : ", perhaps")),
      edges.length > EDGES_SHOWN && h("small", `and ${edges.length - EDGES_SHOWN} more`),
    ];
  return facts({
    Definition: place(location, `, ${kind}`),
    "Trace labels": labels.map(({ text }) => text).join(", "),
    Callers: listed(callers),
    Callees: listed(callees),
    [kind === "class" ? "Extends" : "Overrides"]: listed(overrides),
    [kind === "class" ? "Extended by" : "Overridden by"]: listed(overriddenBy),
    Tests: listed(tests),
  });
}
