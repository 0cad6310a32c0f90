// What the panel shows where a message names a flag or a command. The first that fits is taken.

import { chooseMapping, chooseRevision, chooseTrace } from "./opening.js";
import { go } from "./state.js";
import { findFolder } from "./views/codebase.js";
import { showControl } from "./views/composer.js";

const view = (/** @type {string} */ name) => () => go({ view: name });
const control = (/** @type {string} */ key) => () => showControl(key);

/** @type {import("./prose.js").Offer[]} */
export const OFFERS = [
  { pattern: /^--mapping\b/, label: "Give a mapping", act: chooseMapping },
  { pattern: /^--trace\b/, label: "Open trace", act: chooseTrace },
  { pattern: /^--part\b/, label: "Choose a part", act: control("part") },
  {
    pattern: /^--process\b|^tracepin skill run processes /,
    label: "Choose a process",
    act: control("process"),
  },
  { pattern: /^--revision (\S+)/, label: "Use this revision", act: chooseRevision },
  { pattern: /^--revision$/, label: "Tag or commit", act: control("revision") },
  { pattern: /^--mode\b/, label: "Depth", act: control("depth") },
  { pattern: /^--model\b/, label: "Model", act: control("model") },
  { pattern: /^--code-aware\b/, label: "Source text", act: control("source mode") },
  {
    pattern: /^--(?:baseline|candidate)\b|^tracepin compare$/,
    label: "Compare",
    act: view("compare"),
  },
  {
    pattern: /^tracepin (?:codebase|knowledge) move (cb_\w+)/,
    label: "Find the folder",
    act: findFolder,
  },
  { pattern: /^--source\b/, label: "Choose the source", act: view("codebases") },
  {
    pattern: /^--send-to-provider\b|^tracepin codebase /,
    label: "Codebases",
    act: view("codebases"),
  },
  { pattern: /^tracepin (?:knowledge|note|lesson) /, label: "Knowledge", act: view("knowledge") },
  { pattern: /^tracepin history$/, label: "History", act: view("history") },
  // The fields of the form in which the message shows.
  { pattern: /^--since\b/, label: "“Git revision of the baseline”" },
  { pattern: /^--path-filter\b/, label: "“Only these folders”" },
  { pattern: /^--exclude-glob\b/, label: "“Exclude”" },
  { pattern: /^--vendor\b/, label: "“Vendor”" },
  { pattern: /^--license-tag\b/, label: "“License tag”" },
];
