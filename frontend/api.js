// The only code that talks to the server. Paths start below /api; a refusal is thrown as an Error
// with the server's `message` and `code`.

import { dialog, field, h } from "./dom.js";

const KEY = "tracepin.key";
const LAST_EVENT = /^analysis_/;
let askingForKey;

export const get = (path) => json("GET", path);
export const post = (path, body) => json("POST", path, body);
export const patch = (path, body) => json("PATCH", path, body);
export const remove = (path) => json("DELETE", path);

export function upload(file) {
  const body = new FormData();
  body.append("file", file);
  return send("/traces", { method: "POST", body }).then((reply) => reply.json());
}

/** Saves a reply as a file. A plain link could not carry the key. */
export async function download(path) {
  const reply = await send(path);
  const [, name] = reply.headers.get("Content-Disposition").match(/filename="(.*)"/);
  // Not the reply's own type, so that no browser shows it as a page of our origin.
  const blob = new Blob([await reply.blob()], { type: "application/octet-stream" });
  const link = h("a", { href: URL.createObjectURL(blob), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60000);
}

/** Yields a run's events to the last, resuming after a break. EventSource cannot send the key. */
export async function* events(analysisId, signal) {
  let lastId = "0";
  for (;;) {
    try {
      const headers = { "Last-Event-ID": lastId };
      const reply = await send(`/analyses/${analysisId}/events`, { headers, signal });
      const reader = reply.body.pipeThrough(new TextDecoderStream()).getReader();
      for (let rest = "", read; !(read = await reader.read()).done;) {
        const blocks = (rest + read.value).split("\n\n");
        rest = blocks.pop();
        for (const block of blocks) {
          const fields = [...block.matchAll(/^(\w+): (.*)$/gm)].map((found) => found.slice(1));
          const { id, event: type, data } = Object.fromEntries(fields);
          if (!id) continue;
          lastId = id;
          yield { type, data: JSON.parse(data) };
          if (LAST_EVENT.test(type)) return;
        }
      }
    } catch (error) {
      if (signal.aborted || error.status) throw error;
      yield { type: "progress", data: { message: "Waiting for the server to come back" } };
    }
    await new Promise((resolve) => setTimeout(resolve, 1000));
  }
}

/** Trades the code in the address that `serve` printed for the key. */
export async function signIn() {
  const place = new URLSearchParams(location.hash.slice(1));
  const code = place.get("code");
  if (!code) return;
  place.delete("code");
  history.replaceState(null, "", `#${place}`);
  const headers = { Authorization: `Bearer ${code}` };
  const reply = await fetch("/sign-in", { method: "POST", headers });
  if (reply.ok) localStorage.setItem(KEY, (await reply.json()).key);
}

/** Gives the Response itself. */
export async function send(path, options = {}) {
  for (;;) {
    const key = localStorage.getItem(KEY);
    const headers = { ...options.headers, ...(key && { Authorization: `Bearer ${key}` }) };
    const reply = await fetch(`/api${path}`, { ...options, headers }).catch((error) => {
      if (options.signal?.aborted) throw error;
      throw new Error("The server does not answer. Start it again with `tracepin serve`.");
    });
    if (reply.ok) return reply;
    if (reply.status !== 401) {
      const { error } = await reply.json();
      throw Object.assign(new Error(error.message), { code: error.code, status: reply.status });
    }
    askingForKey ??= askForKey(Boolean(key)).finally(() => (askingForKey = null));
    await askingForKey;
  }
}

async function json(method, path, body) {
  const headers = { "Content-Type": "application/json" };
  return (await send(path, { method, headers, body: JSON.stringify(body) })).json();
}

async function askForKey(wasRefused) {
  const input = h("input", { type: "password", required: true, pattern: "\\s*[!-~][ -~]*" });
  const key = await dialog("This server needs its key", (close) =>
    h(
      "form.stack",
      { onsubmit: (event) => (event.preventDefault(), close(input.value.trim())) },
      wasRefused && h("p.notice.bad", "That key was refused."),
      field(
        "API key",
        input,
        "`tracepin key` prints it. This browser keeps it.",
      ),
      h(".actions", h("button.primary", "Continue")),
    ),
  );
  if (key) localStorage.setItem(KEY, key);
}
