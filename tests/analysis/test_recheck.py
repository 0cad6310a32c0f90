import shutil

import pytest

from tracepin.app.request import SourceRequest
from tracepin.app.verification import verify
from tracepin.bundled import bundled
from tracepin.domain.source import LineRange

DEMO = bundled("traces") / "demo-startup.pftrace"
SHOP = bundled("codebases") / "demo-shop"


def problems(app, result, source=SHOP, trace=DEMO):
    return " ".join(verify(app, result, trace, SourceRequest(folders=[source])).problems)


def test_a_result_holds_against_another_copy_of_the_source(cli, tmp_path):
    result = tmp_path / "result.json"
    cli("demo", "--format", "json", "--output", result)
    copy = shutil.copytree(SHOP, tmp_path / "copy")
    assert cli("verify", result, "--trace", DEMO, "--source", copy).status == 0

    file = next(copy.rglob("PaymentsSdk.kt"))
    file.write_text("\n" + file.read_text())
    done = cli("verify", result, "--trace", DEMO, "--source", copy)
    assert done.status == 1
    assert "PaymentsSdk.kt has changed" in done.out


def change_a_cell(result):
    result.evidence[0].rows[0][3] += 1


def change_the_cost(result):
    result.claims[0].cost_ms = 900


def change_the_text(result):
    result.claims[0].text = result.claims[0].text.replace("601", "901")


def change_the_anchor(result):
    result.claims[0].anchors[0].dur += 1


def change_the_start_time(result):
    result.startups[0].duration_ms = 5


def change_the_summary(result):
    result.summary = "Cold start took 4,321.0 ms."


def move_the_cause(result):
    [cause] = result.references(result.source_claim_bindings[0].cause_reference_ids)
    moved = cause.model_copy(update={"line_range": LineRange.at(9), "snippet": None})
    result.source_references[result.source_references.index(cause)] = moved


@pytest.mark.parametrize(
    ("forge", "named"),
    [
        (change_a_cell, "the trace gives"),
        (change_the_cost, "cost of 900"),
        (change_the_text, "901 ms"),
        (change_the_anchor, "no anchor"),
        (change_the_start_time, "startup's times"),
        (change_the_summary, "4,321.0 ms"),
        (move_the_cause, "PaymentsSdk.kt:14"),
    ],
)
def test_a_forged_result_is_caught(app, analyse, forge, named):
    result = analyse(DEMO, SHOP)
    forge(result)
    assert named in problems(app, result)


def test_a_raised_status_is_caught(app, analyse, scene, tree, tmp_path):
    with scene.app().main.section("parse") as main:
        main.run(100)
    trace = scene.write(tmp_path / "parse.pftrace")
    source = tree({"A.kt": 'import androidx.tracing.trace\nfun f() = trace("parse") { g() }\n'})
    result = analyse(trace, source)
    result.source_claim_bindings[0].mechanism_status = "corroborated"
    assert "gives compatible" in problems(app, result, source, trace)


def test_another_trace_is_named_as_such(app, analyse):
    other = bundled("traces") / "demo-scroll.pftrace"
    assert "not the trace that was analysed" in problems(app, analyse(DEMO, SHOP), trace=other)


def test_an_earlier_releases_claims_are_held_against_todays_skills(app, analyse):
    result = analyse(DEMO, SHOP)
    result.breakdown = []
    result.evidence[0].sql += " -- as it once was"
    del result.evidence[0].rows[1:]
    found = verify(app, result, DEMO, SourceRequest(folders=[SHOP]))
    assert found.ok
    assert "The summary and the rows of e1 were not checked" in found.not_checked
    change_the_cost(result)
    assert "its cost of 900" in problems(app, result)
    result.claims[0].evidence_ids.append("e1")
    result.claims[0].anchors[0].total_ms += 1
    assert "c1: it cannot be confirmed: the rules" in problems(app, result)
