"""Pasted reports, judged from their frames alone."""

import pytest

from inputs.test_pasted_forms import CONTENTION, DUMP, LEAK, OLD_LEAK, VIOLATION

ROOT = ["android.os.Looper.loop", "android.app.ActivityThread.main"]
PARK = ["jdk.internal.misc.Unsafe.park", "java.util.concurrent.locks.LockSupport.park"]
SOCKET = ["java.net.SocketInputStream.socketRead0", "java.net.SocketInputStream.read"]
SAVE, FETCH = "com.example.shop.Cart.save", "com.example.shop.Cart.fetch"
IDLE = ["android.os.MessageQueue.nativePollOnce", *ROOT]


def thread(header, *functions):
    return f"{header}\n" + "".join(f"  at {each}(Cart.kt:9)\n" for each in functions) + "\n"


@pytest.fixture
def pasted(analyse, tmp_path):
    def run(text, source=None, **request):
        (tmp_path / "paste.txt").write_text(text, encoding="utf-8")
        result = analyse(tmp_path / "paste.txt", source, **request)
        assert not result.checks
        assert all(claim.trace_status == "verified" for claim in result.claims)
        return result

    return run


@pytest.mark.parametrize(
    ("inner", "says", "advises"),
    [
        (SOCKET, "waiting for the network", "request on a worker"),
        ([*PARK, "android.app.SharedPreferencesImpl$EditorImpl.commit"], "commit()", "apply()"),
        (
            [*PARK, "android.database.sqlite.SQLiteConnectionPool.waitForConnection"],
            "a database connection that another thread had taken",
            "off the main thread",
        ),
        (["java.lang.Thread.sleep", "android.os.Debug.waitForDebugger"], "a debugger", "Attach"),
        (["java.lang.String.charAt"], "was busy", "does not show whether the thread ran or waited"),
    ],
)
def test_the_words_and_the_advice_fit_the_wait(pasted, inner, says, advises):
    [claim] = pasted(thread("", *inner, SAVE, *ROOT)).claims
    assert claim.anchors[0].name == SAVE
    assert says in claim.text and advises in claim.suggestion


def test_a_holder_is_inferred_where_the_format_has_no_lock_lines(pasted):
    waiter = thread("main (blocked):tid=1 systid=4120", SAVE, *ROOT)
    holder = thread("sync (native):tid=9 systid=4177", *SOCKET, FETCH)
    [claim] = pasted(waiter + holder).claims
    [wait] = claim.anchors[0].locks
    assert (wait.owner_thread, wait.owner_basis) == ("sync", "inferred")
    assert f"`sync` was waiting for the network in `{FETCH}`" in claim.text

    rival = holder.replace("sync", "prefetch").replace("9 systid=4177", "10 systid=4178")
    [claim] = pasted(waiter + holder + rival).claims
    assert "does not show which thread held the lock" in claim.text


def test_a_holder_is_found_through_the_apps_wrapper_of_a_lock(pasted):
    locking = [
        *PARK,
        "java.util.concurrent.locks.ReentrantLock.lock",
        "com.example.shop.Gate.enter",
    ]
    [claim] = pasted(
        thread('"main" tid=1 Waiting', *locking, SAVE, *ROOT)
        + thread('"warm-up" tid=9 Sleeping', "java.lang.Thread.sleep", FETCH)
    ).claims
    assert claim.kind == "lock" and f"`warm-up` was asleep in `{FETCH}`" in claim.text


def test_a_holder_whose_stack_is_missing_is_said_to_be(pasted):
    wants = "- waiting to lock <0x0a> (a java.lang.Object) held by thread 27\n"
    [claim] = pasted(thread('"main" tid=1 Blocked', SAVE) + wants).claims
    assert "The stack of `thread 27` is missing" in claim.text


def test_a_dump_with_only_a_worker_says_what_that_did(pasted):
    result = pasted(thread('"sync" tid=9 Native', *SOCKET, FETCH))
    assert result.summary == "The dump has no main thread. It shows `sync` waiting for the network."


def test_an_idle_main_thread_comes_with_what_else_the_dump_shows(pasted):
    first, *_ = pasted(
        "----- pid 4120 at 2025-01-01 10:00:00 -----\nFree memory until OOME 120KB\n"
        + thread('"main" tid=1 Native', *IDLE)
        + thread('"sync" tid=9 Runnable', FETCH)
    ).claims
    assert first.kind == "late_dump"
    assert f"`sync` was running in `{FETCH}`. The Java heap was all but full" in first.text


def test_workers_that_queue_behind_the_main_thread_are_no_finding_of_their_own(pasted):
    main = thread('"main" tid=1 Native', *SOCKET, SAVE) + "- locked <0x0a> (a a.B)\n"
    wants = "- waiting to lock <0x0a> (a a.B) held by thread 1\n"
    pool = "".join(thread(f'"pool-{n}" tid={n} Blocked', FETCH) + wants for n in range(2, 8))
    [claim] = pasted(main + pool).claims
    assert claim.on_main_thread


def test_obfuscated_frames_of_play_services_are_not_the_apps(pasted):
    theirs = '"main" tid=1 Runnable\n  at bwc.a(:com.google.android.gms@11947270:2)'
    [claim] = pasted(thread(theirs, SAVE, *ROOT)).claims
    assert claim.anchors[0].name == SAVE


