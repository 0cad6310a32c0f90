// Where the time went, top down or bottom up; and for one node, its times, code and finding.

import * as api from "../api.js";
import { explained } from "../dialogs.js";
import { all, button, fill, h, select, working } from "../dom.js";
import { advice, prose } from "../prose.js";
import { focusOf, reach, sourceFieldsOf } from "../question.js";
import { focusOn } from "../state.js";
import { counted, ms, percent } from "../units.js";
import { ACTIVITIES, path, threadStates } from "./code.js";
import { selectionOf, statusOf } from "./finding.js";
import { activityOf, bottomUp, icicle, lineage, shortName, topDown } from "./icicle.js";

/** @typedef {import("./icicle.js").Cell} Cell */

const DIRECTIONS = { "Top down": topDown, "Bottom up": bottomUp };
const ORIGINS = {
  "of-app": "App",
  "of-library": "Library",
  "of-platform": "Platform",
  "of-runtime": "Runtime",
};
const RANKED = 6;
const SLICES = ["section", "async"];

/** @param {Api<"Shown">} shown */
export function breakdown(shown) {
  const { analysis, cards } = shown;
  const roots = analysis.breakdown;
  if (!roots.length) return null;
  const element = h("section.card.breakdown", { "aria-label": "Breakdown" });
  const numberOf = (/** @type {Api<"Node">} */ { claimId }) =>
    1 + cards.findIndex((card) => card.claimId === claimId);

  /** @type {(index: number, build: (root: Api<"Node">) => Cell) => void} */
  function draw(index, build) {
    const root = build(roots[index]);
    // Without thread states, the colours say whose code it is.
    const isByOrigin = everyCell(root).every((cell) => activityOf(cell) === "unknown");
    element.classList.toggle("by-origin", isByOrigin);
    const details = h(".stack", { "aria-live": "polite" });
    const chart = icicle(root, numberOf, (cell) => {
      const selection = selectionOf(cell.node, SLICES.includes(cell.node.kind), analysis);
      if (selection) focusOn({ selection });
      const zoom = cell.parent && button("Zoom in", () => chart.zoom(cell), "small");
      const inTree = cellOf(topDown(roots[index]), cell.node) ?? cell;
      const said = times(cell, build === bottomUp, zoom, analysis);
      fill(details, h(".node.stack", said, explanation(inTree, shown)));
    });
    const titles = roots.map(({ name, totalMs }, n) => [`${n}`, `${name}: ${ms(totalMs)}`]);
    const which = select("root", titles, `${index}`, (n) => draw(Number(n), build));
    which.ariaLabel = "Which wait";
    const directions = Object.entries(DIRECTIONS).map(([title, each]) =>
      button(title, () => draw(index, each), "", {
        "aria-pressed": each === build,
        "data-key": title,
      }),
    );
    const frames = shown.frames.map(({ sentence, rootId }, n) => {
      const its = roots.findIndex((each) => each.id === rootId);
      const show = () => {
        draw(its, build);
        const selection = selectionOf(roots[its], false, analysis);
        if (selection) focusOn({ selection });
      };
      const about = { "aria-pressed": its === index, "data-key": `frame ${n}`, disabled: its < 0 };
      return h("li", button(h("span.name", prose(sentence)), show, "", about));
    });
    fill(
      element,
      h("header", roots[1] ? which : h("h3", "Where the time went"), h(".switch", directions)),
      chart.element,
      legend(root, isByOrigin),
      build === bottomUp && ranking(root, chart.choose),
      details,
      frames.length > 0 &&
        h(".node.stack", h("h4", "Worst frames"), h("ol.ranking.frames", frames)),
    );
  }

  draw(0, topDown);
  return element;
}

/** @type {(cell: Cell) => Cell[]} */
const everyCell = (cell) => [cell, ...cell.children.flatMap(everyCell)];
/** @type {(root: Cell, node: Api<"Node">) => Cell | undefined} */
const cellOf = (root, node) => everyCell(root).find((cell) => cell.node === node);

