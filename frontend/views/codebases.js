// The source folders that can be selected, and the way to add one.

import * as api from "../api.js";
import { dialog, form } from "../dialogs.js";
import { button, empty, facts, field, fill, fold, h, icon, select, tick, working } from "../dom.js";
import { advice } from "../prose.js";
import { analyseUnasked, reach } from "../question.js";
import { choose, loadSources, state, use, watch } from "../state.js";
import { counted, words } from "../units.js";
import { codebaseCard, selectionFields } from "./codebase.js";
import { sourceControl } from "./composer.js";
import { folderField } from "./folder.js";

// Field of a registration: its label.
const DESCRIPTION = {
  name: "Name",
  vendor: "Vendor",
  licenseTag: "License tag",
  buildId: "Build id",
  commit: "Commit",
};

export function codebasesView() {
  const element = h(".page");
  watch(["view"], () => state.view === "codebases" && loadSources());
  watch(["view", "codebases", "choices"], () => {
    if (state.view !== "codebases") return;
    const add = button([icon("folder"), "Add a folder"], addDialog, "primary", {
      "data-key": "add",
    });
    const cards = [serverSources(), ...state.codebases.map(codebaseCard)].filter(Boolean);
    const why = h("p", "Add your app's folder, and each finding gets the line that caused it.");
    fill(
      element,
      h(".toolbar", sourceControl(), add),
      cards.length ? cards : empty("No codebases yet", why),
    );
  });
  return element;
}

function serverSources() {
  const { sources } = state.setup;
  const onchange = (/** @type {boolean} */ useServerSources) => choose({ useServerSources });
  const box = tick(
    h("h3", sources.join(", ")),
    "sources",
    state.choices.useServerSources,
    onchange,
  );
  const about = "The server was started with it. It is not registered, and its text is never sent.";
  return sources.length > 0 && h("section.card", h("header", box), h("small", about));
}

function addDialog() {
  const { model, chosenMode: mode } = reach();
  const described = Object.entries(DESCRIPTION).map(([name, label]) => ({
    name,
    label,
    input: h("input"),
  }));
  const kinds = state.setup.codebaseKinds.map((each) => [each, each]);
  const kind = select("kind", kinds, kinds[0][0]);
  const selection = selectionFields({ pathFilters: [], excludeGlobs: [] });
  const folder = folderField(() => preview.click());
  const found = h(".stack", { role: "status" });
  const [preview, add] = [h("button", "Preview"), h("button", "Add")];
  const addAndUse = h(
    "button.primary",
    mode === "metadata_only" ? "Add and locate" : "Add and use",
  );
  const effect = {
    local: "Add and use also selects it. Its text stays on this machine.",
    metadata_only: "Add and locate also selects it, for paths, lines and names only.",
    provider_send: `Add and use also selects it, and allows sending its text to ${model}.`,
  }[mode];
  const more = [field("Kind", kind), described.map(({ label, input }) => field(label, input))];
  const fields = [
    folder.element,
    selection.exclusions,
    h("details", h("summary", "Advanced"), h(".folded", selection.filters, h(".options", more))),
    found,
    h(mode === "provider_send" ? "p.notice.warn" : "small", effect),
  ];

  /** @type {(pressed: HTMLElement | null, close: () => void) => Promise<void>} */
  async function send(pressed, close) {
    const asked = {
      ...folder.value(),
      ...Object.fromEntries(described.map(({ name, input }) => [name, input.value.trim() || null])),
      ...selection.values(),
      kind: kind.value,
    };
    fill(found, working("Looking through the folder"));
    const done = () => fill(found);
    if (pressed === preview) {
      fill(found, previewOf(await api.post("/codebases/preview", asked).finally(done)));
      return;
    }
    const sendToProvider = pressed === addAndUse && mode === "provider_send";
    const added = await api
      .post("/codebases", { ...asked, sendToProvider, onlyOnce: true })
      .finally(done);
    await loadSources();
    close();
    if (pressed !== addAndUse) return;
    use("codebaseIds", added.codebaseId, true);
    analyseUnasked();
  }

  return dialog("Add a codebase", (close) => {
    // Enter presses the first, which changes nothing.
    const actions = [button("Cancel", close, "quiet"), preview, add, addAndUse];
    return form(fields, actions, (pressed) => send(pressed, close));
  });
}

/** @param {Api<"Preview">} found */
function previewOf(found) {
  const languages = Object.entries(found.filesByLanguage).map((each) => each.join(" "));
  const leftOut = found.leftOut.map(({ count, explanation, examples }) =>
    h(
      "p",
      h("code", examples[0]),
      count > 1 && ` (and ${count - 1} more)`,
      advice(` ${explanation}.`),
    ),
  );
  const scopes = () =>
    facts(found.suggestedScopes.map((scope) => [scope.name, scope.pathFilters.join(", ")]));
  return h(
    ".card",
    h("h3", `${found.name}: ${counted(found.fileCount, "source file")}`),
    facts({
      Languages: languages.join(", "),
      "Left out": leftOut,
      Incomplete: words(found.incompleteReasons.join(", ")),
    }),
    found.warnings.map((warning) => h("p.notice.warn", advice(warning))),
    found.suggestedScopes.length > 0 && fold("scopes", "Suggested path filters", scopes),
  );
}
