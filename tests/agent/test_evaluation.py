"""The scoring. The replies are scripted, so these say nothing about any model."""

import pytest

from agent.scripted import Raw, Reply
from tracepin.app.evaluation import evaluate, load_cases
from tracepin.domain.errors import BadInput

RIGHT = Reply("PaymentsSdk.kt:14, Session.kt line 11 and Catalog.java:11.")


def test_every_condition_is_run_and_scored(app, provider):
    provider.script = [RIGHT]
    done = evaluate(app, "scripted", load_cases(None)[:1], may_send=True)
    rows = [(s.condition, s.with_context_pack, s.right_lines, s.known_lines) for s in done.scores]
    assert rows == [
        ("A0", False, 0, 2),
        ("A1", False, 2, 2),
        *[(name, pack, 2, 2) for name in ("A2", "A3") for pack in (True, False)],
        *[("A4", pack, 0, 0) for pack in (True, False)],
    ]
    assert ["Thread.sleep" in body.decode() for body in provider.bodies] == [
        *[False, False],
        *[True, False] * 3,
    ]
    assert (done.verdict, app.codebases.all(), app.analyses.history()) == ("PASSED", [], [])


def test_an_answer_that_misses_a_line_fails(app, provider):
    done = evaluate(
        app, "scripted", load_cases(None)[1:], conditions=["A1"], repeat=2, may_send=True
    )
    [score] = done.scores
    assert (done.verdict, score.right_lines, score.right_lines_in_answer) == ("FAILED", 2, 0)


def test_a_wrong_line_that_is_corroborated_fails(app, provider):
    case = load_cases(None)[0].model_copy(update={"causes": ["Session.kt:11"]})
    done = evaluate(app, "scripted", [case], conditions=["A2"], may_send=True)
    assert (done.verdict, done.scores[0].false_corroborated) == ("FAILED", 1)
    case.other_causes = ["PaymentsSdk.kt:14"]
    [score] = evaluate(app, "scripted", [case], conditions=["A2"], may_send=True).scores[:1]
    assert (score.false_corroborated, score.right_lines, score.known_lines) == (0, 1, 1)


def test_a_users_source_is_not_sent_unasked(cli, provider, tree, trace, shop):
    text = f"\ufeff[[case]]\r\ntrace = '{trace}'\r\nsource = '{shop}'\r\ncauses = ['Session.kt:11']"
    cases = tree({"cases.toml": text}) / "cases.toml"
    done = cli("eval", "--model", "scripted", "--cases", cases, "--condition", "A2")
    assert (done.status, provider.bodies) == (1, [])
    assert "A2 was skipped: needs --send-to-provider" in done.out


def test_a_missing_key_is_no_pass(cli):
    done = cli("eval", "--model", "any")
    assert (done.status, "REAL PROVIDER NOT AVAILABLE" in done.out) == (3, True)


def test_a_refused_key_is_no_pass(app, provider):
    provider.script = [Raw("{}", 401, "application/json")]
    done = evaluate(app, "scripted", load_cases(None), may_send=True)
    assert (done.verdict, len(provider.bodies)) == ("REAL PROVIDER NOT AVAILABLE", 1)


@pytest.mark.parametrize(
    "text",
    ["", "case = 3", "[[case]]\ntrace = 't'", "[[case]]\ntrace='.'\nsource='.'\ncauses=['A']"],
)
def test_a_bad_file_of_cases_is_refused(tree, text):
    with pytest.raises(BadInput, match=r"cases\.toml"):
        load_cases(tree({"cases.toml": text}) / "cases.toml")
