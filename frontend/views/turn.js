// One analysis in a conversation, growing as its events arrive.

import * as api from "../api.js";
import { badge, button, fill, fold, h, working } from "../dom.js";
import { advice, prose } from "../prose.js";
import { askAgain, focusOf, labelOf } from "../question.js";
import { go, state } from "../state.js";
import { between } from "../units.js";
import { breakdown } from "./breakdown.js";
import { comparedBuilds } from "./compare.js";
import { findingCard } from "./finding.js";
import { patchCard } from "./patches.js";
import { exportDialog, receipt } from "./receipt.js";

const STATUS_TONES = {
  partial: "warn",
  failed: "bad",
  cancelled: "warn",
  queued: "info",
  running: "info",
};

/** @param {Pick<Analysis, "status">} analysis */
export const isUnderWay = ({ status }) => status === "queued" || status === "running";
/** @param {Pick<Analysis, "status">} analysis */
export const statusBadge = ({ status }) =>
  status !== "completed" && badge(status, STATUS_TONES[status]);

export class Turn {
  #parts = { top: h(".stack"), activity: h(".stack"), cards: h(".stack"), end: h(".stack") };
  element = h("article.turn", Object.values(this.#parts));

  /** @param {Api<"Shown">} shown */
  constructor(shown) {
    this.analysis = shown.analysis;
    this.element.dataset.analysis = this.analysis.id;
    this.#draw(shown);
  }

  /** @param {AbortSignal} signal */
  async listen(signal) {
    const { id } = this.analysis;
    const message = h("span", "Waiting for its turn");
    const cancel = button("Cancel", () => api.post(`/analyses/${id}/cancel`));
    const [steps, text] = [h("ul.steps"), h("p.streamed")];
    fill(this.#parts.activity, working(message, cancel), steps, text);
    for await (const { type, data } of api.events(id, signal)) {
      if (type === "progress") {
        const part = data.fraction ? ` ${Math.round(100 * data.fraction)}%` : "";
        message.textContent = data.message + part;
      } else if (type === "tool_call") {
        steps.append(h("li", h("code", data.tool), " ", data.summary));
      } else if (type === "text") {
        text.append(data.text);
      } else if (!this.analysis.claims.some((claim) => claim.id === data.claim?.id)) {
        this.#draw(await api.get(`/analyses/${id}/cards`));
        if (!isUnderWay(this.analysis)) return;
      }
    }
  }

  /** @param {Api<"Shown">} shown */
  #draw(shown) {
    const { analysis, cards, warnings, caveats, answer } = shown;
    this.analysis = analysis;
    const hasEnded = !isUnderWay(analysis);
    const restarted = "The choice of source or consent changed, so this is a new conversation.";
    fill(
      this.#parts.top,
      state.restartedId === analysis.id && h("p.notice.info", restarted),
      asked(analysis),
      hasEnded && [
        overview(shown),
        warnings.filter(([, note]) => note !== analysis.summary).map(notice),
        sourceHint(analysis),
        comparedBuilds(shown),
        answer.length > 0 &&
          h(".answer", h("small", `${analysis.answer?.model} writes`), answer.map(markdown)),
        breakdown(shown),
      ],
    );
    fill(
      this.#parts.cards,
      cards.map((card, n) => findingCard(card, analysis, n + 1)),
    );
    if (!hasEnded) return;
    fill(this.#parts.activity);
    fill(
      this.#parts.end,
      analysis.patches?.map((patch, n) => patchCard(patch, shown.patchHeadings[n])),
      caveats.map(notice),
      h(
        ".turn-end",
        fold("receipt", "Receipt", () => receipt(shown)),
        h(
          ".row",
          button("Run again", () => askAgain(analysis), "quiet"),
          button("New conversation", startAnew, "quiet"),
          button("Export", () => exportDialog(analysis), "quiet"),
        ),
      ),
    );
  }
}

const startAnew = () => go({ analysisId: null }, { focus: { ...state.focus, selection: null } });

/** @param {[string, string]} note */
const notice = ([heading, text]) => h("p.notice.warn", h("strong", `${heading}. `), advice(text));

/** @type {(node: Api<"Element"> | string) => Child} */
const markdown = (node) =>
  typeof node === "string" ? node : h(node.tag, node.children.map(markdown));

/** @param {Analysis} analysis */
function asked(analysis) {
  const { question, trace } = analysis;
  const { selection } = focusOf(analysis);
  if (!question && !selection) return null;
  const start = selection?.startTs;
  const from = start && trace.startTs !== "0" ? `, at ${between(trace.startTs, start)}` : "";
  const about = selection && h("small", `Selection: ${labelOf(selection)}${from}`);
  return h(".question", question && h("p", question), about);
}

/** @param {Api<"Shown">} shown */
function overview({ analysis, figures }) {
  const { trace, summary } = analysis;
  const items = figures.map((figure) => h("li", figure));
  return h(
    "header.overview",
    h(".row", h("h2", trace.process?.name ?? trace.name), statusBadge(analysis)),
    trace.part && h("small", trace.part),
    h("p", analysis.answer ? prose(summary) : advice(summary)),
    h("ul.figures", items),
  );
}

/** @param {Analysis} analysis */
function sourceHint(analysis) {
  const { claims, sourceUseDecision, parentId } = analysis;
  if (!claims.length || parentId || sourceUseDecision.status !== "not_selected") return null;
  return h(
    "p.notice.info",
    "No source was selected, so the findings name no lines. ",
    button("Choose the app's folder", () => go({ view: "codebases" }), "link"),
    ", then ",
    button("run again", () => askAgain(analysis), "link"),
    ".",
  );
}
