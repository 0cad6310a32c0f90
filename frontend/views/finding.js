// One finding as a card.

import { badge, counted, fill, fold, h, icon, ms, prose, table } from "../dom.js";
import { reveal } from "../timeline.js";
import { remarks } from "./knowledge.js";

const STATUSES = {
  corroborated: ["good", "The trace and the source agree on one line."],
  compatible: ["info", "The code fits the trace, but the trace does not prove it."],
  ambiguous: ["warn", "Several places fit equally well."],
  unverified: ["", "The link was not found, or a check failed."],
};
const ACTIVITIES = {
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
const ROWS_SHOWN = 50;

// The card's body, from top to bottom. Each is given {card, claim, analysis}.
const PARTS = [statement, change, threadStates, path, stack, verdict, remarks, evidence];

export function findingCard(card, analysis, number) {
  const claim = analysis.claims.find((each) => each.id === card.claimId);
  const anchor = claim.anchors.find((each) => BigInt(each.dur) > 0n);
  const [tone, meaning] = STATUSES[card.status] ?? [];

  async function onclick({ target }) {
    const isElsewhere = target.closest("details, a, input, textarea, button:not(.reveal)");
    if (!anchor || isElsewhere || (!getSelection().isCollapsed && !target.closest(".reveal")))
      return;
    document.querySelector(".finding.chosen")?.classList.remove("chosen");
    element.classList.add("chosen");
    await reveal(anchor);
  }

  const body = () => PARTS.map((part) => part({ card, claim, analysis }));
  const title = "Show in the timeline";
  const about = { title, "aria-label": title, "data-key": `${claim.id} reveal` };
  const element = h(
    `section.card.finding.${anchor ? "in-time" : ""}`,
    { "aria-label": `Finding ${number}`, onclick },
    h(
      "header",
      h("h3", card.cost),
      h("span.kind", [claim.kind.replaceAll("_", " "), whose(claim)].filter(Boolean).join(" · ")),
      card.status && h("span", { title: meaning }, badge(card.status, tone)),
      anchor && h("button.quiet.icon.reveal", about, icon("pin")),
    ),
    card.isAccepted ? fold(`${claim.id} accepted`, "Accepted by a note", body) : body(),
  );
  return element;
}

function whose({ costKind, onMainThread, author }) {
  const felt = { thread_time: "summed over threads", device: "the device's time, not the app's" };
  const where = felt[costKind] ?? (onMainThread && "main thread");
  return [where, author === "model" && "found by the model"].filter(Boolean).join(" · ");
}

function statement({ claim }) {
  return h("p", prose(claim.text));
}

function change({ card }) {
  return card.change && h("p.notice.info", prose(card.change));
}

function threadStates({ claim }) {
  const all = Object.entries(claim.anchors[0]?.states ?? {}).sort(([, a], [, b]) => b - a);
  const total = all.reduce((sum, [, spent]) => sum + spent, 0);
  const states = all.filter(([, spent]) => spent > total / 200);
  if (!states.length || states[0][0] === "unknown") return null;
  const bar = states.map(([name, spent]) => h(`i.${name}`, { style: { flexGrow: spent / total } }));
  const legend = states.map(([name, spent]) =>
    h("li", h(`i.${name}`), `${ACTIVITIES[name]} ${ms(spent)}`),
  );
  // An interval's anchor is only the longest of the stretches that the claim adds up.
  const isPart = claim.anchors[0].type === "interval" && total < 0.9 * claim.costMs;
  const scope = isPart && h("li", "In the longest:");
  return h(".states", h(".states-bar", bar), h("ul", scope, legend));
}

/** From site to cause. A click on a step shows its code. */
function path({ card, claim }) {
  // A site that is itself the first call is one step.
  const isSame = (a, b) => a && a.filePath === b.filePath && a.line === b.line;
  const places = card.places.filter(
    (place, n) => place.role !== "call" || !isSame(card.places[n - 1], place),
  );
  if (!places.length) return null;
  const element = h(".path");

  function show(chosen) {
    const step = (place, n) =>
      h(
        "li",
        h(
          `button.${place.role}`,
          {
            "aria-pressed": place === chosen,
            "data-key": `${claim.id} step ${n}`,
            title: place.filePath,
            onclick: () => show(place),
          },
          h("span.role", place.role),
          h("span.symbol", place.symbol),
          h("span.place", `${place.filePath.split("/").at(-1)}:${place.line}`),
        ),
      );
    fill(element, h("ol", places.map(step)), listing(chosen));
  }

  show(places.findLast((place) => place.isChief) ?? places[0]);
  return element;
}

function listing({ filePath, line, code }) {
  const row = ({ number, isMarked, pieces }) =>
    h(
      isMarked ? ".line.marked" : ".line",
      h("span.line-number", number),
      pieces.map(([kind, text]) => (kind ? h(`span.is-${kind}`, text) : text)),
    );
  return h(
    "figure.listing",
    h("figcaption", `${filePath}:${line}`),
    code.length > 0 && h("pre", { tabindex: 0 }, code.map(row)),
  );
}

function stack({ card }) {
  return card.stack.length > 0 && h("pre.plain", { tabindex: 0 }, card.stack.join("\n"));
}

function verdict({ card, claim }) {
  const entry = (title, text) => text && [h("dt", title), h("dd", prose(text))];
  return h("dl.facts", entry("Why", card.reason), entry("Fix", claim.suggestion));
}

function evidence({ claim, analysis }) {
  const cited = analysis.evidence.filter((each) => claim.evidenceIds.includes(each.id));
  const block = ({ id, skill, table: name, sql, columns, rows, truncated }) => {
    const more = rows.length > ROWS_SHOWN ? `, the first ${ROWS_SHOWN} shown` : "";
    const source = skill ? `${skill}.${name}` : "a model's query";
    return h(
      ".evidence",
      h(
        "small",
        `${id} · ${source} · ${counted(rows.length, "row")}${truncated ? " or more" : ""}${more}`,
      ),
      rows.length > 0 &&
        table(
          columns.map((column) => column.name),
          rows.slice(0, ROWS_SHOWN),
        ),
      fold(`${claim.id} ${id}`, "SQL", () => h("pre.plain", { tabindex: 0 }, sql)),
    );
  };
  const title = `Evidence (${cited.length})`;
  return cited.length > 0 && fold(`${claim.id} evidence`, title, () => cited.map(block));
}
