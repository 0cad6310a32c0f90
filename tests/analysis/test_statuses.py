"""From a generated trace and a little source to the status of the first claim."""

import pytest

from tracepin.analysis.built_in import investigate
from tracepin.app.request import RunRequest, SourceRequest
from tracepin.app.runs import Run
from tracepin.report import text


def cache(body, name="Cache", package="com.example.shop"):
    return {
        "AndroidManifest.xml": f'<manifest package="{package}"/>',
        f"{name}.java": f"""package com.example.shop;
import android.os.Trace;
class {name} {{
  void warm() throws Exception {{
    Trace.beginSection("Cache.warm");
    {body}
    Trace.endSection();
  }}
}}""",
    }


@pytest.fixture
def asleep(scene, tmp_path):
    with scene.app().main.section("Cache.warm") as main:
        main.sleep(300)
    return scene.write(tmp_path / "asleep.pftrace")


def status_of(analysis):
    return analysis.binding_of(analysis.claims[0]).mechanism_status


@pytest.mark.parametrize(
    ("files", "status"),
    [
        (cache("Thread.sleep(300);"), "corroborated"),
        (cache("Thread.sleep(5000);"), "compatible"),
        (cache("Thread.sleep(a);\nThread.sleep(b);"), "compatible"),
        (cache("int nothing = 0;"), "compatible"),
        (cache("Thread.sleep(300);", package="org.other.app"), "compatible"),
        (cache("Thread.sleep(300);") | cache("Thread.sleep(300);", "Twin"), "ambiguous"),
        ({"Cache.java": '// Trace.beginSection("Cache.warm");\nclass Cache {}'}, "unverified"),
    ],
)
def test_the_status_follows_the_source(asleep, analyse, tree, files, status):
    assert status_of(analyse(asleep, tree(files))) == status


def test_without_the_text_it_is_compatible_at_most(asleep, analyse, tree):
    folders = [tree(cache("Thread.sleep(300);"))]
    analysis = analyse(asleep, SourceRequest(folders=folders, code_aware_mode="metadata_only"))
    assert status_of(analysis) == "compatible"
    assert "snippet" not in analysis.model_dump_json()
    assert "Thread.sleep(300)" not in analysis.model_dump_json()


def test_a_string_inside_a_name_stays_out_of_a_reason(asleep, analyse, tree):
    code = 'class A { "the plan"() { Systrace.beginEvent("Cache.warm"); this.b["the plan"](); } }'
    folders = [tree({"a.ts": code})]
    analysis = analyse(asleep, SourceRequest(folders=folders, code_aware_mode="metadata_only"))
    assert analysis.source_references
    assert "the plan" not in analysis.model_dump_json()


def test_source_edited_during_the_run_is_not_vouched_for(app, asleep, tree):
    source = tree(cache("Thread.sleep(300);"))
    request = RunRequest(trace=asleep, source=SourceRequest(folders=[source]))
    with Run(app, request).open() as investigation:
        investigate(investigation)
        assert status_of(investigation.conclude()) == "corroborated"
        tree(cache("// fixed"))
        analysis = investigation.conclude()
    assert status_of(analysis) == "unverified"
    assert [check.code for check in analysis.checks] == ["source_changed"]


def test_a_cached_trace_starts_no_engine_but_reads_the_source_afresh(app, asleep, analyse, tree):
    first = analyse(asleep, tree(cache("Thread.sleep(300);")))
    request = RunRequest(trace=asleep, source=SourceRequest(folders=[tree(cache("// fixed"))]))
    with Run(app, request).open() as investigation:
        investigate(investigation)
        assert investigation.recording.engine.pid is None
        again = investigation.conclude()
    assert (status_of(first), status_of(again)) == ("corroborated", "compatible")
    assert again.evidence == first.evidence


def test_a_damaged_query_cache_is_not_believed(asleep, analyse, home):
    first = analyse(asleep)
    [file] = (home / "cache").iterdir()
    file.write_text(file.read_text().replace("Cache.warm", "Cache.cold"))
    assert analyse(asleep).claims == first.claims


@pytest.mark.parametrize(("written_ms", "status"), [(300, "corroborated"), (100, "compatible")])
def test_a_range_does_not_shorten_a_sleep(analyse, asleep, tree, written_ms, status):
    source = tree(cache(f"Thread.sleep({written_ms});"))
    analysis = analyse(asleep, source, time_range="100ms..200ms")
    assert "took 100 ms of this range" in analysis.claims[0].text
    assert analysis.source_claim_bindings[0].mechanism_status == status


def test_another_apps_source_is_told_once_and_before_the_findings(analyse, asleep, tree):
    note = text.render(analyse(asleep, tree(cache("Thread.sleep(300);", package="org.other"))))
    assert " ".join(note.split()).count("does not seem to match") == 1
    assert note.index("does not seem") < note.index("1. 300 ms")
