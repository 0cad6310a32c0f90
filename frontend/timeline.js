// The Perfetto UI in a frame, whose selection and the question's follow each other. Loading a trace
// follows its embedding reference. The rest goes through `window.app`, which is not a documented
// API: all such use stays here.

import { Refusal } from "./dialogs.js";
import { h } from "./dom.js";
import { focusOn, state, watch } from "./state.js";

/**
 * @typedef {object} View
 * @property {HTMLIFrameElement} frame
 * @property {Untyped} app
 * @property {Untyped} trace
 * @property {Selected | null} ours The question's selection, as last shown or read.
 * @property {unknown} theirs Perfetto's, at that moment.
 * @property {boolean} isAimed Whether it has been scrolled to anything yet.
 */

const PAGE = "perfetto/index.html#!/viewer?mode=embedded";
const LOOK_EVERY_MS = 100;
/** @type {View | null} */
let shown = null;

const pause = () => new Promise((resolve) => setTimeout(resolve, LOOK_EVERY_MS));
const quoted = (/** @type {string} */ text) => `'${text.replaceAll("'", "''")}'`;
watch(["theme"], () => {
  shown?.app.settings.get("theme")?.set(state.theme);
  shown?.app.raf.scheduleFullRedraw();
});

/**
 * Resolves once the trace is on show in `parent`, where it stays until `signal`.
 * @param {HTMLElement} parent
 * @param {string} title
 * @param {Promise<ArrayBuffer>} bytes
 * @param {AbortSignal} signal
 */
export async function load(parent, title, bytes, signal) {
  // A new frame for each trace frees the last one's memory.
  const frame = parent.appendChild(h("iframe", { src: PAGE, title: "Perfetto timeline" }));
  signal.addEventListener("abort", () => {
    frame.remove();
    shown = null;
  });
  /** @type {Untyped} */
  const page = frame.contentWindow;
  let isListening = false;
  const hear = (/** @type {MessageEvent} */ { source, data }) => {
    isListening ||= source === page && data === "PONG";
  };
  addEventListener("message", hear, { signal });
  const until = async (/** @type {() => unknown} */ isDone) => {
    while (!signal.aborted && !isDone()) await pause();
    signal.throwIfAborted();
  };
  const [buffer] = await Promise.all([
    bytes,
    until(() => isListening || page.postMessage("PING", origin)),
  ]);
  fitIn(page);
  page.postMessage({ perfetto: { buffer, title, localOnly: true } }, origin, [buffer]);
  const hasFailed = () => page.document.querySelector(".pf-modal-dialog");
  await until(() => (page.app.trace ? !page.app.isLoadingTrace : hasFailed()));
  const { app } = page;
  if (!app.trace) {
    throw new Refusal("The Perfetto UI cannot draw this file. Tracepin still analyses it.");
  }
  const { trace } = app;
  shown = { frame, app, trace, ours: null, theirs: trace.selection.selection, isAimed: false };
  follow(shown);
}

/** @param {Untyped} page */
function fitIn(page) {
  page.app.settings.get("theme")?.set(state.theme);
  // This build's details pane looks for Python source, and says "No source code found".
  const style = page.document.createElement("style");
  style.textContent = ".pf-details-shell .pf-grid-layout h1:not(.pf-section h1) { display: none }";
  page.document.head.append(style);
  // A frame shares the tab's history: Back would undo Perfetto's steps before any of ours.
  page.navigation?.addEventListener("navigate", (/** @type {Untyped} */ event) => {
    if (event.navigationType !== "push" || !event.hashChange) return;
    event.preventDefault();
    setTimeout(() => page.location.replace(event.destination.url));
  });
  // It would keep a copy of each trace in the browser, where deleting the trace does not reach.
  Object.defineProperty(page, "caches", { value: undefined });
  // A dropped file is the panel's to open, or findings and timeline would be of different traces.
  const handOver = (/** @type {DragEvent} */ event) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.stopImmediatePropagation();
    document.body.classList.add("dragging");
  };
  page.addEventListener("dragenter", handOver, true);
}

/** One loop for both directions, so that neither takes the other's change for the user's. @param {View} view */
async function follow(view) {
  for (; shown === view; await pause()) {
    const wanted = state.focus.selection;
    if (wanted !== view.ours) {
      view.ours = wanted;
      await show(view, wanted);
    } else if (view.trace.selection.selection !== view.theirs) {
      view.theirs = view.trace.selection.selection;
      const selection = await read(view, view.theirs);
      if (shown !== view || wanted !== state.focus.selection) continue;
      view.ours = selection;
      focusOn({ selection });
    } else if (!view.isAimed && state.analysis?.trace.process) {
      // It opens on the CPUs, and the app is one of hundreds of closed groups below them.
      const mainThread = await threadTrack(view, state.analysis.trace.process.pid ?? -1);
      if (mainThread) await centre(view, mainThread);
      view.isAimed = true;
    }
    view.isAimed ||= view.ours !== null;
  }
}

