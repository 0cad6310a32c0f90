// The next question: what it is about, and what it would send. The composer shows exactly this, and
// every request is made from it, so the two cannot differ.

import * as api from "./api.js";
import { Refusal } from "./dialogs.js";
import { go, isEqual, loadSources, state, update } from "./state.js";
import { between } from "./units.js";

/** @typedef {"metadata_only" | "local" | "provider_send"} SourceMode */

/** What a run on a trace would use; and, of that, what would leave this machine. */
export function reach(traceId = state.traceId) {
  const { choices, setup } = state;
  const model = choices.model ?? setup.model ?? "";
  const codebases = state.codebases.filter((each) => choices.codebaseIds.includes(each.codebaseId));
  const documents = state.documents.filter((each) =>
    choices.knowledgeSourceIds.includes(each.knowledgeSourceId),
  );
  // Those of `serve --source`; or, for the demo's trace, its app.
  const demo = traceId === setup.demoTraceId && !codebases.length ? ["demo-shop"] : [];
  const folders = !setup.sources.length ? demo : choices.useServerSources ? setup.sources : [];
  /** @type {SourceMode} */
  const withoutModel = choices.locateOnly ? "metadata_only" : "local";
  /** @type {SourceMode} */
  const withModel = choices.sendTo === model ? "provider_send" : "metadata_only";
  const chosenMode = model ? withModel : withoutModel;
  const sentCodebases = codebases.filter((each) => chosenMode === "provider_send" && each.grant);
  return {
    model,
    folders,
    codebases,
    documents,
    sourceNames: [...folders, ...codebases.map((each) => each.name)],
    chosenMode,
    // Text needs both the choice and a grant.
    mode: chosenMode === "provider_send" && !sentCodebases.length ? "metadata_only" : chosenMode,
    modeWithoutModel: withoutModel,
    sentCodebases,
    sentDocuments: documents.filter((each) => model && each.sendToProvider),
  };
}

/** The fields of a request that say which source it gets. @param {SourceMode} mode */
function sourceFields(mode, traceId = state.traceId) {
  const { codebases, folders, sourceNames } = reach(traceId);
  return {
    codebaseIds: codebases.map((each) => each.codebaseId),
    useServerSources: folders.length > 0,
    codeAwareMode: sourceNames.length ? mode : /** @type {const} */ ("off"),
  };
}

/**
 * Those fields for the source that an analysis used, where it is still to be had. No model is asked.
 * @type {(analysis: Analysis, mode: SourceMode) => ReturnType<typeof sourceFields>}
 */
export function sourceFieldsOf({ sourceUseDecision: { selectedCodebaseIds: used } }, mode) {
  const codebaseIds = used.filter((id) => state.codebases.some((each) => each.codebaseId === id));
  if (!codebaseIds.length) return sourceFields(mode);
  return { codebaseIds, useServerSources: codebaseIds.length < used.length, codeAwareMode: mode };
}

/** A slice brings its own process. @param {Focus} focus */
export const processOf = ({ process, selection }) => selection?.process ?? process;

/** @type {(analysis: Analysis) => Process | null} */
export const appOf = ({ trace: { process } }) =>
  process ? { name: process.name, pid: process.otherPids?.length ? null : process.pid } : null;

/** What an analysis was about. @type {(analysis: Analysis) => Focus} */
export function focusOf(analysis) {
  const { selection, trace, sourceUseDecision } = analysis;
  const ownsProcess = Boolean(selection.tid ?? selection.name);
  const isNarrowed = Object.values(selection).some((value) => value !== null);
  return {
    part: trace.part ?? null,
    process: trace.process?.isNamed && !ownsProcess ? appOf(analysis) : null,
    selection: isNarrowed ? { ...selection, process: ownsProcess ? appOf(analysis) : null } : null,
    revision: sourceUseDecision.checkouts?.find((each) => each.revision)?.revision ?? null,
  };
}

