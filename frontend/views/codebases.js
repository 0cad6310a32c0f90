// The source folders that can be selected, and the way to add one.

import * as api from "../api.js";
import {
  button,
  counted,
  dialog,
  empty,
  facts,
  field,
  fill,
  fold,
  h,
  icon,
  prose,
} from "../dom.js";
import { choose, chosenModel, loadCodebases, sourceMode, state, watch } from "../state.js";
import { codebaseCard, select, selectionFields } from "./codebase.js";
import { ask, sourceControl } from "./composer.js";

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
  watch(["view"], () => state.view === "codebases" && loadCodebases());
  watch(["codebases", "choices"], () => {
    const add = button([icon("folder"), "Add a folder"], addDialog, "primary");
    add.dataset.key = "add";
    const cards = [serverSources(), ...state.codebases.map(codebaseCard)].filter(Boolean);
    const advice = h("p", "Add your app's folder, and each finding gets the line that caused it.");
    fill(
      element,
      h(".toolbar", sourceControl(), add),
      cards.length ? cards : empty("No codebases yet", advice),
    );
  });
  return element;
}

function serverSources() {
  const { sources } = state.setup;
  const onchange = ({ target }) => choose({ useServerSources: target.checked });
  const box = h("input", {
    type: "checkbox",
    checked: state.choices.useServerSources,
    "data-key": "sources",
    onchange,
  });
  return (
    sources.length > 0 &&
    h(
      "section.card",
      h("header", h("label.check", box, h("h3", sources.join(", ")))),
      h("small", prose("Given with `--source`. It is not registered, and its text is never sent.")),
    )
  );
}

function addDialog() {
  const { hasPicker, hasCodebaseRoots, codebaseKinds } = state.setup;
  const described = Object.fromEntries(Object.keys(DESCRIPTION).map((name) => [name, h("input")]));
  const kind = h(
    "select",
    codebaseKinds.map((each) => h("option", each)),
  );
  const selection = selectionFields({ pathFilters: [], excludeGlobs: [] });
  const [result, pickedName] = [h(".stack", { role: "status" }), h("strong")];
  let pickId = null;
  const path = h("input", { placeholder: "/path/to/your/app", oninput: () => picked({}) });

  function picked(pick) {
    pickId = pick.pickId ?? null;
    pickedName.textContent = pick.name ?? "";
  }

  const request = () => ({
    ...(pickId ? { pickId } : { rootPath: path.value.trim() }),
    ...Object.fromEntries(
      Object.entries(described).map(([name, input]) => [name, input.value.trim() || null]),
    ),
    ...selection.values(),
    kind: kind.value,
  });

  /** A refusal stays in the dialog, next to what has to be changed. */
  const inline = (action) => async () => {
    try {
      if (!pickId && !path.value.trim()) throw new Error("Choose a folder first.");
      await action();
    } catch (error) {
      fill(result, h("p.notice.bad", prose(error.message)));
    }
  };

  const preview = inline(async () => {
    fill(result, h("p.working", h("span.spinner"), "Looking through the folder"));
    fill(result, previewOf(await api.post("/codebases/preview", request())));
  });

  async function pick() {
    picked(await api.post("/codebases/pick"));
    if (pickId) await preview();
  }

  dialog("Add a codebase", (close) => {
    const mode = sourceMode();
    const add = (isUsed) =>
      inline(async () => {
        const sendToProvider = isUsed && mode === "provider_send";
        const added = await api.post("/codebases", { ...request(), sendToProvider });
        close();
        await loadCodebases();
        if (!isUsed) return;
        select(added, true);
        await ask({ isAutomatic: true });
      });
    const use = {
      local: "Add and use also selects it. Its text stays on this machine.",
      metadata_only: "Add and locate also selects it, for paths, lines and names only.",
      provider_send: `Add and use also selects it, and allows sending its text to ${chosenModel()}.`,
    }[mode];
    return [
      hasPicker && h(".row", button([icon("folder"), "Choose a folder"], pick), pickedName),
      (hasCodebaseRoots || !hasPicker) &&
        field(
          hasPicker ? "Or its path" : "Folder",
          path,
          hasCodebaseRoots && "Its full path, under TRACEPIN_CODEBASE_ROOTS.",
        ),
      !hasPicker &&
        !hasCodebaseRoots &&
        h(
          "p.notice.info",
          prose(
            "There is no desktop for a folder picker, and no folder is allowed yet. Start the server " +
              "with `TRACEPIN_CODEBASE_ROOTS=DIR`, or run `tracepin codebase register DIR`.",
          ),
        ),
      selection.exclusions,
      h(
        "details",
        h("summary", "Advanced"),
        h(
          ".folded",
          selection.filters,
          h(
            ".options",
            field("Kind", kind),
            Object.entries(DESCRIPTION).map(([name, label]) => field(label, described[name])),
          ),
        ),
      ),
      result,
      h(mode === "provider_send" ? "p.notice.warn" : "small", use),
      h(
        ".actions",
        button("Cancel", close, "quiet"),
        button("Preview", preview),
        button("Add", add(false)),
        button(mode === "metadata_only" ? "Add and locate" : "Add and use", add(true), "primary"),
      ),
    ];
  });
}

function previewOf(found) {
  const languages = Object.entries(found.filesByLanguage).map(
    ([name, count]) => `${name} ${count}`,
  );
  const scopes = () =>
    facts(
      Object.fromEntries(
        found.suggestedScopes.map((scope) => [scope.name, scope.pathFilters.join(", ")]),
      ),
    );
  return h(
    ".card",
    h("h3", `${found.name}: ${counted(found.fileCount, "source file")}`),
    facts({
      Languages: languages.join(", "),
      "Left out":
        found.leftOut.length > 0 &&
        found.leftOut.map(({ count, explanation, examples }) =>
          h(
            "p",
            h("code", examples[0]),
            count > 1 && ` (and ${count - 1} more)`,
            ` ${explanation}.`,
          ),
        ),
      Incomplete: found.incompleteReasons.join(", ").replaceAll("_", " "),
    }),
    found.suggestedScopes.length > 0 && fold("scopes", "Suggested path filters", scopes),
  );
}