def test_a_freeze_inside_a_crash_handler_points_to_the_crash(pasted):
    [claim] = pasted(thread("", *PARK, SAVE, "java.lang.ThreadGroup.uncaughtException")).claims
    assert "look for the crash" in claim.text


@pytest.mark.parametrize(
    ("text", "kind", "cost"),
    [
        (VIOLATION, "violation", "42.0 ms"),
        (CONTENTION, "lock", "6,204 ms"),
        (LEAK, "leak", "4.0 MiB"),
    ],
    ids=["StrictMode", "contention", "LeakCanary"],
)
def test_what_was_measured_is_the_cost(pasted, text, kind, cost):
    [claim] = pasted(text).claims
    assert (claim.kind, claim.cost) == (kind, cost)


def test_of_a_leaks_suspects_the_last_of_the_apps_fields_in_a_row_is_named(pasted):
    [claim] = pasted(OLD_LEAK).claims
    assert "passes `com.example.shop.Themes.host`" in claim.text


def test_rooms_refusal_is_a_finding_and_another_crash_is_none(pasted):
    refusal = "java.lang.IllegalStateException: Cannot access database on the main thread"
    [claim] = pasted(thread(refusal, SAVE, *ROOT)).claims
    assert claim.text.startswith(f"Room caught a query on the main thread in `{SAVE}`")
    crash = pasted(thread("java.lang.IllegalStateException: no cart", SAVE, *ROOT))
    assert crash.summary == "The report is of a failure, and shows nothing about speed."


def test_a_paste_that_names_no_app_is_of_the_one_that_the_user_names(pasted):
    result = pasted(DUMP, process="com.example.shop")
    assert (result.trace.process.name, result.claims[0].kind) == ("com.example.shop", "sleep")


def test_one_of_several_dumps_is_chosen(pasted):
    text = DUMP + DUMP.replace("Cart.save", "Cart.fetch")
    assert {claim.anchors[0].name for claim in pasted(text).claims} == {SAVE, FETCH}
    assert [claim.anchors[0].name for claim in pasted(text, part="2").claims] == [FETCH]


def test_a_paste_is_read_from_standard_input(cli):
    done = cli("run", "-", "--format", "json", input=DUMP)
    assert done.json["claims"][0]["anchors"][0]["name"] == SAVE


CART = """package com.example.Shop;
class Cart {
    void save() throws Exception {
        try (Closeable held = gate.acquire()) {
            check(); log(); count(); write();
        }
    }
    void fetch() throws Exception {
        try (Closeable held = gate.acquire()) {
            Thread.sleep(9000);
        }
    }
    void click() throws Exception { save(); }
}"""
GATE = """package com.example.Shop;
class Gate {
    Closeable acquire() { inner.lock(); return token; }
}"""
LOCKING = f"""\
"main" tid=1 Waiting
  at {PARK[0]}(Native method)
  at java.util.concurrent.locks.ReentrantLock.lock(ReentrantLock.java:322)
  at com.example.Shop.Gate.acquire(Gate.java:3)
  at com.example.Shop.Cart.save(Cart.java:4)
  at com.example.Shop.Cart.click(Cart.java:13)
"""
HOLDING = """\
"sync" tid=9 Sleeping
  at java.lang.Thread.sleep(Native method)
  at com.example.Shop.Cart.fetch(Cart.java:10)
"""
RUNNING = '"main" tid=1 Runnable\n  at com.example.Shop.Cart.save(Cart.java:5)\n'


@pytest.mark.parametrize(
    ("text", "status", "site", "cause"),
    [
        (HOLDING.replace("sync", "main"), "corroborated", 10, 10),
        (RUNNING, "compatible", 5, 5),
        (LOCKING + HOLDING, "compatible", 4, 10),
        (LOCKING, "compatible", 4, 4),
    ],
    ids=["a sleep", "one instant", "an inferred holder", "no holder"],
)
def test_the_line_and_what_one_dump_proves_of_it(pasted, tree, text, status, site, cause):
    """The package has a capital, as many apps' have."""
    result = pasted(text, tree({"Cart.java": CART, "Gate.java": GATE}))
    binding = result.binding_of(result.claims[0])
    places = result.references([*binding.site_reference_ids, *binding.cause_reference_ids[:1]])
    assert binding.mechanism_status == status
    assert {str(each) for each in places} == {f"Cart.java:{site}", f"Cart.java:{cause}"}


def test_a_function_that_no_longer_makes_the_call_is_only_a_suspect(pasted, tree):
    code = """package com.example.Shop;
class Cart {
    void fetch() {
        button.setOnClickListener(new View.OnClickListener() {
            @Override
            public void onClick(View view) {}
        });
    }
}"""
    dump = HOLDING.replace("sync", "main").replace(":10", ":5")
    result = pasted(dump, tree({"Cart.java": code}))
    binding = result.binding_of(result.claims[0])
    assert [str(each) for each in result.references(binding.cause_reference_ids)] == ["Cart.java:3"]
    assert (binding.mechanism_status, binding.cause_basis) == ("compatible", "guess")


def test_a_class_that_lacks_the_function_is_called_another_revision(pasted, tree):
    result = pasted(RUNNING.replace("save", "store"), tree({"Cart.java": CART}))
    assert "Cart.java has a frame's class but not" in result.binding_of(result.claims[0]).reason
