// Ways to begin: a file, pasted text or the demo; and the mapping and revision of its build.

import * as api from "./api.js";
import { chooseFile } from "./dom.js";
import { analyseUnasked, askAgain, reach } from "./question.js";
import { focusOn, go, renew, state, update, WHOLE_TRACE, watch } from "./state.js";

let arriving = new AbortController();

// Whatever was chosen last wins, however long an earlier upload takes.
function abandonUpload() {
  arriving.abort();
  arriving = new AbortController();
  update({ uploading: null });
}
watch(["traceId"], abandonUpload);

/** @type {(file: File, mapping?: File) => Promise<string>} */
export async function upload(file, mapping) {
  abandonUpload();
  const { signal } = arriving;
  update({ uploading: file.name });
  try {
    const { id } = await api.uploadTrace(file, signal);
    if (mapping) await api.uploadMapping(id, mapping);
    signal.throwIfAborted();
    return id;
  } finally {
    if (!signal.aborted) update({ uploading: null });
  }
}

/** @type {(traceId: string, how?: {replace?: boolean}) => Promise<void>} */
export async function begin(traceId, how) {
  const wasMissing = traceId === state.traceId && !state.trace;
  if (traceId === state.traceId) renew("traceVersion");
  // The conversation on show was waiting for this very file.
  if (wasMissing && state.analysisId) return go({ view: "findings" });
  go({ traceId, analysisId: null, view: "findings" }, { focus: WHOLE_TRACE, ...how });
  await analyseUnasked();
}

/** @param {File} [file] */
export const open = async (file) => file && begin(await upload(file));

export const chooseTrace = async () => open(await chooseFile());

export async function tryDemo() {
  abandonUpload();
  await begin((await api.post("/demo")).id);
}

export async function chooseMapping() {
  const { traceId } = state;
  const file = traceId && (await chooseFile());
  if (!file) return;
  const trace = await api.uploadMapping(traceId, file);
  if (traceId !== state.traceId) return;
  update({ trace });
  await linkAgain();
}

/** @param {string} revision */
export async function chooseRevision(revision) {
  focusOn({ revision: revision.trim() || null });
  await linkAgain();
}

const linkAgain = async () => state.analysis && !reach().model && askAgain(state.analysis);