/** @type {(root: Cell, isByOrigin: boolean) => Child} */
function legend(root, isByOrigin) {
  const colourOf = isByOrigin ? (/** @type {Cell} */ { node }) => `of-${node.origin}` : activityOf;
  const used = new Set(everyCell(root).map(colourOf));
  const items = Object.entries(isByOrigin ? ORIGINS : ACTIVITIES)
    .filter(([name]) => used.has(name))
    .map(([name, title]) => h("li", h(`i.${name}`), title));
  return h("ul.legend", items, h("li.hint", "Double-click to zoom"));
}

/** Cells are too narrow for the names that this view is opened for. @type {(root: Cell, choose: (cell: Cell) => void) => Child} */
function ranking(root, choose) {
  const rows = root.children.slice(0, RANKED).map((cell) => {
    const label = [
      h("span.name", shortName(cell.node)),
      h("span", ms(cell.ms)),
      h("small", percent(cell.ms / root.ms)),
    ];
    return h(
      "li",
      button(label, () => choose(cell), "", { title: cell.node.name }),
    );
  });
  return h("ol.ranking", { "aria-label": "Most time of their own" }, rows);
}

/** @type {(cell: Cell, isBottomUp: boolean, zoom: Child, analysis: Analysis) => Child} */
function times(cell, isBottomUp, zoom, { trace }) {
  const { name, kind, selfMs, count, isEstimate, thread, tid, process } = cell.node;
  const [root, owner] = lineage(cell);
  const isInverted = isBottomUp && owner;
  const said = [
    `${isEstimate ? "About " : ""}${ms(cell.ms)}, ${percent(cell.ms / root.ms)}`,
    isInverted &&
      (cell === owner ? "its own, over all callers" : `spent in ${shortName(owner.node)}`),
    !isInverted && cell.children.length > 0 && `${ms(selfMs)} of its own`,
    !isInverted && count > 1 && kind !== "folded" && counted(count, isEstimate ? "sample" : "time"),
    thread && kind !== "thread" && `on ${tid === trace.process?.pid ? "the main thread" : thread}`,
    process && `in ${process}`,
  ];
  return [
    h("header", h("h4", name), zoom),
    h("small", said.filter(Boolean).join(" · ")),
    threadStates(cell.states),
  ];
}

/** @type {(cell: Cell, shown: Api<"Shown">) => Child} */
function explanation(cell, { analysis, cards }) {
  const { node } = cell;
  const claimId = lineage(cell).findLast((each) => each.node.claimId)?.node.claimId;
  const card = cards.find((each) => each.claimId === claimId);
  const claim = analysis.claims.find((each) => each.id === claimId);
  const isItsOwn = card && node.claimId === claimId;
  const element = h(".stack");
  function toCard() {
    const turn = element.closest(".turn") ?? document;
    all(turn, ".finding")
      .find((each) => each.dataset.claim === claimId)
      ?.focus();
  }
  const title = card && `${isItsOwn ? "Finding" : "Part of finding"} ${cards.indexOf(card) + 1}`;
  return fill(
    element,
    card && h(".row", button(title, toCard, "link"), statusOf(card)),
    isItsOwn && claim && h("p", prose(claim.text)),
    isItsOwn && card.places.length > 0 ? path(card.places, "node step") : siteOf(node, analysis),
  );
}

/** @type {(node: Api<"Node">, analysis: Analysis) => Child} */
function siteOf(node, analysis) {
  const source = sourceFieldsOf(analysis, reach().modeWithoutModel);
  const mayBeInSource = [...SLICES, "function"].includes(node.kind) && !node.process;
  if (!mayBeInSource || source.codeAwareMode === "off") return null;
  const element = h(".stack", working("Looking for its code"));
  const asked = { nodeId: node.id, revision: focusOf(analysis).revision, ...source };
  api.post(`/analyses/${analysis.id}/locate`, asked).then(
    ({ places, reason }) => fill(element, path(places, "node step"), h("small", advice(reason))),
    (error) => fill(element, h("p.notice.bad", explained(error))),
  );
  return element;
}
