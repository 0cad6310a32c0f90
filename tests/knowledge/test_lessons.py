import pytest

from scenes import Scene
from tracepin.bundled import bundled
from tracepin.domain.errors import BadInput, Conflict

FIX = "Moved the SDKs' set-up to a background thread."


def start(analyse, sleep_ms, package="com.example.notes"):
    scene = Scene()
    with scene.app(package).launch() as main, main.section("Sdk.init"):
        main.sleep(sleep_ms)
    return analyse(scene)


def lessons_on(analysis):
    return [len(analysis.knowledge.about(claim.id).lessons) for claim in analysis.claims]


def test_a_real_fix_teaches_another_app_once_approved(app, analyse, corpus, cli):
    pair = [analyse(corpus / f"tut-app-startup-{take}.pftrace").id for take in ("before", "after")]
    drafted = cli("lesson", "draft", *pair, "--fix", FIX, "--format", "json")
    lesson = drafted.json
    assert (round(lesson["before"]), round(lesson["after"]), lesson["helped"]) == (3469, 882, True)
    assert "ImageLoader" not in drafted.out

    demo, locked = (bundled("traces") / f"demo-{name}.pftrace" for name in ("startup", "scroll"))
    assert lessons_on(analyse(demo)) == [0, 0]
    cli("lesson", "approve", lesson["id"])
    assert lessons_on(analyse(demo)) == [1, 0]
    assert analyse(locked).knowledge.populations == ["0 of 1 lessons apply."]


def test_a_fix_that_did_not_help_is_a_thing_to_avoid(app, analyse):
    lesson = app.library.lessons.draft(start(analyse, 500), start(analyse, 490), "Used a pool.")
    assert str(lesson).startswith("Avoid this")


def test_near_duplicates_are_refused_and_at_most_three_are_shown(app, analyse):
    lessons, pair = app.library.lessons, (start(analyse, 500), start(analyse, 1))
    for fix in (FIX, "Deleted the sleep.", "Initialised lazily.", "Took a callback instead."):
        lessons.approve(lessons.draft(*pair, fix).id)
    with pytest.raises(Conflict, match="nearly the same"):
        lessons.draft(*pair, "moved the SDK setup to a background thread")
    assert lessons_on(start(analyse, 300)) == [3]


def test_a_lesson_needs_a_finding_one_app_and_a_fix(app, analyse):
    slow, fast = start(analyse, 500), start(analyse, 1)
    for before, after, fix, named in [
        (fast, slow, FIX, "slow run first"),
        (slow, start(analyse, 1, "com.example.mail"), FIX, "different apps"),
        (slow, fast, " ", "what the change was"),
    ]:
        with pytest.raises(BadInput, match=named):
            app.library.lessons.draft(before, after, fix)
