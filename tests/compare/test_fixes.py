"""After a fix, `compare` says what became of the finding."""

import pytest

from scenes import Scene
from scenes.profiles import CpuProfile
from tracepin.app.comparisons import CompareRequest, compare
from tracepin.app.context import App
from tracepin.app.settings import Settings
from tracepin.report.formats import render


def launch(*, name="Cache.warm", sleep_ms=0, disk_ms=0, sched=True):
    scene = Scene(sched=sched)
    with scene.app().launch("cold") as main:
        with main.section("Feed.load"):
            main.run(60)
        with main.section(name):
            main.run(40)
            if sleep_ms:
                main.sleep(sleep_ms)
            if disk_ms:
                main.disk(disk_ms)
    return scene


@pytest.fixture(scope="module")
def compared(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fixes")
    app = App(Settings(home=folder / "home"))

    def run(old, new, **request):
        sides = {"baseline": [old.write(folder / "old")], "candidate": [new.write(folder / "new")]}
        return compare(app, CompareRequest(**sides, **request))

    return run


@pytest.mark.parametrize(
    ("fix", "fate", "words"),
    [
        ({}, "gone", "`Cache.warm`, is gone."),
        ({"sleep_ms": 150}, "smaller", "but is not gone"),
        ({"disk_ms": 400}, "still_there", "is still there"),
        ({"name": "Cache.fill", "sleep_ms": 400}, "moved", "under others"),
        ({"name": "Cache.fill", "sched": False}, "not_measured", "cannot be followed"),
    ],
)
def test_a_finding_is_gone_only_if_its_time_is(compared, fix, fate, words):
    analysis = compared(launch(sleep_ms=400), launch(**fix))
    worst = analysis.comparison.tests[0].findings[0]
    assert (worst.name, worst.kind, worst.fate) == ("Cache.warm", "sleep", fate)
    assert words in analysis.summary
    assert fate == "still_there" or fate.replace("_", " ") in render(analysis, "markdown")


def test_two_minified_builds_match_through_their_mappings(compared, tmp_path):
    def build(short, ms):
        scene = Scene()
        main, samples = scene.app().main, CpuProfile(scene)
        samples.run(main, ms, f"{short}.a", "android.os.Handler.dispatchMessage")
        mapping = tmp_path / f"{short}.txt"
        mapping.write_text(f"com.example.shop.Parser -> {short}:\n    void parse() -> a\n")
        return scene, mapping

    (old, old_mapping), (new, mapping) = build("a.b", 900), build("c.d", 905)
    [unmatched] = compared(old, new, mapping=mapping).comparison.tests[0].findings
    assert unmatched.fate == "not_measured"
    analysis = compared(old, new, mapping=mapping, baseline_mapping=old_mapping)
    [matched] = analysis.comparison.tests[0].findings
    assert (matched.name, matched.fate) == ("com.example.shop.Parser.parse", "still_there")
