"""Causes that lie beyond a walk's bounds, and are found by searching from their end."""

import pytest

from benchmarks.linking.known import anchor_of, status_of
from tracepin.codebases.scope import folder_scope
from tracepin.domain.limits import Limits
from tracepin.linking.linker import Linker

NAMED = {"method": "IUserManager::getUserRestrictionsForUser", "count": 1, "wait_ms": 500}
FAULTS = {
    "Thread.sleep(500)": {"activity": "sleep"},
    "CountDownLatch(1).await()": {"activity": "wait"},
    "context.getSharedPreferences(name, 0).edit().commit()": {"activity": "io"},
    "users.getUserRestrictions()": {"activity": "binder", "binder_calls": [NAMED]},
}


def large_app(statement, call="Shelf().openDrawer()"):
    """The section's first 450 calls use the walk up. The statement is on line 3 of `Box.kt`."""
    chores = range(450)
    return {
        "Feed.kt": 'fun load() = trace("Load feed") {\n'
        + "".join(f"  chore{n}()\n" for n in chores)
        + f"  {call}\n}}\n"
        + "".join(f"fun chore{n}() = Vendor.note({n})\n" for n in chores),
        "Shelf.kt": "class Shelf {\n  fun openDrawer(\n  ) {\n    Box().lift()\n  }\n}\n",
        "Box.kt": f"class Box {{\n  fun lift() {{\n    {statement}\n  }}\n}}\n",
    }


def link(root, **anchor):
    return Linker([folder_scope(root, Limits())]).link_all([anchor_of(**anchor)])[0]


@pytest.mark.parametrize("statement", FAULTS)
def test_a_rare_statement_is_found_and_is_proven_if_the_trace_identifies_it(tree, statement):
    found = link(tree(large_app(statement)), **FAULTS[statement])
    assert [str(each) for each in (*found.calls, found.causes[0])] == [
        "Feed.kt:452",
        "Shelf.kt:4",
        "Box.kt:3",
    ]
    is_identified = FAULTS[statement]["activity"] in ("sleep", "binder")
    assert status_of(found) == ("corroborated" if is_identified else "compatible")


@pytest.mark.parametrize("call", ["Cupboard().openDrawer()", "thread { Shelf().openDrawer() }"])
def test_a_sleep_that_the_section_does_not_run_is_no_cause(tree, call):
    files = large_app("Thread.sleep(500)", call)
    files["Cupboard.kt"] = "class Cupboard {\n  fun openDrawer() {\n    println()\n  }\n}\n"
    found = link(tree(files))
    assert "Box.kt" not in [each.file_path for each in found.causes]


def test_of_a_crowd_of_implementations_the_one_that_sleeps_is_suspected(tree):
    def task(n, body):
        return f"class Task{n} : Task {{\n  override fun prepareTask() {{\n    {body}\n  }}\n}}\n"

    files = {f"Task{n}.kt": task(n, "println()") for n in range(20)}
    files["Task7.kt"] = task(7, "Thread.sleep(500)")
    files["Task.kt"] = "interface Task { fun prepareTask() }\n"
    files["Feed.kt"] = 'fun load(task: Task) = trace("Load feed") { task.prepareTask() }\n'
    found = link(tree(files))
    assert (str(found.causes[0]), status_of(found)) == ("Task7.kt:3", "compatible")


@pytest.mark.parametrize(("called", "status"), [("note", "corroborated"), ("nap", "compatible")])
def test_a_lambda_is_not_reached_by_all_who_share_the_helper_that_runs_it(tree, called, status):
    files = large_app("Thread.sleep(500)", f"Shelf().openDrawer(); {called}()")
    files["Now.kt"] = """
        fun now(task: () -> Unit) = synchronized(task) { task() }
        fun note() = now { println() }
        fun nap() = now { Thread.sleep(500) }
    """
    assert status_of(link(tree(files))) == status


@pytest.mark.parametrize(
    ("taker", "status"), [("pointerInput", "corroborated"), ("runBlocking", "compatible")]
)
def test_a_coroutines_delay_is_searched_back_from_only_where_it_blocks(tree, taker, status):
    files = large_app("Thread.sleep(500)", "Shelf().openDrawer(); tap0()")
    files["Tap.kt"] = "".join(f"fun tap{n}() = tap{n + 1}()\n" for n in range(45))
    files["Tap.kt"] += f"fun tap45() = {taker} {{ pause() }}\nsuspend fun pause() = delay(500)\n"
    assert status_of(link(tree(files))) == status
