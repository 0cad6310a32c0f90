// The left side: where a trace is dropped, and then its timeline.

import * as api from "../api.js";
import { button, empty, fill, h, icon, prose, reporting, size } from "../dom.js";
import { state, update, watch } from "../state.js";
import * as timeline from "../timeline.js";
import { ask } from "./composer.js";

async function open(file) {
  if (!file) return;
  update({ uploading: file.name });
  await begin(await api.upload(file).finally(() => update({ uploading: null })));
}

export async function begin(trace) {
  update({ traceId: trace.id, analysisId: null, selection: null, view: "findings" });
  // With a model, nothing is sent until the user asks.
  await ask({ isAutomatic: true });
}

const chooseFile = () => document.querySelector("#trace-file").click();

export function traceBar() {
  const name = h(".trace-name");
  const onchange = async ({ target }) => {
    const [file] = target.files;
    target.value = "";
    await open(file);
  };
  watch(["trace", "uploading"], () => {
    const { trace, uploading } = state;
    document.title = trace ? `${trace.name} · Tracepin` : "Tracepin";
    if (uploading) fill(name, h("span.spinner"), h("span", `Uploading ${uploading}`));
    else fill(name, trace && [h("span", trace.name), h("small", size(trace.sizeBytes))]);
  });
  const input = h("input", { type: "file", id: "trace-file", hidden: true, onchange });
  return [name, input, button([icon("upload"), "Open trace"], chooseFile)];
}

export function traceView() {
  const cover = h(".cover");
  const element = h("section.timeline", { "aria-label": "Timeline" }, cover);
  const show = (...content) => (fill(cover, content).hidden = !content.length);

  watch(["traceId"], async () => {
    const { traceId } = state;
    timeline.unload();
    update({ trace: null });
    if (!traceId) return show(welcome());
    show(h("p.working", h("span.spinner"), "Loading the timeline"));
    try {
      const trace = await api.get(`/traces/${traceId}`);
      if (traceId !== state.traceId) return;
      update({ trace });
      const buffer = api.send(`/traces/${traceId}/file`).then((reply) => reply.arrayBuffer());
      await timeline.load(element, trace.name, buffer);
      show();
    } catch (error) {
      if (traceId !== state.traceId) return;
      const missing = "The server has no copy of this trace. Open its file to see it here.";
      const why = h("p", prose(error.status === 404 ? missing : error.message));
      show(empty("No timeline", why, button("Choose a trace", chooseFile)));
    }
  });

  const dragging = (is) => document.body.classList.toggle("dragging", is);
  addEventListener("dragover", (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    dragging(true);
  });
  addEventListener("dragleave", ({ relatedTarget }) => relatedTarget || dragging(false));
  addEventListener(
    "drop",
    reporting((event) => {
      dragging(false);
      if (!event.dataTransfer.files.length) return;
      event.preventDefault();
      return open(event.dataTransfer.files[0]);
    }),
  );
  return element;
}

function welcome() {
  const demo = () => api.post("/demo").then(begin);
  return h(
    ".dropzone",
    icon("upload"),
    h("h2", "Drop a trace here"),
    h("p", "Perfetto, systrace, simpleperf, a method trace, a heap dump or an ANR's thread dump."),
    h(".row", button("Choose a trace", chooseFile, "primary"), button("Try the demo", demo)),
    h("small", prose("No trace yet? `tracepin record --scene startup --package YOUR.APP`")),
  );
}
