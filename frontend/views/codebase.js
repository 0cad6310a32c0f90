// One registered codebase as a card.

import * as api from "../api.js";
import {
  badge,
  button,
  confirmed,
  dialog,
  facts,
  field,
  fold,
  h,
  iconButton,
  table,
  when,
} from "../dom.js";
import { choose, loadCodebases, state } from "../state.js";
import { index, symbols } from "./index.js";

// The card's body, from top to bottom. Each is given the codebase.
const PARTS = [problems, description, actions, index, symbols, audit];

export function select({ codebaseId }, isSelected) {
  const others = state.choices.codebaseIds.filter((each) => each !== codebaseId);
  choose({ codebaseIds: isSelected ? [...others, codebaseId] : others });
}

export function codebaseCard(codebase) {
  const { codebaseId, name, grant, providerGrantScopeCurrent: isCurrent } = codebase;
  const box = h("input", {
    type: "checkbox",
    "data-key": `${codebaseId} select`,
    checked: state.choices.codebaseIds.includes(codebaseId),
    onchange: ({ target }) => select(codebase, target.checked),
  });
  return h(
    "section.card.codebase",
    { "aria-label": name },
    h(
      "header",
      h("label.check", box, h("h3", name)),
      codebase.rootAvailable ? badge("available", "good") : badge("folder missing", "bad"),
      grant && badge(isCurrent ? "may be sent" : "stale grant", "warn"),
      iconButton("trash", `Delete ${name}`, () => remove(codebase)),
    ),
    PARTS.map((part) => part(codebase)),
  );
}

/** The inputs of a selection, one entry to a line. */
export function selectionFields({ pathFilters, excludeGlobs }) {
  const area = (lines, placeholder) =>
    h("textarea", { rows: 2, placeholder, value: lines.join("\n") });
  const lines = ({ value }) =>
    value
      .split("\n")
      .map((line) => line.trim())
      .filter(Boolean);
  const [filters, globs] = [area(pathFilters, "app/src"), area(excludeGlobs, "internal/")];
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

const change = ({ codebaseId }, part, body) =>
  api.patch(`/codebases/${codebaseId}/${part}`, body).then(loadCodebases);

function inWords({ pathFilters, excludeGlobs }) {
  const except = excludeGlobs.length ? `, except ${excludeGlobs.join(", ")}` : "";
  return (pathFilters.join(", ") || "The whole tree") + except;
}

async function authorize(codebase) {
  const text = `${inWords(codebase.selection)}. Redacted text goes to a model only in a run for which you also choose to send it.`;
  if (await confirmed(`Allow sending ${codebase.name}?`, text, "Allow sending")) {
    await change(codebase, "consent", { sendToProvider: true });
  }
}

async function remove(codebase) {
  const text = "The folder is not touched. Stored analyses keep the lines that they quote.";
  if (!(await confirmed(`Delete ${codebase.name}?`, text, "Delete"))) return;
  await api.remove(`/codebases/${codebase.codebaseId}`);
  select(codebase, false);
  await loadCodebases();
}

function editSelection(codebase) {
  const { exclusions, filters, values } = selectionFields(codebase.selection);
  dialog(`Selection of ${codebase.name}`, (close) => [
    filters,
    exclusions,
    h("small", "This never widens what may be sent."),
    h(
      ".actions",
      button("Cancel", close, "quiet"),
      button("Save", () => change(codebase, "selection", values()).then(close), "primary"),
    ),
  ]);
}

function problems(codebase) {
  const { grant, ungrantedLanguages: languages } = codebase;
  const addLanguages = () => change(codebase, "consent", { newLanguages: true });
  return [
    codebase.deleting && h("p.notice.bad", "Its deletion was interrupted. Delete it again."),
    !codebase.rootAvailable &&
      h(
        "p.notice.bad",
        "Its folder was moved, unmounted or replaced. Put it back, or add it again.",
      ),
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

function description({ selection, selectionRevision, grant, grantRevision, provenance, ...rest }) {
  const revised = (text, revision) => [text, revision > 0 && h("small", ` · revision ${revision}`)];
  const commit = provenance.revision && `commit ${provenance.revision.slice(0, 10)}`;
  return facts({
    Kind:
      rest.kind !== "app_source" &&
      [rest.kind, rest.vendor, rest.licenseTag].filter(Boolean).join(", "),
    Selection: revised(inWords(selection), selectionRevision),
    Sending: revised(grant ? inWords(grant) : "Not allowed", grantRevision),
    Added: [when(rest.registeredAt), commit, provenance.dirty && "with changes"]
      .filter(Boolean)
      .join(", "),
    Id: h("code", rest.codebaseId),
  });
}

function actions(codebase) {
  const revoke = () => change(codebase, "consent", { sendToProvider: false });
  return h(
    ".row",
    button("Edit selection", () => editSelection(codebase)),
    codebase.grant
      ? button("Revoke sending", revoke)
      : button("Allow sending", () => authorize(codebase)),
  );
}

function audit({ codebaseId }) {
  const detail = ({ filePath, lineRange, provider, revision }) =>
    lineRange
      ? h(
          "span",
          { title: filePath },
          filePath.split("/").at(-1),
          `:${lineRange.start}-${lineRange.end}`,
          provider && ` to ${provider}`,
        )
      : `revision ${revision}`;
  return fold(`${codebaseId} audit`, "Audit", async () => {
    const { events, total } = await api.get(`/codebases/${codebaseId}/audit`);
    const rows = events
      .reverse()
      .map((event) => [when(event.at), event.action, detail(event), event.runId]);
    const cut = total > rows.length && h("small", `The latest ${rows.length} of ${total}.`);
    return [table(["When", "What", "Detail", "Run"], rows), cut];
  });
}
