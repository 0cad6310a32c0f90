// A tree of times as an icicle chart: each cell is as wide as its time, with its parts below it.

import { fill, h } from "../dom.js";
import { ms, percent } from "../units.js";
import { longestOf, statesBar } from "./code.js";

/**
 * @typedef {object} Cell
 * @property {Api<"Node">} node Of those that it merges, the one that adds most.
 * @property {number} ms
 * @property {Record<string, number>} states
 * @property {Cell | null} parent
 * @property {Cell[]} children Longest first.
 */

// A narrower cell is drawn only after a zoom, or once the keyboard reaches it.
const THINNEST_SHARE = 0.003;
// A narrower one has no room for a name, and what lies below it would only add rows.
const NAMED_SHARE = 0.04;

/** @type {(node: Api<"Node">, parent?: Cell | null) => Cell} */
export function topDown(node, parent = null) {
  /** @type {Cell} */
  const cell = { node, ms: node.totalMs, states: node.states, parent, children: [] };
  cell.children = node.children.map((child) => topDown(child, cell));
  return cell;
}

/** Each name's own time, over all of its callers; and below it, those callers. @param {Api<"Node">} root */
export function bottomUp(root) {
  /** @type {Cell} */
  const top = { ...topDown({ ...root, children: [] }), node: root };
  /** @type {Map<Cell, number>} */
  const mostAdded = new Map();

  /** @type {(node: Api<"Node">, callers: Api<"Node">[]) => void} */
  function add(node, callers) {
    const chain = [node, ...callers];
    const own = Object.entries(ownStates(node));
    let parent = top;
    for (const each of node.selfMs > 0 ? chain : []) {
      const isSame = (/** @type {Cell} */ { node }) =>
        node.name === each.name && node.kind === each.kind;
      const cell = parent.children.find(isSame) ?? {
        node: each,
        ms: 0,
        states: {},
        parent,
        children: [],
      };
      if (!cell.ms) parent.children.push(cell);
      cell.ms += node.selfMs;
      for (const [name, spent] of own) cell.states[name] = (cell.states[name] ?? 0) + spent;
      if (node.selfMs > (mostAdded.get(cell) ?? 0)) {
        mostAdded.set(cell, node.selfMs);
        cell.node = each;
      }
      parent = cell;
    }
    for (const child of node.children) add(child, chain);
  }

  for (const child of root.children) add(child, []);
  for (const cell of [top, ...mostAdded.keys()]) cell.children.sort((a, b) => b.ms - a.ms);
  return top;
}

/** @param {Api<"Node">} node */
function ownStates({ states, children, selfMs }) {
  // A thread that was waited for has states of its own, which are no part of its parent's.
  const inside = children.filter((child) => child.kind !== "thread");
  const left = Object.entries(states).map(([name, spent]) => ({
    name,
    spent: Math.max(0, spent - inside.reduce((sum, { states }) => sum + (states[name] ?? 0), 0)),
  }));
  const total = left.reduce((sum, { spent }) => sum + spent, 0) || 1;
  return Object.fromEntries(left.map(({ name, spent }) => [name, (spent * selfMs) / total]));
}

/** @type {(cell: Cell | null) => Cell[]} From the root down to the cell. */
export const lineage = (cell) => (cell ? [...lineage(cell.parent), cell] : []);

/** @param {Cell} cell */
export const activityOf = (cell) => longestOf(cell.states)[0]?.[0] ?? "unknown";

/** A function's package takes the room that its name needs. @param {Api<"Node">} node */
export const shortName = ({ name, kind }) =>
  kind === "function" ? name.replace(/^(?:[a-z_]\w*\.)+(?=[A-Z]\w*[.$])/, "") : name;

/**
 * @param {Cell} root
 * @param {(node: Api<"Node">) => number} numberOf That of a node's finding, or 0.
 * @param {(cell: Cell) => unknown} onchoose
 */
export function icicle(root, numberOf, onchoose) {
  const element = h(".icicle", { role: "tree", "aria-label": "Where the time went" });
  let [zoomed, current] = [root, root];
  let chosen = /** @type {Cell | null} */ (null);

  /** @type {(cell: Cell, level: number, left: number, width: number) => HTMLElement} */
  function item(cell, level, left, width) {
    const { node } = cell;
    const time = `${node.isEstimate ? "≈" : ""}${ms(cell.ms)}`;
    const number = numberOf(node);
    const said = `${node.name}, ${time}, ${percent(cell.ms / root.ms)}`;
    const about = {
      role: "treeitem",
      title: said,
      "aria-label": said + (number ? `, finding ${number}` : ""),
      "aria-level": level + 1,
      "aria-selected": cell === chosen,
      "data-key": cell === current && "current cell",
      tabindex: cell === current ? 0 : -1,
      style: { gridRow: level + 1, marginLeft: `${100 * left}%`, width: `${100 * width}%` },
      // The first click draws the cells anew, so there is no `dblclick` on any one of them.
      onclick: (/** @type {MouseEvent} */ { detail }) => (detail > 1 ? zoom(cell) : choose(cell)),
    };
    return h(
      `.cell.${activityOf(cell)}.is-${node.kind}.of-${node.origin ?? "none"}`,
      about,
      width > NAMED_SHARE && [
        number > 0 && h("span.number", number),
        h("span.name", shortName(node)),
      ],
      width > 0.25 && h("small", time),
      width > NAMED_SHARE && statesBar(cell.states),
    );
  }

  function draw() {
    const above = lineage(zoomed.parent);
    const items = above.map((cell, level) => item(cell, level, 0, 1));
    for (const each of items) each.classList.add("above");
    /** @type {(cell: Cell, level: number, left: number) => void} */
    function place(cell, level, left) {
      const width = cell === zoomed ? 1 : cell.ms / zoomed.ms;
      const isReached = lineage(current).includes(cell);
      if (width < THINNEST_SHARE && !isReached) return;
      items.push(item(cell, level, left, width));
      if (width <= NAMED_SHARE && !isReached) return;
      let next = left;
      for (const child of cell.children) {
        place(child, level + 1, next);
        next += child.ms / zoomed.ms;
      }
    }
    place(zoomed, above.length, 0);
    fill(element, items);
  }

  /** @param {Cell} cell */
  function moveTo(cell) {
    current = cell;
    if (!lineage(cell).includes(zoomed)) zoomed = lineage(zoomed).includes(cell) ? cell : root;
    draw();
    /** @type {HTMLElement} */ (element.querySelector("[tabindex='0']")).focus();
  }

  /** @param {Cell} cell */
  function choose(cell) {
    chosen = cell;
    moveTo(cell);
    onchoose(cell);
  }

  /** @param {Cell} cell */
  function zoom(cell) {
    zoomed = cell;
    moveTo(cell);
  }

  element.onkeydown = (event) => {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    const siblings = current.parent?.children ?? [];
    const to = (/** @type {Cell | null | undefined} */ cell) => () => cell && moveTo(cell);
    const act = {
      ArrowUp: to(current.parent),
      ArrowDown: to(current.children[0]),
      ArrowLeft: to(siblings[siblings.indexOf(current) - 1]),
      ArrowRight: to(siblings[siblings.indexOf(current) + 1]),
      Enter: () => choose(current),
      " ": () => choose(current),
      "+": () => zoom(current),
      Escape: () => zoom(root),
    }[event.key];
    if (act) event.preventDefault();
    act?.();
  };
  draw();
  return { element, choose, zoom };
}
