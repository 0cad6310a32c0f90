// One registered codebase as a card.

import * as api from "../api.js";
import { prompt } from "../dialogs.js";
import { badge, button, facts, field, fold, h, iconButton, save, table, tick } from "../dom.js";
import { loadSources, renew, state, use } from "../state.js";
import { counted, fileName, when, words } from "../units.js";
import { folderField } from "./folder.js";
import { index, symbols } from "./index.js";

/** @typedef {Codebase["selection"]} FileSelection */

// The card's body, from top to bottom.
/** @type {((codebase: Codebase) => Child)[]} */
const PARTS = [problems, description, actions, index, symbols, audit];

/** @param {Codebase} codebase */
export function codebaseCard(codebase) {
  const { codebaseId, name, grant, providerGrantScopeCurrent: isCurrent } = codebase;
  const isUsed = state.choices.codebaseIds.includes(codebaseId);
  const onchange = (/** @type {boolean} */ is) => use("codebaseIds", codebaseId, is);
  return h(
    "section.card.codebase",
    { "aria-label": name },
    h(
      "header",
      tick(h("h3", name), `${codebaseId} select`, isUsed, onchange),
      codebase.rootAvailable ? badge("available", "good") : badge("folder missing", "bad"),
      grant && badge(isCurrent ? "may be sent" : "stale grant", "warn"),
      iconButton("trash", `Delete ${name}`, () => remove(codebase)),
    ),
    PARTS.map((part) => part(codebase)),
  );
}

/** The inputs of a selection, one entry to a line. @param {FileSelection} selection */
export function selectionFields({ pathFilters, excludeGlobs }) {
  const filters = h("textarea", { rows: 2, placeholder: "app/src", value: pathFilters.join("\n") });
  const globs = h("textarea", {
    rows: 2,
    placeholder: "internal/",
    value: excludeGlobs.join("\n"),
  });
  const lines = (/** @type {HTMLTextAreaElement} */ { value }) =>
    value.split("\n").flatMap((line) => line.trim() || []);
  return {
    exclusions: field(
      "Exclude",
      globs,
      "As in .gitignore, one to a line. Secrets and build output are always left out.",
    ),
    filters: field(
      "Only these folders",
      filters,
      "From the root, one to a line. With none, the whole tree.",
    ),
    values: () => ({ pathFilters: lines(filters), excludeGlobs: lines(globs) }),
  };
}

/** Points a codebase, or a folder of documents, at its new place. @param {string} id */
export async function findFolder(id) {
  const documents = state.documents.find((each) => each.knowledgeSourceId === id);
  const lost = documents ?? state.codebases.find((each) => each.codebaseId === id);
  const folder = folderField();
  const kept = documents ? "It is indexed again." : "Its notes, selection and audit stay.";
  const ended = lost?.sendToProvider ? " Sending ends, until you allow it for the new folder." : "";
  const title = `Where is ${lost?.name ?? "the folder"} now?`;
  const wasMoved = await prompt(title, [folder.element, h("p", kept + ended)], "Use it", () =>
    documents
      ? api.patch(`/knowledge/${id}/root`, folder.value())
      : api.patch(`/codebases/${id}/root`, folder.value()),
  );
  await loadSources();
  renew("knowledgeVersion");
  const moved = state.codebases.find((each) => each.codebaseId === id);
  if (wasMoved && moved && lost?.sendToProvider && !moved.grant) await authorize(moved);
}

/** @type {(codebase: Codebase, change: Api<"NewConsent">) => Promise<void>} */
const consent = ({ codebaseId }, change) =>
  api.patch(`/codebases/${codebaseId}/consent`, change).then(loadSources);

/** @param {FileSelection} selection */
function inWords({ pathFilters, excludeGlobs }) {
  const except = excludeGlobs.length ? `, except ${excludeGlobs.join(", ")}` : "";
  return (pathFilters.join(", ") || "The whole tree") + except;
}

/** @param {Codebase} codebase */
function authorize(codebase) {
  const text = h(
    "p",
    `${inWords(codebase.selection)}. `,
    "Redacted text goes to a model only in a run for which you also choose to send it.",
  );
  return prompt(`Allow sending ${codebase.name}?`, text, "Allow sending", () =>
    consent(codebase, { sendToProvider: true }),
  );
}

