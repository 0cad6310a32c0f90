// The parts of a codebase's card for its optional index and its code graph.

import * as api from "../api.js";
import { explained, prompt, Refusal } from "../dialogs.js";
import { badge, button, facts, fill, fold, h, working } from "../dom.js";
import { advice, command } from "../prose.js";
import { counted, fileName, when } from "../units.js";

const POLL_MS = 1000;
const EDGES_SHOWN = 10;
// State or freshness: its words and tone.
/** @type {Record<string, [string, string?]>} */
const BADGES = {
  none: ["none"],
  broken: ["broken", "bad"],
  current: ["up to date", "good"],
  stale: ["files have changed", "warn"],
  unknown: ["not checked"],
};
// By codebase. A row outlives its card, so that a build's end reaches the one on show.
/** @type {Map<string, IndexRow>} */
const rows = new Map();

/** @param {Codebase} codebase */
export function index(codebase) {
  const row = rows.get(codebase.codebaseId) ?? new IndexRow(codebase);
  rows.set(codebase.codebaseId, row);
  row.codebase = codebase;
  setTimeout(() => row.refresh());
  return row.element;
}

class IndexRow {
  element = h(".stack", { role: "group", "aria-label": "Index" }, h(".row", h("strong", "Index")));
  // A build that this page asked for, and that has not replied.
  #isBuilding = false;
  #asked = 0;

  /** @param {Codebase} codebase */
  constructor(codebase) {
    this.codebase = codebase;
  }

  /** Of several replies on their way, only the last that was asked for is shown. */
  async refresh() {
    if (!this.element.isConnected) return;
    const asked = ++this.#asked;
    try {
      const found = await api.get(`/codebases/${this.codebase.codebaseId}/index`);
      if (asked !== this.#asked) return;
      this.#show(found);
      if (!found.building && !this.#isBuilding) return;
      setTimeout(() => asked === this.#asked && this.refresh(), POLL_MS);
    } catch (error) {
      if (asked === this.#asked) fill(this.element, h("p.notice.bad", explained(error)));
    }
  }

  /** @param {Api<"IndexState">} found */
  #show(found) {
    const { state, freshness, active, pending, problem, progress, packages } = found;
    const { codebaseId, rootAvailable } = this.codebase;
    const isBuilding = found.building || this.#isBuilding;
    const generation = { generationId: pending?.generationId ?? "" };
    const accept = () =>
      api.post(`/codebases/${codebaseId}/index/accept`, generation).then(() => this.refresh());
    const reject = () =>
      api.post(`/codebases/${codebaseId}/index/reject`, generation).then(() => this.refresh());
    const settled =
      rootAvailable || !active
        ? BADGES[state === "ready" ? `${freshness}` : state]
        : BADGES.unknown;
    const why = "Optional. It lets a model look code up and propose patches.";
    const key = { "data-key": `${codebaseId} build` };
    fill(
      this.element,
      h(
        ".row",
        h("strong", "Index"),
        isBuilding
          ? badge(packages === "installed" ? "building" : "installing", "info")
          : badge(...settled),
        h("small", active ? inWords(active) : why),
        !isBuilding &&
          rootAvailable &&
          packages !== "missing" &&
          button(active ? "Reindex" : "Build index", () => this.#build(found), "", key),
      ),
      isBuilding && working(progress ?? "Starting"),
      packages === "missing" &&
        h("small", "It needs optional packages: ", command("pip install '.[index]'")),
      problem && !isBuilding && h("p.notice.bad", advice(problem)),
      pending &&
        h(
          ".notice.warn.stack",
          h("p", `A newer index (${inWords(pending)}) lacks files, so the complete one serves.`),
          h(".row", button("Accept", accept), button("Reject", reject)),
        ),
    );
  }

  /** @param {Api<"IndexState">} found */
  async #build(found) {
    const cost = h(
      "p",
      "The index needs packages that take about 480 MB. They are downloaded once, into " +
        "Tracepin's own environment. Finding the lines behind a trace works without them.",
    );
    const isAllowed =
      found.packages === "installed" ||
      (await prompt("Install the index's packages?", cost, "Install and build", () => {}));
    if (!isAllowed) return;
    this.#isBuilding = true;
    this.#show(found);
    this.refresh();
    try {
      await api.post(`/codebases/${this.codebase.codebaseId}/reindex`, {});
    } catch (error) {
      // Its codebase was deleted meanwhile.
      if (this.element.isConnected || !(error instanceof Refusal)) throw error;
    } finally {
      this.#isBuilding = false;
      await this.refresh();
    }
  }
}

/** @param {Api<"Generation">} generation */
function inWords({ fileCount, builtAt, indexedRevision, indexedDirty, vectors, truncated }) {
  const commit = indexedRevision && `commit ${indexedRevision.slice(0, 10)}`;
  const marks = [
    indexedDirty && "with changes",
    vectors && "with vectors",
    truncated && "truncated",
  ];
  return [counted(fileCount, "file"), when(builtAt), commit, ...marks].filter(Boolean).join(", ");
}

/** @param {Codebase} codebase */
export function symbols({ codebaseId, rootAvailable }) {
  const about = { placeholder: "Cache.warm", "aria-label": "Class or function" };
  const input = h("input", { required: true, ...about });
  const result = h(".stack", { role: "status" });
  /** @param {Event} event */
  async function onsubmit(event) {
    event.preventDefault();
    const found = await api.get(`/codebases/${codebaseId}/symbols`, { name: input.value });
    const count = `${found.definitions.length} of ${counted(found.definitionCount, "definition")}.`;
    fill(result, found.definitions.map(definition), h("small", [count, ...found.gaps].join(" ")));
  }
  const search = () => [h("form.row", { onsubmit }, input, h("button", "Find")), result];
  return rootAvailable && fold(`${codebaseId} symbols`, "Callers and callees", search);
}

/** @param {Api<"Definition">} found */
function definition({ location, kind, labels, callers, callees, overrides, overriddenBy, tests }) {
  /** @type {(location: Api<"Location">, more: string) => Child} */
  const place = ({ symbol, filePath, lineRange }, more) =>
    h(
      "p",
      h("code", symbol ?? "file"),
      h("small", { title: filePath }, ` ${fileName(filePath)}:${lineRange.start}${more}`),
    );
  const listed = (/** @type {Api<"Edge">[]} */ edges) => [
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
