"""True and false statements about real recordings: no false one passes, and 90% of the true do.

sentences.toml was written without sight of the checker. Do not reword it to suit one.
"""

import tomllib
from pathlib import Path

from tracepin.agent.tools import offered
from tracepin.analysis.built_in import investigate
from tracepin.app.request import RunRequest, SourceRequest
from tracepin.app.runs import Run

TABLE = tomllib.loads(Path(__file__).with_name("sentences.toml").read_text(encoding="utf-8"))
FIELD_WORDS = {"worker": "background", "sleeping": "sleep", "running": "cpu"}


def at_lines(lines):
    return "".join(f"{lines.get(number + 1, '')}\n" for number in range(max(lines)))


def section(line, label, *statements):
    begin, end = f"android.os.Trace.beginSection({label});", "android.os.Trace.endSection();"
    return dict(
        enumerate(
            [f"void at{line}(int n) throws Exception {{", begin, *statements, f"{end} }}"], line - 1
        )
    )


def java(package, name, *parts):
    lines = {1: f"package com.example.perfetto.{package};", 2: f"class {name} {{", 60: "}"}
    return {
        f"{name}.java": at_lines(lines | {n: text for each in parts for n, text in each.items()})
    }


# The apps' own source is not part of the corpus. These have its statements at the same lines.
STAND_INS = {
    "tut-app-startup-before": java(
        "startup",
        "StartupApp",
        section(18, '"Analytics.init"', "Thread.sleep(550);"),
        section(24, '"CrashReporter.init"', "Thread.sleep(800);"),
        section(30, '"ImageLoader.init"', "Thread.sleep(1200);"),
    ),
    "tut-lock-contention-before": java(
        "lockcontention",
        "LockActivity",
        section(37, '"BadCache.compute"', *[""] * 4, "synchronized (this) {", "n++;", "}"),
    ),
    "tut-main-thread-io-before": java(
        "mainio",
        "MainIOActivity",
        {3: "android.content.SharedPreferences saved;"},
        section(32, '"toggle#" + n', "", "", "saved.edit().commit();"),
    ),
    "tut-native-heap-before": {
        "jni/leak.cc": at_lines(
            {
                13: 'extern "C" void',
                14: "Java_com_example_perfetto_nativeheap_NativeHeapActivity_allocate(",
                15: "JNIEnv*, jobject, jint size) {",
                16: "void* block = malloc(size);",
                17: "memset(block, 0, size); }",
            }
        )
    },
}


def proposal(row):
    first, *others = ({"name": name} for name in row["about"])
    fields = {k: FIELD_WORDS.get(row[k], row[k]) for k in ("thread", "state", "phase") if k in row}
    return {"text": row["text"], "anchor": first, "otherAnchors": others, **fields}


def verdicts(app, trace, folder, rows):
    """Each statement, whether it is true, and why it was not let through."""
    source = SourceRequest()
    if folder:
        source = SourceRequest(
            folders=[folder], code_aware_mode="provider_send", send_to_provider=True
        )
    run = Run(app, RunRequest(trace=trace, source=source), with_model=True)
    with run.open() as investigation:
        investigate(investigation)
        desk = run.desk("test", investigation)

        def submit(claims, answer):
            desk.to_repair = []
            return offered(desk)["submit_claims"].call(desk, {"claims": claims, "answer": answer})

        def sentences(kind):
            for text in rows.get(f"{kind}_sentences", []):
                submit([], text)
                yield text, kind == "true", investigation.conclude().answer.unchecked

        yield from sentences("true")
        for kind in ("true", "false"):
            for row in rows.get(f"{kind}_claims", []):
                [claim] = submit([proposal(row)], "See the claim.")["claims"]
                yield row["text"], kind == "true", claim.get("reason")
        # With the model's claims in the result, a lie has more to lean on.
        yield from sentences("false")


def test_no_false_statement_passes_and_most_true_ones_do(app, corpus, tree):
    found = [
        verdict
        for name, rows in TABLE.items()
        for verdict in verdicts(
            app, corpus / f"{name}.pftrace", name in STAND_INS and tree(STAND_INS[name], name), rows
        )
    ]
    true = {text: objection for text, is_true, objection in found if is_true}
    refused = {text: objection for text, objection in true.items() if objection}
    assert [text for text, is_true, objection in found if not (is_true or objection)] == []
    assert len(refused) <= len(true) / 10, refused
