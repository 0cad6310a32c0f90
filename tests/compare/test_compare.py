"""Comparisons of generated and real traces, through the engine, the linker and git."""

import json
import shutil
from pathlib import Path

import pygit2
import pytest

from scenes import Scene
from tracepin.app.comparisons import CompareRequest, compare
from tracepin.app.context import App
from tracepin.app.request import SourceRequest
from tracepin.app.settings import Settings
from tracepin.app.verification import verify
from tracepin.domain.errors import BadInput
from tracepin.mcp.host import Host
from tracepin.report.formats import render

OLD_SOURCE = """package com.example.shop

class ShopApp {
    fun start(id: Int) {
        trace("App.start") {
            trace("Cache.warm $id") {
                fill()
            }
        }
    }

    fun fill() = (1..1000).sum()
}
"""
NEW_SOURCE = OLD_SOURCE.replace("fill()\n", "fill()\n                Thread.sleep(60)\n")
ODD_NAME = "<b>|{0}[x](y)"


def launch(path, number, *, sleep_ms=0, starve_ms=0, package="com.example.shop"):
    scene = Scene()
    with scene.app(package).launch("cold") as main, main.section("App.start"):
        with main.run(20).section(f"Cache.warm {4700 + number}"):
            main.run(100 + number % 3)
            if sleep_ms:
                main.sleep(sleep_ms)
        with main.section(ODD_NAME):
            main.starve(2 + starve_ms)
    path.parent.mkdir(parents=True, exist_ok=True)
    return scene.write(path)


def commit(repository, text, subject):
    Path(repository.workdir, "ShopApp.kt").write_text(text)
    repository.index.add_all()
    repository.index.write()
    author = pygit2.Signature("Test", "test@example.com")
    parents = [] if repository.head_is_unborn else [repository.head.target]
    tree = repository.index.write_tree()
    return str(repository.create_commit("HEAD", author, author, subject, tree, parents))


class Builds:
    """Macrobenchmark's output for two commits. Two of its tests regress, and one is new."""

    def __init__(self, root):
        self.app = App(Settings(home=root / "home"))
        self.old, self.new, self.source = root / "old", root / "new", root / "app"
        for number in range(3):
            for test, change in {"start": {"sleep_ms": 60}, "busy": {"starve_ms": 30}}.items():
                name = f"Pixel 6/Bench_{test}_iter00{number}_2025-01-31-10-00-00.perfetto-trace"
                launch(self.old / name, number + 6 * (test == "busy"))
                launch(self.new / name, number + 3, **change)
        launch(self.new / "Pixel 6/Bench_added_iter000.perfetto-trace", 9)
        (self.new / "Pixel 6/app-benchmarkData.json").write_text("{}")
        (self.new / "Pixel 6/Bench_start-methodTracing.trace").write_text("another run")
        repository = pygit2.init_repository(self.source)
        self.first = commit(repository, OLD_SOURCE, "Warm the cache")
        self.second = commit(repository, NEW_SOURCE, "Wait for the cache")
        self.analysis = self.compare(since=self.first)

    def compare(self, **request):
        sides = {"baseline": [self.old], "candidate": [self.new]}
        source = SourceRequest(folders=[self.source])
        return compare(self.app, CompareRequest(**{**sides, "source": source, **request}))

    def traces(self, folder, test="start"):
        return sorted(folder.rglob(f"Bench_{test}_iter*"))


@pytest.fixture(scope="module")
def builds(tmp_path_factory):
    return Builds(tmp_path_factory.mktemp("builds"))


def test_a_new_sleep_in_a_busy_section_is_traced_to_its_line_and_commit(builds):
    analysis = builds.analysis
    test = analysis.comparison.tests[0]
    assert (analysis.comparison.verdict, test.name) == ("regression", "Bench_start")
    [difference] = test.differences  # and not `App.start`, around it
    assert (difference.name, difference.activity) == ("Cache.warm <n>", "sleep")
    assert difference.change == pytest.approx(60, abs=0.1)
    assert (str(difference.place), difference.mechanism_status) == ("ShopApp.kt:8", "corroborated")
    assert difference.last_change.commit.id == builds.second
    assert difference.last_change.changed_since
    assert [(c.id, c.kind, c.trace_status) for c in analysis.claims] == [
        (difference.claim_id, "sleep", "verified")
    ]


def test_each_test_is_judged_alone_and_a_second_regression_gets_its_own_analysis(builds):
    comparison = builds.analysis.comparison
    _, busy = comparison.tests
    assert (busy.verdict, busy.differences[0].activity) == ("regression", "runnable")
    [claim] = builds.app.analyses.get(busy.analysis_id).claims
    assert claim.anchors[0].name == ODD_NAME
    assert "`Bench_added` ran only in the candidate" in comparison.warnings[0]
    assert [(each.trace, each.reason) for each in comparison.left_out] == [
        ("Bench_start-methodTracing.trace", "other_kind"),
        ("Bench_added_iter000.perfetto-trace", "other_test"),
    ]
    assert (comparison.baseline_name, comparison.candidate_name) == ("old", "new")


def test_a_line_older_than_the_range_is_said_to_be(builds):
    assert "has not changed since `HEAD`" in render(builds.compare(since="HEAD"), "markdown")


def test_nothing_is_blamed_when_nothing_changed_or_it_got_faster(builds):
    start, busy = builds.traces(builds.old), builds.traces(builds.old, "busy")
    same = builds.compare(baseline=start, candidate=busy)
    assert (same.comparison.verdict, same.claims) == ("no_change", [])
    assert not same.comparison.tests[0].differences
    faster = builds.compare(baseline=builds.traces(builds.new), candidate=start)
    assert (faster.comparison.verdict, faster.claims) == ("improvement", [])
    assert faster.comparison.tests[0].differences[0].change < 0
    assert faster.comparison.tests[0].findings[0].name == "Cache.warm <n>"


