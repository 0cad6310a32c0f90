import pytest

SUBJECT = "Subject: Input dispatching timed out (Waited 5003ms for MotionEvent)\n\n"
IDLE = ["at android.os.MessageQueue.nativePollOnce(Native method)"]


def at(method, line):
    return f"at com.example.shop.Cart.{method}(Cart.java:{line})"


def wants(lock, holder):
    return f"- waiting to lock <0x0{lock}> (a java.lang.Object) held by thread {holder}"


def holds(lock):
    return f"- locked <0x0{lock}> (a java.lang.Object)"


@pytest.fixture
def dumped(analyse, tmp_path):
    """Each thread is a name, a state and lines. Their tids count from 1."""

    def run(*threads, source=None, subject=""):
        text = f"{subject}----- pid 4120 at 2024-01-01 10:00:00 -----\nCmd line: com.example.shop\n"
        for tid, (name, state, lines) in enumerate(threads, 1):
            text += f'\n"{name}" prio=5 tid={tid} {state}\n' + "".join(f"  {x}\n" for x in lines)
        (tmp_path / "anr.txt").write_text(f"{text}\n----- end 4120 -----\n")
        result = analyse(tmp_path / "anr.txt", source)
        assert not result.checks
        assert not result.trace.not_recorded
        assert all(claim.trace_status == "verified" for claim in result.claims)
        return result

    return run


def test_a_deadlock_names_both_sides(dumped, tree):
    cart = """package com.example.shop;
class Cart {
    void add() {
        synchronized (items) {
            synchronized (prices) { count++; }
        }
    }
    void reprice() {
        synchronized (prices) {
            synchronized (items) { count--; }
        }
    }
}"""
    result = dumped(
        ("main", "Blocked", [at("add", 5), wants("b", 2), holds("a")]),
        ("sync", "Blocked", [at("reprice", 10), wants("a", 1), holds("b")]),
        source=tree({"com/example/shop/Cart.java": cart}),
        subject=SUBJECT,
    )
    [claim], [binding] = result.claims, result.source_claim_bindings
    assert (claim.kind, claim.cost_ms) == ("deadlock", 5003)
    assert [r.line_range.start for r in result.references(binding.site_reference_ids)] == [5]
    assert [r.line_range.start for r in result.references(binding.cause_reference_ids)] == [10]


def test_a_chain_of_locks_is_followed_to_its_end_and_is_no_deadlock(dumped):
    transact = "at android.os.BinderProxy.transactNative(Native method)"
    [claim] = dumped(
        ("main", "Blocked", [at("add", 5), wants("a", 2)]),
        ("sync", "Blocked", [at("reprice", 10), wants("b", 3), holds("a")]),
        ("net", "Native", [transact, at("fetch", 20), holds("b")]),
    ).claims
    assert (claim.kind, claim.cost) == ("lock", "duration unknown")
    assert "`net` was waiting for a binder reply in `com.example.shop.Cart.fetch`" in claim.text


@pytest.mark.parametrize(
    ("state", "frame", "kind"),
    [
        ("Native", "android.database.sqlite.SQLiteConnection.nativeExecute", "io"),
        ("Waiting", "jdk.internal.misc.Unsafe.park", "wait"),
        ("Runnable", "java.lang.String.charAt", "cpu"),
    ],
)
def test_a_busy_main_thread_is_named_by_the_apps_frame(dumped, state, frame, kind):
    [claim] = dumped(("main", state, [f"at {frame}(Native method)", at("add", 5)])).claims
    assert (claim.kind, claim.anchors[0].name) == (kind, "com.example.shop.Cart.add")


def test_an_idle_main_thread_is_not_blamed(dumped):
    for subject in ("", SUBJECT):
        [claim] = dumped(("main", "Native", IDLE), subject=subject).claims
        assert claim.kind == "late_dump"


def test_workers_in_a_deadlock_are_one_claim_and_one_that_waits_is_none(dumped):
    found = dumped(
        ("main", "Native", IDLE),
        ("a", "Blocked", [at("add", 5), wants("b", 3), holds("a")]),
        ("b", "Blocked", [at("reprice", 10), wants("a", 2), holds("b")]),
        ("c", "Blocked", [at("save", 30), wants("c", 5)]),
        ("d", "Runnable", [at("save", 31), holds("c")]),
    ).claims
    assert sorted((claim.kind, claim.on_main_thread) for claim in found) == [
        ("cpu", False),
        ("deadlock", False),
        ("late_dump", True),
    ]


@pytest.mark.parametrize(("waiters", "count"), [(4, 1), (3, 0)])
def test_a_pool_that_queues_for_one_lock_is_one_claim(dumped, waiters, count):
    sleep = "at java.lang.Thread.sleep(Native method)"
    found = dumped(
        ("main", "Native", IDLE),
        ("sync", "Sleeping", [sleep, at("save", 31), holds("a")]),
        *((f"pool-{n}", "Blocked", [at("add", 5), wants("a", 2)]) for n in range(waiters)),
    ).claims
    assert [claim.text for claim in found if claim.kind != "late_dump"] == count * [
        "4 background threads were queued behind one thread: `pool-0` waited in "
        "`com.example.shop.Cart.add`, while `sync` was asleep in `com.example.shop.Cart.save`."
    ]
