// The findings: an analysis and those that it follows up, oldest first, growing as events arrive.

import * as api from "../api.js";
import { badge, button, counted, dialog, empty, facts, fill, fold, h, ms, prose } from "../dom.js";
import { state, update, watch } from "../state.js";
import { comparedTest } from "./compare.js";
import { ask, composer } from "./composer.js";
import { findingCard } from "./finding.js";
import { patchCard } from "./index.js";

const FORMAT_TITLES = {
  html: "HTML",
  json: "JSON",
  sarif: "SARIF",
  markdown: "Markdown",
  text: "Text",
};
const STATUS_TONES = {
  partial: "warn",
  failed: "bad",
  cancelled: "warn",
  queued: "info",
  running: "info",
};

export const isUnderWay = ({ status }) => status === "queued" || status === "running";
export const statusBadge = ({ status }) =>
  status !== "completed" && badge(status, STATUS_TONES[status]);

export function conversationView() {
  const turns = h(".turns");
  let listening = new AbortController();
  // Id: the turns on show, so that a follow-up leaves those before it as they are.
  let built = new Map();

  watch(["analysisId", "traceId"], async () => {
    listening.abort();
    const { signal } = (listening = new AbortController());
    update({ isRunning: false });
    if (!state.analysisId) return fill(turns, introduction());
    const chain = [];
    for (let id = state.analysisId; id; id = chain[0].shown.analysis.parentId) {
      try {
        const known = built.get(id);
        const isSettled = known && !isUnderWay(known.shown.analysis);
        chain.unshift(isSettled ? known : new Turn(await api.get(`/analyses/${id}/cards`)));
      } catch (error) {
        // An earlier turn may have been deleted.
        if (chain.length) break;
        if (signal.aborted) return;
        const again = button("Start again", () => update({ analysisId: null }));
        return fill(
          turns,
          empty("This analysis cannot be shown", h("p", prose(error.message)), again),
        );
      }
    }
    if (signal.aborted) return;
    built = new Map(chain.map((turn) => [turn.shown.analysis.id, turn]));
    const latest = chain.at(-1);
    fill(
      turns,
      chain.map((turn) => turn.element),
    );
    latest.element.scrollIntoView();
    if (!isUnderWay(latest.shown.analysis)) return;
    update({ isRunning: true });
    await latest.listen(signal).finally(() => signal.aborted || update({ isRunning: false }));
  });
  return [turns, composer()];
}

function introduction() {
  const step = (title, text) => h("li", h("strong", title), h("p", text));
  const add = h("button.link", { onclick: () => update({ view: "codebases" }) }, "Add its folder");
  return h(
    ".introduction",
    h("h2", "What was slow, which line caused it, and how we know"),
    h(
      "ol",
      step("Open a trace", state.traceId ? "Done. Press Analyse below." : "Drop it on this page."),
      step("Choose the app's source", [add, " to get the lines behind each finding."]),
      step(
        "Follow a finding",
        "A click shows it in the timeline. Select anything there to ask about it.",
      ),
    ),
  );
}

class Turn {
  constructor(shown) {
    this.parts = { top: h(".stack"), activity: h(".stack"), cards: h(".stack"), end: h(".stack") };
    const { top, activity, cards, end } = this.parts;
    this.element = h("article.turn", top, activity, cards, end);
    this.draw(shown);
  }

  async listen(signal) {
    const { id } = this.shown.analysis;
    const message = h("span", "Waiting for its turn");
    const cancel = button("Cancel", () => api.post(`/analyses/${id}/cancel`));
    const [steps, text] = [h("ul.steps"), h("p.streamed")];
    fill(
      this.parts.activity,
      h("p.working", { role: "status" }, h("span.spinner"), message, cancel),
      steps,
      text,
    );
    for await (const { type, data } of api.events(id, signal)) {
      if (type === "progress") {
        const part = data.fraction ? ` ${Math.round(100 * data.fraction)}%` : "";
        message.textContent = data.message + part;
      } else if (type === "tool_call")
        steps.append(h("li", h("code", data.tool), " ", data.summary));
      else if (type === "text") text.append(data.text);
      else if (!this.shown.cards.some((card) => card.claimId === data.claim?.id)) {
        this.draw(await api.get(`/analyses/${id}/cards`));
      }
    }
  }

