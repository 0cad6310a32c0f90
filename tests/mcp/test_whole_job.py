"""A coding agent's whole job, through the SDK's client and with no optional package."""

import asyncio
import json
import os
import re
import subprocess
import sys
from contextlib import asynccontextmanager

from mcp import Client, StdioServerParameters
from scenes import Scene
from tracepin.codebases.records import Registration
from tracepin.extras import EXTRAS

FEED = """package com.example.shop;

import android.os.Trace;
import java.util.Arrays;

class Feed {
  int[] scores = new int[900000];

  void load() {
    Trace.beginSection("Feed.load");
    shuffle();
    rank();
    Trace.endSection();
  }

  void shuffle() {
    Arrays.setAll(scores, at -> at * 7919);
  }

  void rank() {
    Arrays.sort(scores);
  }
}
"""
SENDING = ["--send-to-provider", "--code-aware", "provider_send"]
WITHOUT_EXTRAS = f"""
import runpy, sys
sys.modules.update(dict.fromkeys({list(EXTRAS.values())}))
runpy.run_module("tracepin", run_name="__main__")
"""


@asynccontextmanager
async def hosting(*flags):
    arguments = ["-c", WITHOUT_EXTRAS, "mcp", *map(str, flags)]
    server = StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))
    async with Client(server) as client:

        async def call(tool, **arguments):
            return json.loads((await client.call_tool(tool, arguments)).content[0].text)

        yield call


def record(path, busy_ms, labels=()):
    """A start in which `Feed.load` runs, inside each of `labels` in turn."""
    scene = Scene()
    with scene.app().launch() as main, main.section("Feed.load"):

        def run(labels):
            if not labels:
                return main.run(busy_ms)
            with main.section(labels[0]):
                return run(labels[1:])

        run(labels)
    path.parent.mkdir(exist_ok=True)
    return str(scene.write(path))


def git_apply(folder, diff, *flags):
    subprocess.run(["git", "apply", *flags], cwd=folder, input=diff.encode(), check=True)


def cause_of(found):
    code = found["findings"][0]["code"]
    return code["status"], found["references"][code["cause"][0]].split()[0]


def test_from_a_trace_to_a_proven_fix(app, tree, tmp_path):
    source = tree({"src/Feed.java": FEED})
    for run in range(5):
        record(tmp_path / f"before/{run}.pftrace", 400 + run)
        record(tmp_path / f"after/{run}.pftrace", 4 + run)

    async def work():
        async with hosting("--source", source, *SENDING) as call:
            found = await call("analyze_trace", path=str(tmp_path / "before/0.pftrace"))
            assert cause_of(found)[0] == "compatible"

            probe = await call("probe_claim")
            git_apply(source, probe["diff"])
            labels = [re.search(rf"tp:Feed.java:{n}:\w+", probe["diff"])[0] for n in (12, 21)]
            probed = record(tmp_path / "probed.pftrace", 400, labels)
            git_apply(source, probe["diff"], "-R")
            found = await call("analyze_trace", path=probed)
            assert cause_of(found) == ("corroborated", "src/Feed.java:21")

            [hit] = (await call("lookup_code", query="Feed.java:21"))["hits"]
            edit = {"chunkId": hit["chunkId"], "startLine": 21, "endLine": 21}
            edits = [edit | {"newText": "    pool.execute(() -> Arrays.sort(scores));"}]
            patch = await call("propose_patch", idea="Sort later", edits=edits)
            assert patch["unresolvedNames"] == ["pool"]
            edits = [edit | {"newText": "    new Thread(() -> Arrays.sort(scores)).start();"}]
            patch = await call("propose_patch", idea="Sort later", edits=edits)
            assert "unresolvedNames" not in patch
            git_apply(source, patch["diff"])

            sides = {"baseline": "before", "candidate": "after"}
            return await call("compare_builds", **{k: [str(tmp_path / sides[k])] for k in sides})

    assert asyncio.run(work())["verdict"] == "improvement"
    assert (source / "src/Feed.java").read_text() == FEED.replace(
        "Arrays.sort(scores);", "new Thread(() -> Arrays.sort(scores)).start();"
    )


def test_a_probe_needs_consent_for_each_file_and_is_audited(app, tree, tmp_path):
    files = {
        "src/Feed.java": FEED.replace("rank();", "new Vault().open();"),
        "src/Vault.java": "package com.example.shop;\n\nclass Vault {\n  void open() {\n"
        "    java.util.Arrays.sort(new long[4242]);\n  }\n}\n",
    }
    asked = Registration(name="shop", send_to_provider=True, exclude_globs=["Vault.java"])
    codebase_id = app.codebases.register(tree(files), asked).codebase_id
    # A wider selection does not widen the grant.
    app.codebases.select(codebase_id, exclude_globs=[])
    trace = record(tmp_path / "start.pftrace", 400)

    def probe(mode):
        async def work():
            async with hosting("--codebase-id", codebase_id, "--code-aware", mode) as call:
                await call("analyze_trace", path=trace)
                before = app.codebases.audit().total
                return await call("probe_claim"), app.codebases.audit().events[before:]

        reply, events = asyncio.run(work())
        return reply, [each for each in events if each.action == "sent"]

    refused, sent = probe("metadata_only")
    assert (refused["error"]["code"], sent) == ("PROBE_NEEDS_TEXT", [])
    assert "tracepin probe an_" in refused["error"]["message"]

    given, sent = probe("provider_send")
    assert "+++ b/src/Feed.java" in given["diff"] and "4242" not in json.dumps(given)
    assert "Vault.java:5" in given["skipped"][0]
    assert {(e.file_path, e.outcome) for e in sent} == {("src/Feed.java", "handed_over")}
    audited = {n for e in sent for n in range(e.line_range.start, e.line_range.end + 1)}
    for start, count in re.findall(r"^@@ -(\d+),(\d+)", given["diff"], re.MULTILINE):
        assert audited >= set(range(int(start), int(start) + int(count)))
