import pytest

from tracepin.app.traces import surveyed
from tracepin.bundled import bundled
from tracepin.domain.errors import BadInput, NotRecorded
from tracepin.skills.catalog import Catalog
from tracepin.skills.parameters import bind

DEMO = bundled("traces") / "demo-startup.pftrace"
MINE = """/* skill
title = "Named sections"
description = "The sections of one name."
scene = "main_thread"

[parameters.name]
type = "text"
default = "Session.save"
description = "The name."
*/

/* table found
[columns]
name = ["text", "Its name."]
dur_ms = ["ms", "Its duration."]

[anchor]
type = "fact"
name = "name"

[claim]
kind = "mine"
cost = "dur_ms"
text = "`{name}` lasted {dur_ms}."
*/
SELECT name, dur / 1e6 AS dur_ms FROM app_slices WHERE name = $name;
"""


@pytest.mark.parametrize("saved", [MINE, "\ufeff" + MINE.replace("\n", "\r\n").rstrip()])
def test_a_users_skill_makes_claims_however_it_was_saved(analyse, tree, saved):
    folder = tree({"mine.sql": saved, "._mine.sql": b"\0\5\x16\7 as macOS leaves on a share"})
    claims = analyse(DEMO, skill_folders=[folder]).claims
    [mine] = [claim for claim in claims if claim.kind == "mine"]
    assert (mine.text, mine.trace_status) == ("`Session.save` lasted 145 ms.", "verified")


@pytest.mark.parametrize(
    ("right", "wrong", "named"),
    [
        ("= $name", "= $nmae", r"\$nmae, which is not declared"),
        ("= $name", "= 'x'", r"never uses \$name"),
        ('"Its name."', '""', "no description"),
        ('["ms",', '["millis",', "columns.dur_ms"),
        ("{dur_ms}", "{dur_ms.real}", "not one of the declared columns"),
        ('cost = "dur_ms"', 'cost = "name"', "type ms or bytes"),
        ('"main_thread"', '"jank"', "scene must be one of"),
        ('default = "Session.save"', "default = 3", "valid string"),
        ("/* skill", "-- skill", "must begin with"),
        ('title = "Named sections"', "title = Named", "line 1"),
    ],
)
def test_the_checker_names_what_is_wrong(tree, right, wrong, named):
    with pytest.raises(BadInput, match=f"mine.sql is not a valid skill.*{named}"):
        Catalog([tree({"mine.sql": MINE.replace(right, wrong)})])


@pytest.mark.parametrize("broken", ["FROM nowhere", ", 1 AS extra FROM app_slices"])
def test_a_skill_that_fails_is_reported_and_the_others_still_count(analyse, tree, broken):
    folder = tree({"mine.sql": MINE.replace("FROM app_slices", broken)})
    analysis = analyse(DEMO, skill_folders=[folder])
    assert analysis.status == "partial"
    assert ["mine failed" in check.message for check in analysis.checks] == [True]
    assert analysis.claims[0].kind == "sleep"


def test_parameters_stay_values(app, tree):
    with surveyed(app.settings, DEMO, skill_folders=[tree({"mine.sql": MINE})]) as recording:
        assert recording.run("mine", {"name": "x' OR 1 --"})[0].rows == []
        with pytest.raises(BadInput, match="NUL"):
            recording.run("mine", {"name": "\0"})
        with pytest.raises(BadInput, match="valid number"):
            recording.run("main_thread_sections", {"long_ms": "1; DROP VIEW slice"})
    assert bind("1 -$n, '$n' -- $n", {"n": -1}) == "1 -(-1), '$n' -- $n"


def test_every_bundled_skill_returns_the_columns_that_it_declares(app, corpus):
    unmet = {
        skill.id
        for skill in Catalog().skills.values()
        if all(each.optional or each.default is not None for each in skill.parameters.values())
    }
    with surveyed(app.settings, corpus / "api32-startup-warm.pftrace") as recording:
        # Without its needs checked first, a skill must still run, and find nothing.
        for skill_id in unmet:
            tables = recording.look_up(skill_id)
            assert len(tables) == len(recording.catalog.get(skill_id).tables)


def test_a_skill_says_what_to_record_when_its_data_is_missing(app):
    with (
        surveyed(app.settings, bundled("traces") / "demo-scroll.pftrace") as recording,
        pytest.raises(NotRecorded, match=r"record --scene startup --package com\.example\.shop"),
    ):
        recording.run("startups")


def test_evidence_sql_gives_the_same_rows_as_a_query(app, analyse):
    evidence = next(e for e in analyse(DEMO).evidence if e.skill == "main_thread_sections")
    with surveyed(app.settings, DEMO) as recording:
        assert recording.query(evidence.sql).rows[0][:4] == pytest.approx(evidence.rows[0][:4])


def test_code_pinpoint_tells_the_apps_labels_from_the_platforms(cli):
    hot = cli("skill", "run", "code_pinpoint", DEMO, "--format", "json").json["evidence"][0]
    is_app_label = {row[0]: row[2] for row in hot["rows"]}
    assert (is_app_label["Payments.connect"], is_app_label["bindApplication"]) == (1, 0)
