"""The figures that the corpus's README publishes, other than those of startup and jank."""

import pytest

from skills.tables import rows
from tracepin.app.settings import load_settings
from tracepin.app.traces import surveyed
from tracepin.report.findings import findings_of


@pytest.fixture
def real(analyse, corpus):
    def run(name, **request):
        result = analyse(corpus / name, **request)
        assert (result.status, result.checks) == ("completed", [])
        assert all(claim.trace_status == "verified" for claim in result.claims)
        return result

    return run


def test_the_native_leak_and_its_fix(real):
    before = real("tut-native-heap-before.pftrace")
    [claim] = before.claims
    assert (claim.kind, claim.cost_bytes) == ("native_leak", 16_998_400)
    assert claim.anchors[0].name.endswith("NativeHeapActivity_allocate")
    assert before.trace.not_recorded == []
    assert real("tut-native-heap-after.pftrace").claims == []


def test_a_system_wide_profile(real):
    result = real("ms-cpu-sampling.pftrace")
    assert [claim.kind for claim in result.claims[:2]] == ["runnable", "wait"]
    assert not any("--scene cpu" in claim.suggestion for claim in result.claims)
    trace = result.trace
    assert "684 samples with a stack" in trace.recorded
    assert trace.process.name == "com.android.chrome"


def test_lost_samples_are_told(real):
    trace = real("ms-android12-cpuschedstack.pftrace").trace
    assert any(loss.startswith("9127 CPU samples were lost") for loss in trace.data_loss)


def test_counters_with_no_app_still_give_figures(real):
    gpu = real("ms-android-gpu.pftrace")
    assert "11,564 GPU counter values" in gpu.summary
    assert sum(row["samples"] for row in rows(gpu, "gpu_counters")) == 11_564
    memory = real("ms-android-memory.pftrace")
    assert [figure.title for figure in memory.figures] == ["Largest RSS, of system_server"]
    assert memory.claims == []


@pytest.mark.parametrize("suffix", ["data", "perf-script"])
def test_simpleperf(real, suffix):
    result = real(f"simpleperf-displayingbitmaps.{suffix}")
    assert {figure.name: figure.value for figure in result.figures}["cpu.samples"] == 525
    assert result.claims[0].text.startswith("`RenderThread` worked for")
    assert "271 of 525 samples" in result.claims[0].text


def test_an_obfuscated_sample(real, corpus):
    mapping = corpus / "simpleperf-r8-obfuscated.mapping.txt"
    [finding] = findings_of(real("simpleperf-r8-obfuscated.data", mapping=mapping))
    assert any(frame.endswith("ImageGridFragment.onItemClick") for frame in finding.stack)


def test_a_method_trace(real, corpus):
    claims = real("ff-art-trace-regular.trace.gz").claims
    assert (round(claims[0].cost_ms), claims[0].anchors[0].count) == (320, 28)
    assert "runBlocking" in claims[0].text
    assert "down to `ConstraintWidgetContainer.addChildrenToSolver`" in claims[1].text
    with surveyed(load_settings(), corpus / "ff-art-trace-regular.trace.gz") as recording:
        methods = recording.run("traced_methods")[0].records()
    [row] = [each for each in methods if each["method"].endswith(".installedSearchEngines")]
    assert round(row["total_ms"], 1) == 2552.7
    # It waited on a worker, which harms nobody.
    assert row["method"] not in [claim.anchors[0].name for claim in claims]


def test_a_heap_dump(real):
    result = real("leakcanary-service-binder.hprof")
    assert "44,418 Java objects" in result.trace.recorded
    [claim] = result.claims
    assert claim.text.startswith("2 destroyed instances of `com.example.leakcanary.LeakyService`")
    assert "MyBinder.service" in claim.text
    assert "leakAllTheBinders" in claim.text
    assert result.trace.not_recorded == []


def test_the_main_thread_behind_a_lock_that_is_never_released(real, corpus):
    result = real("anr-measure-r8.txt", mapping=corpus / "anr-measure-r8.mapping.txt")
    [claim] = result.claims
    assert "`sh.frankenstein.android.DeadlockToken`. It was held by `APP: Locker`" in claim.text
    assert result.summary.startswith("The dump shows the main thread waiting for a lock.")
    assert "bl.q" not in claim.text
    [lock] = claim.anchors[0].locks
    assert (lock.blocked.line, lock.owner.line, lock.owner_activity) == (228, 218, "sleep")


def test_the_fixed_allocation_loop(real):
    result = real("tut-gc-pauses-after.pftrace")
    [row] = [r for r in rows(result, "main_thread_sections") if r["section"] == "buildLogLine"]
    assert (row["count"], round(row["total_ms"] / row["count"], 2)) == (449, 0.80)
    assert "`buildLogLine` (449 runs of 0.80 ms on average)" in result.summary
    assert not [claim for claim in result.claims if claim.scene == "memory"]


@pytest.mark.parametrize("question", ["why does it drain the battery?", None])
def test_a_wakelock_that_was_not_recorded(real, question):
    result = real("tut-wakelocks-before.pftrace", question=question)
    assert result.claims == []
    command = "tracepin record --scene power --package com.example.perfetto.wakelocks"
    assert any(note.endswith(command) for note in result.trace.not_recorded)
