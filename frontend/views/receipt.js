// What a run did with source and documents, and how to take its result away.

import * as api from "../api.js";
import { dialog } from "../dialogs.js";
import { button, facts, h } from "../dom.js";
import { state } from "../state.js";
import { counted, words } from "../units.js";

const FORMATS = { text: "Text", markdown: "Markdown", sarif: "SARIF", json: "JSON", html: "HTML" };

/** Counts alone: it names no file and no line. @param {Api<"Shown">} shown */
export function receipt({ analysis, aboutTheProcess }) {
  const { usage, claims } = analysis;
  const verified = claims.filter((claim) => claim.traceStatus === "verified");
  const tokens = (usage.inputTokens ?? 0) + (usage.outputTokens ?? 0);
  return facts({
    Analyst: analysis.answer?.model ?? (usage.calls ? "A model" : "Built-in"),
    Usage: usage.calls ? `${counted(usage.calls, "call")}, ${counted(tokens, "token")}` : null,
    Process: aboutTheProcess,
    Scenes: analysis.scenes.map(words).join(", "),
    ...sourceUse(analysis),
    ...documentUse(analysis),
    "Verified in trace": `${verified.length} of ${counted(claims.length, "finding")}`,
    Analysis: h("code", analysis.id),
  });
}

/** @param {Analysis} analysis */
function sourceUse({ sourceUseDecision, sourceReferences, sourceClaimBindings, usage, claims }) {
  const { status, codeAwareMode } = sourceUseDecision;
  if (status === "not_selected") return { Source: "None selected" };
  const proved = sourceClaimBindings.filter((each) => each.mechanismStatus === "corroborated");
  const withText = sourceReferences.filter((each) => each.snippet != null);
  const where = codeAwareMode === "local" ? ", on this machine only" : "";
  return {
    Source: `${words(codeAwareMode)}: ${words(status)}`,
    Located: counted(sourceReferences.length, "place"),
    "Text delivered": withText.length ? counted(withText.length, "place") + where : "None",
    "Source sent": usage.sourceBytesSent ? counted(usage.sourceBytesSent, "byte") : "No text",
    "Verified in source": `${proved.length} of ${counted(claims.length, "finding")}`,
  };
}

/** @param {Analysis} analysis */
function documentUse({ knowledge: { knowledgeSourceIds, recalled }, usage }) {
  if (!knowledgeSourceIds.length) return { Documents: "None selected" };
  const cited = new Set(recalled.flatMap((each) => each.passages.map((p) => JSON.stringify(p))));
  const sent = usage.documentBytesSent;
  return {
    Documents: `${counted(knowledgeSourceIds.length, "folder")}, ${counted(cited.size, "passage")} cited`,
    "Documents sent": sent ? counted(sent, "byte") : "No text",
  };
}

/** @param {Analysis} analysis */
export function exportDialog({ id, sourceReferences, knowledge }) {
  const redact = h("input", { type: "checkbox" });
  const mayQuote = sourceReferences.length + knowledge.knowledgeSourceIds.length > 0;
  return dialog("Export this analysis", (close) => {
    const choices = Object.entries(FORMATS)
      .filter(([format]) => state.setup.formats.includes(format))
      .map(([format, title]) => {
        const save = () =>
          api.download(`/analyses/${id}/report`, { format, redactSource: redact.checked });
        return button(title, () => save().then(close), format === "html" ? "primary" : "");
      });
    return [
      h("p", "HTML is one file that opens offline. JSON can be checked against the trace later."),
      mayQuote && h("label.check", redact, "Leave out source text, for sharing"),
      h(".actions", button("Cancel", close, "quiet"), choices),
    ];
  });
}
