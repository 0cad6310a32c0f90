// Compares the runs of two builds. The result is an analysis, and opens among the findings.

import * as api from "../api.js";
import { button, field, fill, h, prose, table } from "../dom.js";
import { chosenCodebases, state, update, watch } from "../state.js";

export function compareView() {
  const files = () => h("input", { type: "file", multiple: true });
  const [baseline, candidate] = [files(), files()];
  const threshold = h("input", { type: "number", min: 0, step: "any", value: 5 });
  const since = h("input", { type: "text", placeholder: "Optional" });
  const [source, progress] = [h("p.notice.info"), h(".stack", { role: "status" })];
  const say = (text) => fill(progress, text && h("p.working", h("span.spinner"), text));
  const folders = () => (state.choices.useServerSources ? state.setup.sources : []);
  const hasSource = () => folders().length + chosenCodebases().length > 0;

  async function uploaded(input) {
    const ids = [];
    for (const file of input.files) {
      say(`Uploading ${file.name}`);
      ids.push((await api.upload(file)).id);
    }
    return ids;
  }

  async function compare() {
    if (!baseline.files.length || !candidate.files.length)
      throw new Error("Choose at least one trace for each build.");
    const sides = {
      baselineTraceIds: await uploaded(baseline),
      candidateTraceIds: await uploaded(candidate),
    };
    say("Comparing");
    const analysis = await api.post("/comparisons", {
      ...sides,
      thresholdPercent: Number(threshold.value),
      since: since.value.trim() || null,
      process: state.process || null,
      codebaseIds: chosenCodebases().map((each) => each.codebaseId),
      useServerSources: folders().length > 0,
      // No model takes part, so the text can stay on this machine.
      codeAwareMode: !hasSource() ? "off" : state.choices.locateOnly ? "metadata_only" : "local",
    });
    update({
      traceId: analysis.traceId,
      analysisId: analysis.id,
      selection: null,
      view: "findings",
    });
  }

  watch(["choices", "codebases"], () => {
    const names = [...folders(), ...chosenCodebases().map((each) => each.name)];
    const choose = h(
      "button.link",
      { onclick: () => update({ view: "codebases" }) },
      "Choose the candidate's source",
    );
    fill(
      source,
      hasSource() ? `Lines are looked for in ${names.join(", ")}.` : [choose, " to get the lines."],
    );
  });
  return h(
    ".page",
    h("h2", "Did this build get slower, and where?"),
    h(
      "p",
      "Five runs of each build are a good start. Macrobenchmark's traces are grouped by test.",
    ),
    field("Baseline", baseline, "Traces of the old build."),
    field("Candidate", candidate, "Traces of the new build."),
    field("Threshold, in percent", threshold, "Smaller changes are ignored."),
    field("Git revision of the baseline", since, "To tell whether each line changed after it."),
    source,
    h(
      ".actions",
      button("Compare", () => compare().finally(() => say(null)), "primary"),
    ),
    progress,
  );
}

/** One test of a comparison's result. */
export const comparedTest = ({ heading, tables }) =>
  h(
    ".stack.compared",
    h("h3", prose(heading)),
    tables.map(({ header, rows }) =>
      table(
        header,
        rows.map((row) => row.map(prose)),
      ),
    ),
  );
