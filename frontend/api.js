// The only code that talks to the server. Paths start below /api; a refusal is thrown.

import { prompt, Refusal } from "./dialogs.js";
import { field, h, save } from "./dom.js";
import { command } from "./prose.js";

/** @typedef {Record<string, string | number | boolean | null>} Query */

const KEY = "tracepin.key";
const UNREACHABLE = "UNREACHABLE";
// Code: its wording here, where the server's is for programs.
/** @type {Record<string, string>} */
const REWORDED = {
  TRACE_NOT_FOUND: "The server has no copy of the trace. Give its file again with --trace.",
  CODEBASE_ROOT_NOT_ALLOWED:
    "A typed path must be whole, and lie in a folder that the server allows. " +
    "Its setting TRACEPIN_CODEBASE_ROOTS names those.",
};
/** @type {Promise<unknown> | null} */
let askingForKey = null;
// Why the address did not sign this browser in.
let signInProblem = "";

/** @type {<Path extends `/${string}`>(path: Path, query?: Query) => Promise<Reply<Path, "get">>} */
export const get = (path, query) => json("GET", path + queryOf(query));
/** @type {<Path extends `/${string}`>(path: Path, body?: Sent<Path, "post">) => Promise<Reply<Path, "post">>} */
export const post = (path, body) => json("POST", path, body);
/** @type {<Path extends `/${string}`>(path: Path, body: Sent<Path, "patch">) => Promise<Reply<Path, "patch">>} */
export const patch = (path, body) => json("PATCH", path, body);
/** @type {<Path extends `/${string}`>(path: Path) => Promise<Reply<Path, "delete">>} */
export const remove = (path) => json("DELETE", path);

/** @type {(file: File, signal?: AbortSignal) => Promise<Api<"Upload">>} */
export const uploadTrace = (file, signal) => sendFile("POST", "/traces", file, signal);
/** @type {(traceId: string, file: File) => Promise<Api<"Upload">>} */
export const uploadMapping = (traceId, file) => sendFile("PUT", `/traces/${traceId}/mapping`, file);

/** @type {(path: string, query?: Query, signal?: AbortSignal) => Promise<ArrayBuffer>} */
export const bytes = async (path, query, signal) =>
  (await send(path + queryOf(query), { signal })).arrayBuffer();

/** A plain link could not carry the key. @type {(path: string, query: Query) => Promise<void>} */
export async function download(path, query) {
  const reply = await send(path + queryOf(query));
  const name = reply.headers.get("Content-Disposition")?.match(/filename="(.*)"/)?.[1];
  save(name ?? "tracepin", await reply.blob());
}

/**
 * Yields a run's events to the last, resuming after a break. EventSource cannot send the key.
 * @param {string} analysisId
 * @param {AbortSignal} signal
 */
export async function* events(analysisId, signal) {
  let lastId = "0";
  for (;;) {
    try {
      const headers = { "Last-Event-ID": lastId };
      const reply = await send(`/analyses/${analysisId}/events`, { headers, signal });
      for await (const { id, event, data } of blocksOf(reply)) {
        if (!id) continue;
        lastId = id;
        yield { type: event, data: JSON.parse(data) };
        if (event.startsWith("analysis_")) return;
      }
    } catch (error) {
      if (signal.aborted || (error instanceof Refusal && error.code !== UNREACHABLE)) throw error;
      yield { type: "progress", data: { message: "Waiting for the server to come back" } };
    }
    await new Promise((resolve) => setTimeout(resolve, 1000));
  }
}

/** @param {Response} reply */
async function* blocksOf(reply) {
  const reader = reply.body?.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let read = await reader?.read(); read?.value; read = await reader?.read()) {
    const blocks = (rest + read.value).split("\n\n");
    rest = blocks.pop() ?? "";
    for (const block of blocks) {
      const fields = [...block.matchAll(/^(\w+): (.*)$/gm)];
      yield Object.fromEntries(fields.map(([, name, value]) => [name, value]));
    }
  }
}

/** Trades the code in the address that `serve` printed for the key. */
export async function signIn() {
  const place = new URLSearchParams(location.hash.slice(1));
  const code = place.get("code");
  // Such an address, pasted into a tab that shows the panel, loads no page by itself.
  addEventListener("hashchange", ({ newURL }) => newURL.includes("#code=") && location.reload());
  if (!code) return;
  place.delete("code");
  history.replaceState(null, "", `#${place}`);
  const headers = { Authorization: `Bearer ${encodeURIComponent(code)}` };
  const reply = await (await fetch("/sign-in", { method: "POST", headers })).json();
  if (reply.key) localStorage.setItem(KEY, reply.key);
  else signInProblem = reply.error.message;
}

/** @type {(path: string, options?: RequestInit) => Promise<Response>} */
async function send(path, options = {}) {
  for (;;) {
    const key = localStorage.getItem(KEY);
    const headers = { ...options.headers, ...(key && { Authorization: `Bearer ${key}` }) };
    const reply = await fetch(`/api${path}`, { ...options, headers }).catch((error) => {
      if (options.signal?.aborted) throw error;
      throw new Refusal("The server does not answer. Start it again, then retry.", UNREACHABLE);
    });
    if (reply.ok) return reply;
    if (reply.status !== 401) {
      const { code, message } = (await reply.json()).error;
      throw new Refusal(REWORDED[code] ?? message, code);
    }
    askingForKey ??= askForKey(signInProblem || (key ? "That key was refused." : ""));
    await askingForKey;
    askingForKey = null;
  }
}

/** @type {(method: string, path: string, body?: unknown) => Promise<Untyped>} */
async function json(method, path, body) {
  const headers = { "Content-Type": "application/json" };
  return (await send(path, { method, headers, body: JSON.stringify(body) })).json();
}

/** @type {(method: string, path: string, file: File, signal?: AbortSignal) => Promise<Untyped>} */
async function sendFile(method, path, file, signal) {
  const body = new FormData();
  body.append("file", file);
  return (await send(path, { method, body, signal })).json();
}

/** @param {Query} query */
function queryOf(query = {}) {
  const given = Object.entries(query).filter(([, value]) => value !== null);
  const text = `${new URLSearchParams(given.map(([name, value]) => [name, `${value}`]))}`;
  return text && `?${text}`;
}

/** @param {string} problem */
function askForKey(problem) {
  signInProblem = "";
  const input = h("input", { type: "password", required: true, pattern: "\\s*[!-~][ -~]*" });
  const hint = ["This browser keeps it. To print it: ", command("tracepin key")];
  const fields = [
    problem && h("p.notice.bad", problem),
    h("p", "Open the address that the server printed when it started, or give its key."),
    field("API key", input, hint),
  ];
  return prompt("Sign in", fields, "Continue", () => localStorage.setItem(KEY, input.value.trim()));
}
