// The Perfetto UI in a frame. Loading a trace follows its embedding reference. The selection and
// the theme go through `window.app`, which is not a documented API: all such use stays here.

import { h, ms } from "./dom.js";
import { state, update, watch } from "./state.js";

const PAGE = "perfetto/index.html#!/viewer?mode=embedded";
const LOOK_EVERY_MS = 150;
// The frame and its trace, once loaded. A new frame for each trace frees the last one's memory.
let shown = null;
let loading = Promise.resolve();

const pause = () => new Promise((resolve) => setTimeout(resolve, LOOK_EVERY_MS));
const quoted = (text) => `'${text.replaceAll("'", "''")}'`;
const showTheme = () => shown?.app.settings.get("theme")?.set(state.theme);
watch(["theme"], () => (showTheme(), shown?.app.raf.scheduleFullRedraw()));

export function unload() {
  shown?.frame.remove();
  shown = null;
  update({ selection: null });
}

/** Resolves once `buffer`, a promise of the trace's bytes, is on show in `parent`. */
export function load(parent, title, buffer) {
  unload();
  parent.querySelector("iframe")?.remove();
  const frame = parent.appendChild(h("iframe", { src: PAGE, title: "Perfetto timeline" }));
  return (loading = open(frame, title, buffer));
}

async function open(frame, title, buffer) {
  const page = frame.contentWindow;
  let isListening = false;
  const hear = ({ source, data }) => (isListening ||= source === page && data === "PONG");
  addEventListener("message", hear);
  const until = async (isDone) => {
    while (frame.isConnected && !isDone()) await pause();
    if (!frame.isConnected) throw new DOMException("Another trace was opened.", "AbortError");
  };
  const [bytes] = await Promise.all([
    buffer,
    until(() => isListening || page.postMessage("PING", origin)),
  ]).finally(() => removeEventListener("message", hear));
  fitIn(page);
  page.postMessage({ perfetto: { buffer: bytes, title, localOnly: true } }, origin, [bytes]);
  const hasFailed = () => page.document.querySelector(".pf-modal-dialog");
  await until(() => (page.app.trace ? !page.app.isLoadingTrace : hasFailed()));
  if (!page.app.trace) {
    throw new Error("The Perfetto UI cannot draw this kind of file. Tracepin still analyses it.");
  }
  shown = { frame, app: page.app, trace: page.app.trace, ours: null };
  followSelection(shown);
}

function fitIn(page) {
  page.app.settings.get("theme")?.set(state.theme);
  // This build's details pane looks for Python source, and says "No source code found".
  const style = page.document.createElement("style");
  style.textContent = ".pf-details-shell .pf-grid-layout h1:not(.pf-section h1) { display: none }";
  page.document.head.append(style);
  // A dropped file is the panel's to open, or findings and timeline would be of different traces.
  const handOver = (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.stopImmediatePropagation();
    document.body.classList.add("dragging");
  };
  page.addEventListener("dragenter", handOver, true);
}

async function followSelection(view) {
  for (let last; shown === view; await pause()) {
    const { selection } = view.trace.selection;
    if (selection === last) continue;
    last = selection;
    const span = view.trace.selection.getTimeSpanOfSelection();
    // What a click on a finding selected is not the subject of the next question.
    const isOurs = view.ours === `${span?.start} ${span?.end}`;
    if (!span || span.end <= span.start || isOurs) {
      update({ selection: null });
      continue;
    }
    const name = selection.kind === "track_event" && (await nameOf(view, selection.eventId, span));
    const label = `${name || "Range"}, ${ms(Number(span.end - span.start) / 1e6)}`;
    view.ours = null;
    update({ selection: { label, startTs: `${span.start}`, endTs: `${span.end}` } });
  }
}

const nameOf = (view, id, { start }) =>
  firstCell(view, `SELECT name FROM slice WHERE id = ${id} AND ts = ${start}`);

async function firstCell(view, sql) {
  const result = await view.trace.engine.query(sql);
  return result.numRows() ? result.iter({}).get(result.columns()[0]) : null;
}

/** Selects an anchor's slice, or else its stretch of time, and brings it into view. */
export async function reveal(anchor) {
  await loading;
  const view = shown;
  if (!view) throw new Error("Open this analysis's trace to see it in the timeline.");
  const [start, dur] = [BigInt(anchor.ts), BigInt(anchor.dur)];
  // Ids agree only between equal engines, so the slice is found by its time.
  const id = await firstCell(
    view,
    `SELECT id FROM slice WHERE ts = ${start} AND dur IN (${dur}, -1)
     ORDER BY name = ${quoted(anchor.name)} DESC, depth DESC LIMIT 1`,
  );
  const found = id !== null && (await view.trace.selection.resolveSqlEvent("slice", Number(id)));
  view.ours = `${start} ${start + dur}`;
  const trackUri = found ? found.trackUri : await threadTrack(view, anchor.tid);
  if (found) await view.trace.selection.selectTrackEvent(trackUri, found.eventId);
  else
    view.trace.selection.selectArea({
      start,
      end: start + dur,
      trackUris: [trackUri ?? []].flat(),
    });
  const margin = dur / 4n + 1n;
  const { traceInfo } = view.trace;
  const from = start - margin > traceInfo.start ? start - margin : traceInfo.start;
  view.trace.scrollTo({ time: { start: from, end: start + dur + margin, viewPercentage: 1 } });
  if (trackUri) await centre(view, trackUri);
}

/** Perfetto's own scrolling stops at the nearest edge, which its details pane then covers. */
async function centre({ trace, frame }, trackUri) {
  const track = trace.workspace.getTrackByUri(trackUri);
  track?.reveal();
  trace.raf.scheduleFullRedraw();
  await pause();
  await new Promise((resolve) => frame.contentWindow.requestAnimationFrame(resolve));
  const row = frame.contentDocument.getElementById(track?.id)?.querySelector(".pf-track__header");
  const list = row?.closest(".pf-viewer-page__scrolling-track-tree");
  if (!list) return;
  list.scrollTop +=
    row.getBoundingClientRect().top - list.getBoundingClientRect().top - list.clientHeight / 3;
}

async function threadTrack(view, tid) {
  const utid = await firstCell(view, `SELECT max(utid) FROM thread WHERE tid = ${Number(tid)}`);
  return view.trace.tracks.findTrack((track) => utid !== null && track.tags?.utid === Number(utid))
    ?.uri;
}

export const clearSelection = () => shown?.trace.selection.clearSelection();