/** @param {Codebase} codebase */
async function remove(codebase) {
  const { codebaseId, name } = codebase;
  const recordOf = (/** @type {number} */ limit) =>
    Promise.all([
      api.get("/notes", { codebaseId }),
      api.get(`/codebases/${codebaseId}/audit`, { limit }),
    ]);
  const [{ notes }, { total }] = await recordOf(1);
  async function keep() {
    const [{ notes }, { events }] = await recordOf(Number.MAX_SAFE_INTEGER);
    save(`tracepin-${name}.json`, JSON.stringify({ codebase, notes, audit: events }, null, 2));
  }
  const lost = `${counted(notes.length, "note")} and ${counted(total, "audit entry", "audit entries")}`;
  const fields = [
    h("p.notice.warn", `This erases its ${lost}, with any grant and index.`),
    h("p", "The folder is not touched, and stored analyses keep the lines that they quote."),
    !codebase.rootAvailable && h("p", "If the folder only moved, “Find the folder” keeps it all."),
    h(".row", button("Save the notes and audit first", keep)),
  ];
  await prompt(`Delete ${name}?`, fields, "Delete", async () => {
    await api.remove(`/codebases/${codebaseId}`);
    await loadSources();
    use("codebaseIds", codebaseId, false);
  });
}

/** @param {Codebase} codebase */
function editSelection({ codebaseId, name, selection }) {
  const { exclusions, filters, values } = selectionFields(selection);
  const fields = [filters, exclusions, h("small", "This never widens what may be sent.")];
  return prompt(`Selection of ${name}`, fields, "Save", () =>
    api.patch(`/codebases/${codebaseId}/selection`, values()).then(loadSources),
  );
}

/** @param {Codebase} codebase */
function problems(codebase) {
  const { codebaseId, grant, ungrantedLanguages: languages } = codebase;
  const find = button("Find the folder", () => findFolder(codebaseId), "small");
  const addLanguages = () => consent(codebase, { newLanguages: true });
  return [
    codebase.deleting && h("p.notice.bad", "Its deletion was interrupted. Delete it again."),
    !codebase.rootAvailable &&
      h("p.notice.bad", "Its folder was moved, unmounted or replaced. ", find),
    grant &&
      !codebase.providerGrantScopeCurrent &&
      h(
        ".notice.warn.stack",
        h("p", "Part of the selection is outside the grant. That part is located, but never sent."),
        h(
          ".row",
          button("Authorize current selection", () => authorize(codebase)),
          languages.length > 0 && button(`Authorize ${languages.join(", ")}`, addLanguages),
        ),
      ),
  ];
}

/** @param {Codebase} codebase */
function description({ selection, selectionRevision, grant, grantRevision, provenance, ...rest }) {
  /** @type {(text: string, revision: number) => Child} */
  const revised = (text, revision) => [text, revision > 0 && h("small", ` · revision ${revision}`)];
  const commit = provenance.revision && `commit ${provenance.revision.slice(0, 10)}`;
  const listed = (/** @type {unknown[]} */ ...items) => items.filter(Boolean).join(", ");
  return facts({
    Kind: rest.kind !== "app_source" && listed(rest.kind, rest.vendor, rest.licenseTag),
    Selection: revised(inWords(selection), selectionRevision),
    Sending: revised(grant ? inWords(grant) : "Not allowed", grantRevision),
    Added: listed(when(rest.registeredAt), commit, provenance.dirty && "with changes"),
    Id: h("code", rest.codebaseId),
  });
}

/** @param {Codebase} codebase */
function actions(codebase) {
  const key = (/** @type {string} */ name) => ({ "data-key": `${codebase.codebaseId} ${name}` });
  const revoke = () => consent(codebase, { sendToProvider: false });
  return h(
    ".row",
    codebase.rootAvailable &&
      button("Edit selection", () => editSelection(codebase), "", key("edit")),
    codebase.grant
      ? button("Revoke sending", revoke, "", key("grant"))
      : codebase.rootAvailable &&
          button("Allow sending", () => authorize(codebase), "", key("grant")),
  );
}

/** @param {Codebase} codebase */
function audit({ codebaseId }) {
  /** @param {Api<"AuditEvent">} event */
  function detail({ filePath, lineRange, host, provider, outcome, revision }) {
    if (!filePath || !lineRange) return revision ? `revision ${revision}` : "";
    const lines = `${fileName(filePath)}:${lineRange.start}-${lineRange.end}`;
    const fate = [provider && ` to ${host ?? provider}`, outcome && `: ${words(outcome)}`];
    return h("span", { title: filePath }, lines, fate);
  }
  return fold(`${codebaseId} audit`, "Audit", async () => {
    const { events, total } = await api.get(`/codebases/${codebaseId}/audit`);
    const rows = events
      .toReversed()
      .map((event) => [when(event.at), words(event.action), detail(event), event.runId]);
    const cut = total > rows.length && h("small", `The latest ${rows.length} of ${total}.`);
    return [table(["When", "What", "Detail", "Run"], rows), cut];
  });
}