  draw(shown) {
    this.shown = shown;
    const { analysis, cards, warnings, caveats, answer } = shown;
    const hasEnded = !isUnderWay(analysis);
    const restarted = "The choice of source or consent changed, so this is a new conversation.";
    fill(
      this.parts.top,
      state.restartedId === analysis.id && h("p.notice.info", restarted),
      asked(analysis),
      hasEnded && overview(shown),
      hasEnded && warnings.filter(([, note]) => note !== analysis.summary).map(notice),
      hasEnded && sourceHint(analysis),
      shown.compared.map(comparedTest),
      answer.length > 0 &&
        h(".answer", h("small", `${analysis.answer.model} writes`), answer.map(markdown)),
    );
    fill(
      this.parts.cards,
      cards.map((card, n) => findingCard(card, analysis, n + 1)),
    );
    if (!hasEnded) return;
    fill(this.parts.activity);
    fill(
      this.parts.end,
      analysis.patches?.map(patchCard),
      caveats.map(notice),
      h(
        ".turn-end",
        fold("receipt", "Receipt", () => receipt(shown)),
        h(
          ".row",
          button("New conversation", () => update({ analysisId: null }), "quiet"),
          button("Export", () => exportDialog(analysis), "quiet"),
        ),
      ),
    );
  }
}

const notice = ([heading, note]) => h("p.notice.warn", h("strong", `${heading}. `), prose(note));
const markdown = (node) => (node.tag ? h(node.tag, node.children.map(markdown)) : node);

function asked({ question, selection: { startTs, endTs }, trace }) {
  if (!question && !startTs) return null;
  const between = (from, to) => ms(Number(BigInt(to) - BigInt(from)) / 1e6);
  const start = trace.startTs !== "0" && startTs ? ` from ${between(trace.startTs, startTs)}` : "";
  const range = startTs && endTs && h("small", `Selection: ${between(startTs, endTs)}${start}`);
  return h(".question", question && h("p", question), range);
}

function overview({ analysis, figures }) {
  const subject = analysis.trace.process?.name ?? analysis.trace.name;
  return h(
    "header.overview",
    h(".row", h("h2", subject), statusBadge(analysis)),
    h("p", prose(analysis.summary)),
    figures.length > 0 &&
      h(
        "ul.figures",
        figures.map((figure) => h("li", figure)),
      ),
  );
}

function sourceHint({ claims, sourceUseDecision, parentId, question }) {
  if (!claims.length || parentId || sourceUseDecision.status !== "not_selected") return null;
  return h(
    "p.notice.info",
    "No source was selected, so the findings name no lines. ",
    h("button.link", { onclick: () => update({ view: "codebases" }) }, "Choose the app's folder"),
    ", then ",
    h("button.link", { onclick: () => ask({ question, isFresh: true }) }, "run again"),
    ".",
  );
}

/** Counts alone: it names no file and no line. */
function receipt({ analysis, aboutTheProcess }) {
  const { sourceUseDecision: source, sourceReferences: references, usage, claims } = analysis;
  const bound = (status) =>
    analysis.sourceClaimBindings.filter((each) => each.mechanismStatus === status);
  const withText = references.filter((each) => "snippet" in each);
  const verified = claims.filter((claim) => claim.traceStatus === "verified");
  const words = (code) => code.replaceAll("_", " ");
  const where = source.codeAwareMode === "local" ? ", on this machine only" : "";
  return facts({
    Analyst: analysis.answer?.model ?? (usage.calls ? "A model" : "Built-in"),
    Usage:
      usage.calls &&
      `${counted(usage.calls, "call")}, ${counted((usage.inputTokens ?? 0) + (usage.outputTokens ?? 0), "token")}`,
    Process: aboutTheProcess,
    Scenes: analysis.scenes.map(words).join(", "),
    Source:
      source.status === "not_selected"
        ? "None selected"
        : `${words(source.codeAwareMode)}: ${words(source.status)}`,
    ...(source.status !== "not_selected" && {
      Located: counted(references.length, "place"),
      "Text delivered": withText.length ? counted(withText.length, "place") + where : "None",
      "Sent to a model": usage.sourceBytesSent
        ? `${counted(usage.sourceBytesSent, "byte")} of source`
        : "No source text",
      "Verified in source": `${bound("corroborated").length} of ${counted(claims.length, "finding")}`,
    }),
    "Verified in trace": `${verified.length} of ${counted(claims.length, "finding")}`,
    Analysis: h("code", analysis.id),
  });
}

function exportDialog({ id, sourceReferences }) {
  const redact = h("input", { type: "checkbox" });
  const formats = Object.keys(FORMAT_TITLES).filter((format) =>
    state.setup.formats.includes(format),
  );
  dialog("Export this analysis", (close) => {
    const save = (format) =>
      api
        .download(`/analyses/${id}/report?format=${format}&redactSource=${redact.checked}`)
        .then(close);
    return [
      h(
        "p",
        "HTML is one file that opens offline. JSON is what ",
        h("code", "tracepin verify"),
        " checks.",
      ),
      sourceReferences.length > 0 && h("label.check", redact, "Leave out source text, for sharing"),
      h(
        ".actions",
        button("Cancel", close, "quiet"),
        formats
          .reverse()
          .map((format) =>
            button(FORMAT_TITLES[format], () => save(format), format === "html" ? "primary" : ""),
          ),
      ),
    ];
  });
}
