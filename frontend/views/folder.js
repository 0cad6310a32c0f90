// Naming a folder to the server: with the system's picker, or by a path under an allowed root.

import * as api from "../api.js";
import { Refusal } from "../dialogs.js";
import { button, field, h, icon } from "../dom.js";
import { command } from "../prose.js";
import { state } from "../state.js";

/** @param {() => unknown} [onpick] */
export function folderField(onpick) {
  const { hasPicker, hasCodebaseRoots } = state.setup;
  const [path, pickedName] = [h("input", { placeholder: "/path/to/the/folder" }), h("strong")];
  let pickId = /** @type {string | null} */ (null);
  path.oninput = () => {
    pickId = null;
    pickedName.textContent = "";
  };

  async function pick() {
    const picked = await api.post("/codebases/pick");
    if (!picked.pickId) return;
    [pickId, pickedName.textContent, path.value] = [picked.pickId, picked.name, ""];
    await onpick?.();
  }

  const noWay = [
    "This server has no desktop for a folder picker, and allows no typed path. Start it with: ",
    command("TRACEPIN_CODEBASE_ROOTS=DIR tracepin serve"),
  ];
  return {
    element: [
      hasPicker && h(".row", button([icon("folder"), "Choose a folder"], pick), pickedName),
      hasCodebaseRoots && field(hasPicker ? "Or its path" : "Folder", path),
      !hasPicker && !hasCodebaseRoots && h("p.notice.info", noWay),
    ],
    value() {
      if (!pickId && !path.value.trim()) throw new Refusal("Choose a folder first.");
      return pickId ? { pickId } : { rootPath: path.value.trim() };
    },
  };
}
