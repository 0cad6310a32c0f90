// The pieces that a finding and a node of the breakdown have in common: code, and thread states.

import { button, fill, h } from "../dom.js";
import { fileName, ms } from "../units.js";

/** @type {Record<string, string>} */
export const ACTIVITIES = {
  cpu: "Running",
  runnable: "Waiting for a CPU",
  sleep: "Asleep",
  wait: "Waiting for a thread",
  lock: "Lock",
  binder: "Binder",
  io: "I/O or kernel",
  gc: "Garbage collection",
  unknown: "Not recorded",
};

/** The activities that matter, longest first. @param {Record<string, number>} states */
export function longestOf(states) {
  // A node calls `running` what an anchor calls `cpu`.
  const all = Object.entries(states)
    .map(
      ([name, spent]) => /** @type {[string, number]} */ ([name.replace("running", "cpu"), spent]),
    )
    .sort(([, a], [, b]) => b - a);
  const total = all.reduce((sum, [, spent]) => sum + spent, 0);
  return all.filter(([, spent]) => spent > total / 200);
}

/** @param {Record<string, number>} states */
export function statesBar(states) {
  const longest = longestOf(states);
  const part = (/** @type {[string, number]} */ [name, spent]) =>
    h(`i.${name}`, { style: { flexGrow: (100 * spent) / longest[0][1] } });
  return h("span.states-bar", longest.map(part));
}

/** @type {(states: Record<string, number>, scope?: Child) => Child} */
export function threadStates(states, scope) {
  const longest = longestOf(states);
  if (!longest.length || longest[0][0] === "unknown") return null;
  const legend = longest.map(([name, spent]) =>
    h("li", h(`i.${name}`), `${ACTIVITIES[name]} ${ms(spent)}`),
  );
  return h(".states", statesBar(states), h("ul.legend", scope && h("li", scope), legend));
}

/** From site to cause. A click on a step shows its code. @type {(all: Api<"Place">[], key: string) => Child} */
export function path(all, key) {
  // A site that is itself the first call is one step.
  const places = all.filter(
    ({ role, filePath, line }, n) =>
      role !== "call" || all[n - 1]?.filePath !== filePath || all[n - 1].line !== line,
  );
  if (!places.length) return null;
  const element = h(".path");

  /** @param {Api<"Place">} chosen */
  function show(chosen) {
    const steps = places.map((place, n) => {
      const { role, symbol, filePath, line } = place;
      const label = [
        h("span.role", role),
        h("span.symbol", symbol),
        h("span.place", `${fileName(filePath)}:${line}`),
      ];
      const about = {
        "aria-pressed": place === chosen,
        "data-key": `${key} ${n}`,
        title: filePath,
      };
      return h(
        "li",
        button(label, () => show(place), role, about),
      );
    });
    fill(element, h("ol", steps), listing(chosen));
  }

  show(places.findLast((place) => place.isChief) ?? places[0]);
  return element;
}

/** @param {Api<"Place">} place */
function listing({ role, filePath, line, age, code }) {
  const rows = code.map(({ number, isMarked, pieces }) =>
    h(
      isMarked ? ".line.marked" : ".line",
      h("span.line-number", number),
      pieces.map(([kind, text]) => (kind ? h(`span.is-${kind}`, text) : text)),
    ),
  );
  return h(
    `figure.listing.${role}`,
    h("figcaption", h("span", `${filePath}:${line}`), age && h("em", ` ${age}`)),
    rows.length > 0 && h("pre", { tabindex: 0 }, rows),
  );
}
