// One finding as a card.

import { all, badge, button, facts, fold, h, icon, table } from "../dom.js";
import { advice, prose } from "../prose.js";
import { appOf } from "../question.js";
import { focusOn, state, watch } from "../state.js";
import { counted, words } from "../units.js";
import { path, threadStates } from "./code.js";
import { noteButton } from "./notes.js";
import { nextSteps } from "./patches.js";

/** @typedef {{card: Api<"Card">, claim: Api<"Claim">, analysis: Analysis}} Finding */

/** @type {Record<string, [string, string]>} */
const STATUSES = {
  corroborated: ["good", "The trace and the source agree on one line."],
  compatible: ["info", "The code fits the trace, but the trace does not prove it."],
  ambiguous: ["warn", "Several places fit equally well."],
  "no source found": ["", "The trace shows this, and no line was found for it."],
  unverified: ["bad", "A check failed."],
};
const ROWS_SHOWN = 50;

// The card's body, from top to bottom.
/** @type {((finding: Finding) => Child)[]} */
const PARTS = [statement, states, code, verdict, nextSteps, remarks, evidence];

watch(["focus"], () => all(document, ".finding").forEach(markIfChosen));

/** @param {HTMLElement} card */
function markIfChosen(card) {
  const { startTs, endTs } = state.focus.selection ?? {};
  card.classList.toggle("chosen", card.dataset.span === `${startTs} ${endTs}`);
  return card;
}

/**
 * An anchor's or a node's longest instance, as the subject of a question.
 * @param {Api<"Anchor"> | Api<"Node">} thing
 * @param {boolean} isSlice
 * @param {Analysis} analysis
 * @returns {Selected | null}
 */
export function selectionOf({ name, ts, dur, tid, thread, process }, isSlice, analysis) {
  if (BigInt(dur) <= 0n) return null;
  const app = appOf(analysis);
  return {
    startTs: ts,
    endTs: `${BigInt(ts) + BigInt(dur)}`,
    name: isSlice ? name : null,
    tid,
    thread,
    process: process && process !== app?.name ? { name: process } : app,
  };
}

/** @param {Api<"Card">} card */
export const statusOf = ({ status }) => status && badge(status, ...(STATUSES[status] ?? []));

/** @type {(card: Api<"Card">, analysis: Analysis, number: number) => Child} */
export function findingCard(card, analysis, number) {
  const claim = analysis.claims.find((each) => each.id === card.claimId);
  if (!claim) return null;
  const selection = claim.anchors
    .map((each) => {
      const anchor = each.isAsync ? { ...each, tid: null } : each;
      return selectionOf(anchor, anchor.type === "slices", analysis);
    })
    .find(Boolean);
  // A copy, so that the timeline comes back to it also when it is selected already.
  const reveal = () => selection && focusOn({ selection: { ...selection } });

  /** @param {Event} event */
  function onclick({ target }) {
    const isElsewhere = /** @type {Element} */ (target).closest("details, a, button, .probe");
    if (!isElsewhere && getSelection()?.isCollapsed) reveal();
  }

  const body = () => PARTS.map((part) => part({ card, claim, analysis }));
  const title = "Show in the timeline";
  const about = { title, "aria-label": title, "data-key": `${claim.id} reveal` };
  const element = h(
    `section.card.finding.${selection ? "in-time" : ""}`,
    {
      "aria-label": `Finding ${number}`,
      "data-claim": claim.id,
      "data-span": selection && `${selection.startTs} ${selection.endTs}`,
      tabindex: -1,
      onclick,
    },
    h(
      "header",
      h("span.number", number),
      h("h3", card.cost),
      h("span.kind", whose(claim)),
      statusOf(card),
      selection && button(icon("pin"), reveal, "quiet.icon.reveal", about),
    ),
    card.isAccepted ? fold(`${claim.id} accepted`, "Accepted by a note", body) : body(),
  );
  return markIfChosen(element);
}

/** @param {Api<"Claim">} claim */
function whose({ kind, costKind, onMainThread, author }) {
  /** @type {Record<string, string>} */
  const felt = { thread_time: "summed over threads", device: "the device's time, not the app's" };
  const where = felt[costKind] ?? (onMainThread && "main thread");
  return [words(kind), where, author === "model" && "found by the model"]
    .filter(Boolean)
    .join(" · ");
}

/** @param {Finding} finding */
function statement({ claim, card }) {
  return [h("p", prose(claim.text)), card.change && h("p.notice.info", prose(card.change))];
}

/** @param {Finding} finding */
function states({ claim: { anchors, costMs } }) {
  const spent = anchors[0]?.states ?? {};
  const total = Object.values(spent).reduce((sum, each) => sum + each, 0);
  // An interval's anchor is only the longest of the stretches that the claim adds up.
  const isPart = anchors[0]?.type === "interval" && total < 0.9 * costMs;
  return threadStates(spent, isPart && "In the longest:");
}

/** @param {Finding} finding */
function code({ card }) {
  return [
    path(card.places, `${card.claimId} step`),
    card.stack.length > 0 && h("pre.plain", { tabindex: 0 }, card.stack.join("\n")),
  ];
}

/** @param {Finding} finding */
function verdict({ card, claim }) {
  const doubts = card.doubts.map((doubt) => h("li", advice(doubt)));
  // A model's words get no buttons.
  const suggestion = (claim.author === "model" ? prose : advice)(card.fix ?? "");
  return facts([
    ["Why", card.reason && advice(card.reason)],
    [doubts.length > 1 ? "Doubts" : "Doubt", doubts.length > 0 && h("ul.doubts", doubts)],
    [card.places.some((each) => each.role === "suspect") ? "To find out" : "Fix", suggestion],
  ]);
}

/** @param {Finding} finding */
function remarks(finding) {
  const said = finding.card.remarks;
  return [facts(said.map(([title, text]) => [title, prose(text)])), noteButton(finding)];
}

/** @param {Finding} finding */
function evidence({ claim, analysis }) {
  const cited = analysis.evidence.filter((each) => claim.evidenceIds.includes(each.id));
  /** @param {Api<"Evidence">} each */
  const block = ({ id, skill, table: name, sql, columns, rows, truncated }) => {
    const source = skill ? `${skill}.${name}` : "a model's query";
    const count = counted(rows.length, "row") + (truncated ? " or more" : "");
    const cut = rows.length > ROWS_SHOWN ? `, the first ${ROWS_SHOWN} shown` : "";
    const header = columns.map((column) => column.name);
    return h(
      ".evidence",
      h("small", `${id} · ${source} · ${count}${cut}`),
      rows.length > 0 && table(header, rows.slice(0, ROWS_SHOWN)),
      fold(`${claim.id} ${id}`, "SQL", () => h("pre.plain", { tabindex: 0 }, sql)),
    );
  };
  const title = `Evidence (${cited.length})`;
  return cited.length > 0 && fold(`${claim.id} evidence`, title, () => cited.map(block));
}
