// Compares the runs of two builds. The result is an analysis, and opens among the findings.

import * as api from "../api.js";
import { form } from "../dialogs.js";
import { button, facts, field, fill, h, select, table, working } from "../dom.js";
import { prose } from "../prose.js";
import { compare, reach } from "../question.js";
import { go, watch } from "../state.js";
import { counted } from "../units.js";

const FILES_NAMED = 5;

export function compareView() {
  const files = () => h("input", { type: "file", multiple: true, required: true });
  const [baseline, candidate] = [files(), files()];
  const threshold = h("input", { type: "number", min: 0, step: "any", value: 5, required: true });
  const since = h("input", { placeholder: "Optional" });
  const anyApp = h("option", { value: "" }, "The likeliest app");
  const process = fill(select("process", [], ""), anyApp);
  const [source, progress] = [h("p.notice.info"), h(".stack")];

  // By name, since each run has another pid.
  candidate.onchange = async () => {
    fill(process, anyApp);
    const first = candidate.files?.[0];
    if (!first) return;
    // A file that is no trace is explained when the comparison is asked for.
    const found = await api
      .uploadTrace(first)
      .then(({ id }) => api.get(`/traces/${id}/processes`))
      .catch(() => null);
    if (first !== candidate.files?.[0]) return;
    const names = new Set(found?.processes.map((each) => each.name));
    process.append(...[...names].map((name) => h("option", { value: name }, name)));
  };

  /** @param {HTMLInputElement} input */
  async function uploaded(input) {
    const ids = [];
    for (const file of input.files ?? []) {
      fill(progress, working(`Uploading ${file.name}`));
      ids.push((await api.uploadTrace(file)).id);
    }
    return ids;
  }

  async function send() {
    const asked = {
      baselineTraceIds: await uploaded(baseline),
      candidateTraceIds: await uploaded(candidate),
      thresholdPercent: Number(threshold.value),
      since: since.value.trim() || null,
      process: process.value || null,
    };
    fill(progress, working("Comparing"));
    await compare(asked);
  }

  watch(["choices", "codebases"], () => {
    const names = reach(null).sourceNames.join(", ");
    const choose = button("Choose the candidate's source", () => go({ view: "codebases" }), "link");
    const used = names ? `Lines are looked for in ${names}.` : [choose, " to get the lines."];
    fill(source, used, " Nothing leaves this machine.");
  });
  const fields = [
    field("Baseline", baseline, "Traces of the old build."),
    field("Candidate", candidate, "Traces of the new build."),
    field("Process", process),
    h(
      ".options",
      field("Threshold, in percent", threshold, "Smaller changes are ignored."),
      field("Git revision of the baseline", since, "To tell whether each line changed after it."),
    ),
    source,
    progress,
  ];
  return h(
    ".page",
    h("h2", "Did this build get slower, and where?"),
    h(
      "p",
      "Five runs of each build are a good start. Macrobenchmark's traces are grouped by test.",
    ),
    form(fields, h("button.primary", "Compare"), () => send().finally(() => fill(progress))),
  );
}

/** The part of a result that says what was compared, and how each test came out. @param {Api<"Shown">} shown */
export function comparedBuilds({ analysis: { comparison }, compared }) {
  if (!comparison) return null;
  /** @param {string[]} names */
  function side(names) {
    const more = names.length - FILES_NAMED;
    const rest = more > 0 ? ` and ${counted(more, "more", "more")}` : "";
    return h("span", { title: names.join("\n") }, names.slice(0, FILES_NAMED).join(", "), rest);
  }
  return [
    facts({
      Baseline: [
        side(comparison.tests.flatMap((test) => test.baselineTraces)),
        comparison.since && `, at ${comparison.since}`,
      ],
      Candidate: side(comparison.tests.flatMap((test) => test.candidateTraces)),
    }),
    compared.map(({ heading, tables }) =>
      h(
        ".stack.compared",
        h("h3", prose(heading)),
        tables.map(({ header, rows }) =>
          table(
            header,
            rows.map((row) => row.map(prose)),
          ),
        ),
      ),
    ),
  ];
}
