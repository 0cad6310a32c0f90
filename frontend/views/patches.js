// Where to go from a finding: a probe that would settle it, or a model's patch that would mend it.

import * as api from "../api.js";
import { button, fill, h, save } from "../dom.js";
import { chooseMapping, chooseTrace } from "../opening.js";
import { advice, command, prose } from "../prose.js";
import { sourceFieldsOf } from "../question.js";
import { go } from "../state.js";
import { counted, fileName } from "../units.js";

/** @param {import("./finding.js").Finding} finding */
export function nextSteps({ card, claim, analysis }) {
  const element = h(".stack");
  async function writeProbe() {
    // It is shown here, and goes to no model.
    const asked = { claimId: claim.id, ...sourceFieldsOf(analysis, "local") };
    const steps = probeSteps(await api.post(`/analyses/${analysis.id}/probe`, asked));
    fill(element, steps);
    steps.focus({ preventScroll: true });
  }
  // The other remedies are for a terminal, and their doubts give the command.
  /** @type {Partial<Record<Api<"Card">["remedies"][number], Child>>} */
  const buttons = {
    probe: [
      button("Write a probe", writeProbe),
      h("small", "so that the next trace names the line"),
    ],
    give_mapping: button("Give a mapping", chooseMapping),
    select_source: button("Choose the source", () => go({ view: "codebases" })),
  };
  const steps = card.remedies.flatMap((remedy) => (buttons[remedy] ? [buttons[remedy]] : []));
  return steps.length > 0 && fill(element, h(".row.next", h("span", "Next"), steps));
}

/** @param {Api<"Probe">} probe */
function probeSteps({ diff, diffEncoding, sections, skipped, warnings, recordCommand }) {
  const bytes =
    diffEncoding === "latin-1" ? Uint8Array.from(diff, (each) => each.charCodeAt(0)) : diff;
  const left = skipped.map(({ location: { filePath, lineRange }, reason }) =>
    h("li", h("code", `${fileName(filePath)}:${lineRange.start}`), " ", prose(reason)),
  );
  const keep = button("Save probe.diff", () => save("probe.diff", bytes), "small");
  return h(
    ".probe.stack",
    { tabindex: -1, role: "group", "aria-label": "Probe" },
    h("h4", `A probe of ${counted(sections.length, "statement")}`),
    diffListing(diff),
    left.length > 0 && h("details", h("summary", `${left.length} left out`), h("ul", left)),
    warnings.map((warning) => h("p.notice.warn", advice(warning))),
    h(
      "ol.numbered",
      h("li", keep, " and, in the source's folder: ", command("git apply probe.diff")),
      h("li", "Build, install and record: ", command(recordCommand)),
      h("li", button("Open the new trace", chooseTrace, "small"), " with the same source."),
    ),
  );
}

/** @type {(patch: Api<"Patch">, heading: string) => Child} */
export function patchCard({ id, idea, reason, diff, unresolvedNames }, heading) {
  const keep = diff && button("Save the patch", () => save(`${id}.diff`, diff), "small");
  const compare = button("Compare", () => go({ view: "compare" }), "small");
  return h(
    "section.card",
    h("header", h("h3", "Patch"), h("small", heading)),
    h("p", prose(idea)),
    diff && diffListing(diff),
    unresolvedNames && h("p.notice.warn", `Nothing declares ${unresolvedNames.join(", ")}.`),
    h("small", advice(reason)),
    diff && h("p", keep, ", apply it, record again, and see the gain with ", compare),
  );
}

/** @param {string} diff */
function diffListing(diff) {
  const lines = diff.trimEnd().split("\n");
  const kindOf = (/** @type {string} */ line) =>
    /^(?:\+\+\+ |--- |@@|diff )/.test(line) ? "head" : { "+": "added", "-": "removed" }[line[0]];
  return h(
    "pre.diff.scrolls",
    { tabindex: 0 },
    lines.map((line) => h(`.${kindOf(line) ?? ""}`, line)),
  );
}