def test_copies_of_one_run_decide_nothing(builds, tmp_path):
    slow = builds.traces(builds.new)[0]
    copies = [shutil.copy(slow, tmp_path / f"{n}.pftrace") for n in range(3)]
    analysis = builds.compare(baseline=builds.traces(builds.old), candidate=copies)
    assert analysis.comparison.verdict == "inconclusive"
    assert "about 5 a side" in analysis.summary
    assert "Copies" in analysis.comparison.warnings[0]
    assert analysis.claims


def test_every_format_shows_it_and_names_stay_text(builds):
    shown = {f: render(builds.analysis, f) for f in ("text", "markdown", "html", "sarif")}
    for text in shown.values():
        assert "Regression in" in text
        assert builds.second[:10] in text
        assert str(builds.source) not in text
    assert "| `<b>\\|{0}[x](y)` |" in shown["markdown"]
    assert ODD_NAME not in shown["html"]
    assert shown["html"].count('<i style="left') == 12  # a dot for each run
    result, of_the_other_test = json.loads(shown["sarif"])["runs"][0]["results"]
    place = result["locations"][0]["physicalLocation"]
    assert (result["level"], place["region"]["startLine"]) == ("error", 8)
    assert "`<b>|{{0}}\\[x\\](y)` in `Bench_busy`" in of_the_other_test["message"]["text"]


def test_verify_checks_the_claims_and_says_that_it_cannot_check_the_verdict(builds):
    [trace] = builds.new.rglob(builds.analysis.trace.name)
    found = verify(builds.app, builds.analysis, trace, SourceRequest(folders=[builds.source]))
    assert (found.problems, found.claims_checked) == ([], 1)
    assert "verdict" in found.not_checked


def test_an_mcp_host_gets_lines_and_commits_but_no_text(builds):
    host = Host(builds.app, source=SourceRequest(folders=[builds.source]))
    sides = {"baseline": [str(builds.old)], "candidate": [str(builds.new)]}
    reply = host.call("compare_builds", sides)
    [difference] = json.loads(reply)["tests"][0]["differences"]
    assert difference["place"]["lineRange"]["start"] == 8
    assert difference["mechanismStatus"] == "compatible"
    assert difference["lastChange"]["commit"]["id"] == builds.second
    for withheld in ("Thread.sleep", "Wait for the cache", str(builds.source)):
        assert withheld not in reply
    with pytest.raises(BadInput, match="baseline"):
        host.call("compare_builds", {**sides, "baseline": []})


def test_a_regression_exits_with_1_and_a_flag_takes_several_files(builds, cli, monkeypatch):
    monkeypatch.setenv("TRACEPIN_HOME", str(builds.app.settings.home))
    old, new = builds.traces(builds.old), builds.traces(builds.new)
    sides = ["--baseline", *old, "--candidate", new[0], "--candidate", *new[1:]]
    done = cli("compare", *sides, "--threshold", "10%", "--format", "json")
    assert (done.status, done.json["comparison"]["verdict"]) == (1, "regression")


def test_start_type_and_thermal_state_are_read_from_the_traces(builds, tmp_path):
    def recorded(kind, millidegrees, cooling):
        scene = Scene()
        with scene.app().launch(kind) as main:
            main.run(50)
            main.event(main.ts, thermal_temperature={"thermal_zone": "cpu", "temp": millidegrees})
            main.event(main.ts, cdev_update={"type": "cpufreq", "target": cooling})
        return [scene.write(tmp_path / f"{kind}.pftrace")]

    analysis = builds.compare(
        baseline=recorded("warm", 35000, 0), candidate=recorded("cold", 61000, 2)
    )
    assert analysis.comparison.warnings == [
        "The start type differs: warm in the baseline, cold in the candidate.",
        "The thermal state differs: not throttled in the baseline, throttled in the candidate.",
        "The thermal state differs: 35 °C in the baseline, 61 °C in the candidate.",
    ]


def test_refusals(builds, tmp_path):
    other = launch(tmp_path / "other/app.pftrace", 0, package="org.example.mail")
    (tmp_path / "empty").mkdir()
    (tmp_path / "junk.pftrace").write_text("junk")
    for request, message in [
        ({"candidate": [other], "baseline": builds.traces(builds.old)}, "different apps"),
        ({"candidate": [tmp_path / "empty"]}, "no traces in"),
        ({"candidate": [tmp_path / "absent"]}, "no file or folder"),
        ({"candidate": [tmp_path / "junk.pftrace"]}, "not a trace"),
        ({"metrics": list("abcd")}, "at most 3"),
        ({"since": "main", "source": SourceRequest()}, "--source"),
        ({"since": "no-such-tag"}, "no revision"),
    ]:
        with pytest.raises(BadInput, match=message):
            builds.compare(**request)


def test_real_sleeps_that_moved_to_the_main_thread_come_first(app, corpus):
    request = CompareRequest(
        baseline=[corpus / "tut-app-startup-after.pftrace"],
        candidate=[corpus / "tut-app-startup-before.pftrace"],
    )
    [test] = compare(app, request).comparison.tests
    assert test.verdict == "inconclusive"
    assert [(d.name, d.activity, d.has_moved) for d in test.differences[:3]] == [
        (f"{name}.init", "sleep", True) for name in ("ImageLoader", "CrashReporter", "Analytics")
    ]
