"""Known answers of real recordings. Those that need their source are in benchmarks/answers.py."""

import pytest


def worst(analysis, count):
    return [(c.anchors[0].label, c.kind, round(c.cost_ms, -1)) for c in analysis.claims[:count]]


def test_three_sleeps_make_a_slow_start(corpus, analyse):
    analysis = analyse(corpus / "tut-app-startup-before.pftrace")
    assert analysis.startups[0].duration_ms == pytest.approx(3468.9, abs=0.05)
    assert worst(analysis, 3) == [
        ("ImageLoader.init", "sleep", 1200),
        ("CrashReporter.init", "sleep", 800),
        ("Analytics.init", "sleep", 550),
    ]


def test_the_same_sleeps_on_a_worker_are_not_blamed(corpus, analyse):
    analysis = analyse(corpus / "tut-app-startup-after.pftrace")
    assert analysis.startups[0].duration_ms == pytest.approx(882.2, abs=0.05)
    assert not [claim for claim in analysis.claims if ".init" in claim.text]


def test_39_toggles_are_one_claim_and_the_fixed_ones_none(corpus, analyse):
    [claim] = analyse(corpus / "tut-main-thread-io-before.pftrace").claims
    assert (claim.anchors[0].count, round(claim.cost_ms, 1), claim.kind) == (39, 61.5, "cpu")
    assert analyse(corpus / "tut-main-thread-io-after.pftrace").claims == []


def test_pool_threads_wait_for_one_lock(corpus, analyse):
    claim = analyse(corpus / "tut-lock-contention-before.pftrace").claims[0]
    [anchor] = claim.anchors
    assert (anchor.name, anchor.count, claim.cost_kind) == ("BadCache.compute", 9630, "thread_time")
    assert anchor.states["lock"] / anchor.total_ms == pytest.approx(0.88, abs=0.01)
    assert (anchor.locks[0].blocked.file, anchor.locks[0].blocked.line) == ("LockActivity.java", 42)


def test_a_warm_start_has_androidxs_published_time_and_no_code(corpus, analyse):
    analysis = analyse(corpus / "api32-startup-warm.pftrace")
    assert (analysis.startups[0].type, analysis.startups[0].duration_ms) == ("warm", 156.515747)
    assert worst(analysis, 2) == [
        ("the full display", "full_display", 480),
        ("sleep", "sleep", 100),
    ]
    assert analysis.source_references == analysis.source_claim_bindings == []
