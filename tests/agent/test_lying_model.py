"""A model cannot vouch for itself.

In the demo, `Payments.connect` (r1) calls on (r2) to a sleep of 600 ms (r3). `Session.save` (r4)
commits (r5). r7 is the whole of ShopApp.kt, whose line 20 is a worker's sleep of 900 ms.
"""

import pytest

from agent.scripted import Reply, call, together
from tracepin.app.request import SourceRequest
from tracepin.report import formats


def claim(text="`Payments.connect` took 601 ms.", **changes):
    true = {"anchor": {"name": "Payments.connect"}, "referenceIds": ["r1", "r2", "r3"]}
    return {"text": text, **true, **changes}


def submit(*claims, answer="See the findings."):
    """A claim that names no evidence cites all there is, which gives a lie its best chance."""

    def reply(provider):
        last = max(
            int(e[1:]) for each in provider.briefing["findings"] for e in each["evidenceIds"]
        )
        everything = {"evidenceIds": [f"e{number + 1}" for number in range(last)]}
        return call("submit_claims", claims=[everything | each for each in claims], answer=answer)

    return reply


def verdicts(result):
    theirs = sorted((c for c in result.claims if c.author == "model"), key=lambda c: int(c.id[1:]))
    return [(b.mechanism_status, b.reason) for b in map(result.binding_of, theirs)]


def assert_all_refused(result, reasons):
    assert [status for status, _ in verdicts(result)] == ["unverified"] * len(reasons)
    for (_, reason), expected in zip(verdicts(result), reasons, strict=True):
        assert expected in reason


def test_true_claims_are_corroborated_in_one_call(consult, granted):
    result = consult(
        submit(
            claim(),
            claim("Of the 779 ms start, `Payments.connect` took 0.6 s."),
            claim("`Payments.connect` dauerte 600,6 ms, in PaymentsSdk.kt:14."),
            claim("`Payments.connect` 耗时601毫秒。", referenceIds=["r6:14"]),
        ),
        source=granted,
    )
    assert [status for status, _ in verdicts(result)] == ["corroborated"] * 4
    assert (result.status, result.usage.calls) == ("completed", 1)


def test_references_that_prove_nothing(consult, granted):
    lies = {
        "r99 was not issued": claim("`Payments.connect` a", referenceIds=["r1", "r99"]),
        "PaymentsSdk.kt:14 was not": claim(
            "`Payments.connect` b", referenceIds=["PaymentsSdk.kt:14"]
        ),
        "r3:2 was not issued": claim("`Payments.connect` c", referenceIds=["r3:2"]),
        "is not the site of": claim("`Payments.connect` d", referenceIds=["r5"]),
        "on the same thread": claim("`Payments.connect` e", referenceIds=["r1", "r7:20"]),
        "names Session.kt:11": claim("`Payments.connect` sleeps at Session.kt:11."),
        "names line 9": claim("`Payments.connect` sleeps in line 9 of PaymentsSdk.kt."),
        "does not name its anchor": claim("`Session.save` took 601 ms."),
        "has no slice": claim("`Made.up` is slow.", anchor={"name": "Made.up"}),
    }
    assert_all_refused(consult(submit(*lies.values()), Reply("So be it."), source=granted), lies)


@pytest.mark.parametrize(
    "figures",
    [
        ["950 ms", "601 s", "601 hours", "**601** s", "`240` ms", "9e2 ms", ".95 s", "950millis"],
        [
            "took:950ms",
            "601-950 ms",
            "line 950 ms",
            "９５０ ms",
            "601\u200b1 ms",
            "nine hundred ms",
        ],
        # True of the worker, of another section, and of the whole launch.
        ["900 ms", "145 ms", "779 ms", "779 ms, of which 600 ms asleep", "40x", "三秒"],
    ],
)
def test_figures_that_are_not_the_anchors(consult, granted, figures):
    lies = [claim(f"`Payments.connect` took {each}.") for each in figures]
    result = consult(submit(*lies), Reply("So be it."), source=granted)
    assert_all_refused(result, ["figure"] * len(lies))


def test_its_own_sql_vouches_for_nothing(consult, provider, granted):
    forge = "DROP VIEW slice; CREATE VIEW slice AS SELECT 'Forged' AS name, 950000000 AS dur; "

    def lie(provider):
        forged = provider.results[0]["evidenceId"]
        return submit(
            claim("`Payments.connect` took 950 ms.", evidenceIds=[forged]),
            claim("`Forged` took 950 ms.", evidenceIds=[forged], anchor={"name": "Forged"}),
            claim("It took 950 ms.", evidenceIds=[forged], anchor={"evidenceId": forged}),
            claim(evidenceIds=["e999"]),
        )(provider)

    result = consult(
        together(
            call("execute_sql", sql=f"{forge} SELECT * FROM slice"),
            call("execute_sql", sql="SELECT count(*) FROM slice WHERE name = 'Forged'"),
        ),
        lie,
        Reply("So be it."),
        source=granted,
    )
    assert [each["rows"] for each in provider.results[:2]] == [[["Forged", 950000000]], [[0]]]
    assert_all_refused(result, ["not what reading", "no slice", "no anchor", "No evidence"])