/** @type {(view: View, sql: string) => Promise<Untyped[]>} */
async function firstRow({ trace }, sql) {
  const result = await trace.engine.query(sql);
  const row = result.iter({});
  const cells = row.valid() ? result.columns().map((/** @type {string} */ n) => row.get(n)) : [];
  return cells.map((/** @type {unknown} */ each) =>
    typeof each === "bigint" ? Number(each) : each,
  );
}

/** @type {(view: View, selection: Untyped) => Promise<Selected | null>} */
async function read(view, selection) {
  const span = view.trace.selection.getTimeSpanOfSelection();
  if (!span || span.end <= span.start) return null;
  const [name, utid, upid] =
    selection.kind === "track_event"
      ? await ownerOfEvent(view, selection)
      : [null, ...["utid", "upid"].map((tag) => sharedTag(selection.tracks ?? [], tag))];
  // Thread and process 0 are the kernel's idle task, and what belongs to no process.
  const [tid, thread, pid, process] = await firstRow(
    view,
    `SELECT t.tid, t.name, p.pid, p.name FROM (SELECT 1)
     LEFT JOIN thread t ON t.utid = ${utid || "NULL"}
     LEFT JOIN process p ON p.upid = coalesce(t.upid, ${upid || "NULL"})`,
  );
  return {
    startTs: `${span.start}`,
    endTs: `${span.end}`,
    name: name ?? null,
    tid,
    thread,
    process: pid ? { name: process ?? `pid ${pid}`, pid } : null,
  };
}

/** Its name, thread and process. A selection does not say which table its id is of. @type {(view: View, selection: Untyped) => Promise<Untyped[]>} */
function ownerOfEvent(view, { eventId, ts }) {
  const isIt = `e.id = ${Number(eventId)} AND e.ts = ${BigInt(ts)}`;
  return firstRow(
    view,
    `SELECT e.name, t.utid, p.upid FROM slice e
     LEFT JOIN thread_track t ON t.id = e.track_id LEFT JOIN process_track p ON p.id = e.track_id
     WHERE ${isIt}
     UNION ALL SELECT NULL, utid, NULL FROM thread_state e WHERE ${isIt}
     UNION ALL SELECT NULL, utid, NULL FROM sched e WHERE ${isIt}`,
  );
}

/** @type {(tracks: Untyped[], tag: string) => number | undefined} */
function sharedTag(tracks, tag) {
  const values = new Set(tracks.map((track) => track.tags?.[tag]));
  return values.size === 1 ? [...values][0] : undefined;
}

/** Selects the slice, or else its stretch of time, and brings it into view. @type {(view: View, wanted: Selected | null) => Promise<void>} */
async function show(view, wanted) {
  const { selection, traceInfo } = view.trace;
  if (!wanted?.startTs || !wanted.endTs) {
    selection.clearSelection();
    view.theirs = selection.selection;
    return;
  }
  const [start, end] = [BigInt(wanted.startTs), BigInt(wanted.endTs)];
  const tid = Number(wanted.tid ?? -1);
  // Ids agree only between equal engines, so the slice is found by its time.
  const [id] = await firstRow(
    view,
    `SELECT s.id FROM slice s
     LEFT JOIN thread_track t ON t.id = s.track_id LEFT JOIN thread USING (utid)
     WHERE s.ts = ${start} AND s.dur IN (${end - start}, -1) AND ${wanted.name ? 1 : 0}
       AND coalesce(tid, ${tid}) = ${tid}
     ORDER BY s.name = ${quoted(wanted.name ?? "")} DESC, s.depth DESC LIMIT 1`,
  );
  const found = id !== undefined && (await selection.resolveSqlEvent("slice", id));
  const trackUri = found ? found.trackUri : await threadTrack(view, tid);
  if (found) await selection.selectTrackEvent(trackUri, found.eventId);
  else selection.selectArea({ start, end, trackUris: trackUri ? [trackUri] : [] });
  view.theirs = selection.selection;
  const margin = (end - start) / 4n + 1n;
  const from = start - margin > traceInfo.start ? start - margin : traceInfo.start;
  view.trace.scrollTo({ time: { start: from, end: end + margin, viewPercentage: 1 } });
  if (trackUri) await centre(view, trackUri);
}

/** Perfetto's own scrolling stops at the nearest edge, which its details pane then covers. @type {(view: View, trackUri: string) => Promise<void>} */
async function centre({ trace, frame }, trackUri) {
  const track = trace.workspace.getTrackByUri(trackUri);
  track?.reveal();
  trace.raf.scheduleFullRedraw();
  await pause();
  await new Promise(requestAnimationFrame);
  const row = frame.contentDocument?.getElementById(track?.id)?.querySelector(".pf-track__header");
  const list = row?.closest(".pf-viewer-page__scrolling-track-tree");
  if (!row || !list) return;
  list.scrollTop +=
    row.getBoundingClientRect().top - list.getBoundingClientRect().top - list.clientHeight / 3;
}

/** @type {(view: View, tid: number) => Promise<string | undefined>} */
async function threadTrack(view, tid) {
  const [utid] = await firstRow(view, `SELECT max(utid) FROM thread WHERE tid = ${tid}`);
  const isIts = (/** @type {Untyped} */ track) => utid !== null && track.tags?.utid === utid;
  return view.trace.tracks.findTrack(isIts)?.uri;
}