/** @param {Selected} selection */
export function labelOf({ name, section, startTs, endTs, thread, tid, process }) {
  const length = startTs && endTs && `, ${between(startTs, endTs)}`;
  const whose = tid === process?.pid ? "main thread" : (thread ?? `thread ${tid}`);
  const where = tid != null && `, ${whose}`;
  return [name ?? section ?? "Range", length, where].filter(Boolean).join("");
}

function leaving() {
  const { sentCodebases, sentDocuments } = reach();
  return [
    ...sentCodebases.map((each) => `${each.codebaseId} ${each.grantRevision}`),
    ...sentDocuments.map((each) => each.knowledgeSourceId),
  ];
}

/**
 * Starts a run, which follows the conversation on show unless `isFresh`.
 * @param {{question?: string | null, isFresh?: boolean, focus?: Focus}} [what]
 */
export async function ask({ question = null, isFresh = false, focus = state.focus } = {}) {
  const { traceId, analysisId, isRunning: wasRunning } = state;
  if (!traceId) return;
  const isStillHere = () => isEqual([traceId, analysisId], [state.traceId, state.analysisId]);
  update({ isRunning: true });
  try {
    const shown = leaving();
    await loadSources();
    if (!isStillHere()) return;
    if (leaving().some((each) => !shown.includes(each))) {
      throw new Refusal("A grant was changed elsewhere. Check what is sent, then ask again.");
    }
    const revision = reach().sourceNames.length ? focus.revision : null;
    const body = { question, revision, ...focusFields(focus), ...reachFields() };
    const isFollowUp = analysisId && !isFresh;
    const { id, parentId } = await (isFollowUp
      ? api.post(`/analyses/${analysisId}/follow-up`, { ...body, restartIfConsentChanged: true })
      : api.post("/analyses", { ...body, traceId }));
    if (!isStillHere()) return;
    update({ restartedId: isFollowUp && !parentId ? id : null });
    const replace = !analysisId && state.view === "findings";
    go({ analysisId: id, view: "findings" }, { focus, replace });
  } catch (error) {
    if (isStillHere()) update({ isRunning: wasRunning });
    throw error;
  }
}

/** Runs the built-in analyst on what has just changed. A model gets nothing until the user asks. */
export async function analyseUnasked() {
  if (reach().model) return;
  const { analysis } = state;
  await (analysis?.comparison ? askAgain(analysis) : ask({ isFresh: true }));
}

/** The same question or comparison, with the source and model chosen now. @param {Analysis} analysis */
export async function askAgain(analysis) {
  const { comparison, question, id } = analysis;
  const focus = { ...focusOf(analysis), revision: state.focus.revision };
  if (!comparison) return ask({ question, isFresh: true, focus });
  const { baselineTraceIds, candidateTraceIds } = await api.get(`/analyses/${id}/cards`);
  const { thresholdPercent, floorMs, since, process, metrics } = comparison;
  const options = { thresholdPercent, floorMs, since, process, metrics };
  const refused = "The server has no copies of these traces. Give them again with --baseline.";
  if (!baselineTraceIds.length) throw new Refusal(refused);
  await compare({ baselineTraceIds, candidateTraceIds, ...options }).catch((error) => {
    throw error.code === "TRACE_NOT_FOUND" ? new Refusal(refused) : error;
  });
}

/** No model takes part in a comparison. @param {Api<"NewComparison">} what */
export async function compare(what) {
  const source = sourceFields(reach().modeWithoutModel, null);
  const { traceId, id } = await api.post("/comparisons", { ...what, ...source });
  go({ traceId, analysisId: id, view: "findings" }, { focus: null });
}

/** Each is always given, since a follow-up would otherwise keep the last one's. @param {Focus} focus */
function focusFields(focus) {
  const { thread: _, process: __, ...selection } = focus.selection ?? {};
  const process = processOf(focus);
  return { selection, part: focus.part, process: process && `${process.pid ?? process.name}` };
}

function reachFields() {
  const { model, mode, documents } = reach();
  return {
    ...sourceFields(mode),
    model: model || null,
    mode: state.choices.mode,
    knowledgeSourceIds: documents.map((each) => each.knowledgeSourceId),
  };
}