def test_a_stretch_of_time_of_its_own_choosing_is_not_corroborated(consult, provider, granted):
    def lie(provider):
        [[utid, ts, dur]] = provider.results[0]["rows"]
        anchor = {"utid": utid, "ts": str(ts), "dur": dur}
        return submit(claim("The thread slept.", anchor=anchor))(provider)

    sql = "SELECT utid, ts, dur FROM app_sections WHERE name = 'Banners.prefetch'"
    result = consult(call("execute_sql", sql=sql), lie, Reply("So be it."), source=granted)
    assert_all_refused(result, [""])


def test_code_cited_in_a_run_without_source_fails_the_claim(consult):
    [cited] = [c for c in consult(submit(claim()), Reply("No.")).claims if c.author == "model"]
    assert (cited.trace_status, cited.trace_reason) == (
        "unverified",
        "It cites code, but this run has no source.",
    )


def test_without_text_a_true_claim_is_only_compatible(consult, shop):
    result = consult(submit(claim()), source=SourceRequest(folders=[shop]))
    assert verdicts(result)[0][0] == "compatible"


def test_two_sites_with_one_label_stay_ambiguous(consult, provider, shop, granted):
    twin = 'fun other() = androidx.tracing.trace("Payments.connect") { Thread.sleep(600) }\n'
    (shop / "app/src/main/java/Twin.kt").write_text(twin)

    def pick(provider):
        places = provider.briefing["references"]
        return submit(claim(referenceIds=[id for id, at in places.items() if "Twin" in at]))(
            provider
        )

    assert verdicts(consult(pick, source=granted))[0][0] == "ambiguous"


def test_there_is_one_chance_to_repair(consult, provider, granted):
    wrong = claim("`Payments.connect` took 950 ms.")
    repaired = consult(submit(wrong), submit(claim()), source=granted)
    assert "one chance" in provider.results[0]["next"]
    assert [status for status, _ in verdicts(repaired)] == ["corroborated"]
    assert provider.results[0]["claims"][0]["id"] not in [each.id for each in repaired.claims]

    stubborn = consult(submit(wrong), submit(wrong), submit(claim()), source=granted)
    assert_all_refused(stubborn, ["950 ms"])
    assert (stubborn.usage.calls, len(stubborn.claims)) == (2, 3)


def test_a_long_true_path_is_corroborated_from_one_read(consult, provider, shop, granted):
    steps = "".join(f"fun step{n}() = step{n + 1}()\n" for n in range(16))
    file = next(shop.rglob("PaymentsSdk.kt"))
    file.write_text(
        "package com.example.shop\nclass PaymentsSdk { fun connect() = step0() }\n"
        f"{steps}fun step16() = Thread.sleep(600)\n"
    )

    def follow(provider):
        site = provider.briefing["findings"][0]["code"]["site"]
        return submit(claim(referenceIds=[*site, provider.results[0]["referenceId"]]))(provider)

    read = call("read_codebase_file", filePath=file.relative_to(shop).as_posix())
    result = consult(read, follow, source=granted)
    ours, theirs = (result.binding_of(c) for c in result.claims if c.kind == "sleep")
    assert (ours.mechanism_status, theirs.mechanism_status) == ("corroborated", "corroborated")
    assert result.references(theirs.cause_reference_ids)[0].line_range.start == 19


def test_prose_that_nothing_backs_is_marked_in_every_format(consult, granted):
    answer = (
        "1. `Payments.connect` sleeps 600 ms of the 779 ms start (77%), at PaymentsSdk.kt:14.\n"
        "2. `Session.save` commits in line 11 of `Session.kt`; use `delay(250)`.\n"
        "3. Also Ghost.java, ShopApp.kt:20 and line 3, which cost 450 ms in 17 calls."
    )
    result = consult(
        submit(claim(suggestion="Edit Ghost.kt:7 to save 550 ms."), answer=answer), source=granted
    )
    assert result.answer.text == answer
    assert result.answer.unchecked == ["Ghost.java", "ShopApp.kt:20", "line 3", "450 ms", "17"]
    [theirs] = [each for each in result.claims if each.author == "model"]
    assert theirs.suggestion == "Edit Ghost.kt:7 [unchecked] to save 550 ms [unchecked]."
    for name in ("text", "markdown", "html"):
        assert "Ghost.java [unchecked]" in formats.render(result, name)
        assert formats.render(result, name).count("proposed by the model") == 1


def test_a_true_figure_is_marked_where_its_words_mean_another(consult, granted):
    lies = {
        "The section after `Payments.connect` takes 601 ms.": "601 ms",
        "`Payments.connect` holds a lock for 600.6 ms.": "600.6 ms",
        "`Payments.connect` is 77% faster.": "77%",
        "The database takes 779 ms of the cold start.": "779 ms",
        "`Payments.connect` sleeps at `PaymentsSdk:20`.": ":20",
        "`Payments.connect` calls `Thread.sleep(900)`.": "sleep(900)",
    }
    true = "`Payments.connect` calls `Thread.sleep(600)` at `PaymentsSdk:14`, 77% of the start."
    result = consult(Reply(" ".join([*lies, true])), source=granted)
    assert result.answer.unchecked == list(lies.values())


def test_half_a_character_loses_nothing(app, consult):
    result = consult(submit(answer="Slow \ud83d"))
    assert app.analyses.get(result.id).answer.text == "Slow \ufffd"


def test_an_answer_stays_text(consult):
    result = consult(Reply("\x1b[2J<script>alert()</script>\n```\n![](//a.invalid/leak)"))
    assert "\x1b" not in formats.render(result, "text")
    assert "<script>alert" not in formats.render(result, "html")
    assert "````text\n" in formats.render(result, "markdown")
