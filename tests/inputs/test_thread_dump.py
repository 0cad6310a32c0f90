import pytest

ANR = """\
Subject: Input dispatching timed out (Waited 5001ms for MotionEvent)

----- Waiting Channels: pid 4120 at 2025-01-01 10:00:00 -----
Cmd line: com.example.shop
sysTid=4120     futex_wait_queue_me
----- end 4120 -----

----- pid 4120 at 2025-01-01 10:00:00 -----
Cmd line: com.example.shop

DALVIK THREADS (3):
"main" prio=5 tid=1 Blocked
  | sysTid=4120 nice=-10 cgrp=top-app
  | state=S schedstat=( 1 2 3 ) utm=1 stm=1 core=0 HZ=100
  at com.example.shop.Cart.total(Cart.kt:31)
  - waiting to lock <0x0aaa> (a com.example.shop.Prices) held by thread 14
  at com.example.shop.Cart.total(Cart.kt:12)
  - locked <0x0bbb> (a com.example.shop.Cart)
  at java.lang.reflect.Method.invoke(Native method)

"sync "eu"" daemon prio=5 tid=14 Native
  | sysTid=4177 nice=0 cgrp=top-app
  native: #00 pc 000d53c8  /apex/lib64/libc.so (offset 1000) (os::read(int)+8) (BuildId: 6fe68a65)
  native: #01 pc 00001000  /data/app/libshop.so (???)
  at a.b.run(:0)
  - locked <0x0aaa> (a com.example.shop.Prices)

"idle" prio=5 tid=15 Waiting
  | sysTid=4178 nice=0 cgrp=top-app
  at java.lang.Object.wait(Native method)
  - waiting on <0x0aaa> (a com.example.shop.Prices)
  at com.example.shop.Prices.await(Prices.kt:9)
  - locked <0x0aaa> (a com.example.shop.Prices)

----- end 4120 -----

----- pid 600 at 2025-01-01 10:00:01 -----
Cmd line: /system/bin/surfaceflinger

"surfaceflinger" sysTid=600
    #00 pc 00000000000d5 /system/lib64/libc.so (__epoll_pwait+8)
----- end 600 -----
"""

PLAY_CONSOLE = """\
"main" tid=1 Blocked
"main" prio=5 tid=1 Blocked
  at com.example.shop.Cart.total (Cart.kt:31)
- waiting to lock <0x0aaa> (a com.example.shop.Prices)
Thread
"sync" tid=14 Native
  #00  pc 0x00000000000961d4  /apex/lib/libc.so (read+20)
  at com.example.shop.Prices.fetch (com.example:shop@@1.0:2)
- locked <0x0aaa> (a com.example.shop.Prices)
"""

CRASHLYTICS = """\
# Crashlytics - Stack trace
# Application: com.example.shop

main (blocked):tid=1 systid=4120 | waiting to lock <0x0aaa> (com.example.shop.Prices) \
held by thread 14
       at com.example.shop.Cart.total(Cart.kt:31)

sync (timed waiting):tid=14 systid=4177
#00 pc 0x9fd58 libc.so (read + 8) (BuildId: 77338d8a)
       at com.example.shop.Prices.fetch(com.example:shop@@1.0:2)
"""


def args(trace, thread, slice_name="dumped thread"):
    return dict(
        trace.rows(f"""
            SELECT substr(key, 7), coalesce(string_value, int_value, real_value) FROM slice
            JOIN thread_track ON thread_track.id = track_id JOIN thread USING (utid)
            JOIN args USING (arg_set_id)
            WHERE thread.name = '{thread}' AND slice.name = '{slice_name}' AND key GLOB 'debug.*'
              AND category = 'thread_dump'""")
    )


def test_an_anr_becomes_processes_threads_stacks_and_locks(loaded):
    trace = loaded(ANR)
    assert (trace.format, trace.losses) == ("thread-dump", [])
    assert trace.rows("SELECT pid, name FROM process WHERE pid ORDER BY pid") == [
        (600, "/system/bin/surfaceflinger"),
        (4120, "com.example.shop"),
    ]
    stacks = {(name, tid): frames for name, tid, frames in trace.stacks()}
    assert stacks["main", 4120] == [
        ("com.example.shop.Cart.total", "Cart.kt", 31),
        ("com.example.shop.Cart.total", "Cart.kt", 12),
        ("java.lang.reflect.Method.invoke", "Native method", None),
    ]
    assert stacks['sync "eu"', 4177] == [
        ("os::read(int)", None, None),
        ("", None, None),
        ("a.b.run", "Unknown Source", 0),
    ]
    assert args(trace, "main") == {
        "dump": 1,
        "is_main": 1,
        "state": "Blocked",
        "kernel_state": "S",
        "art_tid": 1,
        "frame_count": 3,
        "wait_kind": "lock",
        "wait_address": "0x0aaa",
        "wait_class": "com.example.shop.Prices",
        "wait_frame": 0,
        "holder_tid": 4177,
        "holder_art_tid": 14,
        "locks[0].address": "0x0bbb",
        "locks[0].class": "com.example.shop.Cart",
        "locks[0].frame": 1,
    }
    assert args(trace, "main", "dumped process") == {
        "dump": 1,
        "kind": "dump",
        "is_subject": 1,
        "waited_ms": 5001,
        "subject": "Input dispatching timed out (Waited 5001ms for MotionEvent)",
    }
    assert args(trace, "surfaceflinger", "dumped process")["is_subject"] == 0
    # `wait` gave the monitor up, though the dump still says "locked".
    assert "locks[0].address" not in args(trace, "idle")
    assert trace.rows("SELECT name FROM stats WHERE severity != 'info' AND value") == []


@pytest.mark.parametrize("text", [PLAY_CONSOLE, CRASHLYTICS], ids=["Play Console", "Crashlytics"])
def test_a_console_s_export_keeps_the_chain_of_locks(loaded, text):
    trace = loaded(text)
    (_, main_tid, main), (_, sync_tid, sync) = trace.stacks()
    assert main == [("com.example.shop.Cart.total", "Cart.kt", 31)]
    assert sync == [
        ("read", None, None),
        ("com.example.shop.Prices.fetch", "com.example:shop@@1.0", 2),
    ]
    assert trace.one("SELECT pid FROM process WHERE pid") == main_tid
    assert args(trace, "main")["state"] == "Blocked"
    assert args(trace, "main")["holder_tid"] == sync_tid


def test_a_dump_is_the_same_however_it_was_saved(unwrapped):
    assert unwrapped("\ufeff" + ANR.replace("\n", " \r\n").rstrip()) == unwrapped(ANR)
    assert unwrapped(ANR.replace("at com", "at\xa0com")) == unwrapped(ANR)
    assert unwrapped(ANR.replace("\n", "\r")) == unwrapped(ANR)
    assert unwrapped(ANR.replace("at com", "\x1b[1;31mat\x1b[0m\x1b[K com")) == unwrapped(ANR)


def test_a_bugreport_gives_its_last_anr(unwrapped):
    data, losses = unwrapped(
        "====\n== dumpstate: 2025-01-01\n====\n"
        + "a property\n" * 10_000
        + f"------ VM TRACES JUST NOW (/data/anr/dumptrace) ------\n{PLAY_CONSOLE}"
        + f"------ VM TRACES AT LAST ANR (/data/anr/anr_1) ------\n{ANR}"
        + f"------ SYSTEM LOG (logcat) ------\n{CRASHLYTICS}"
    )
    assert data == unwrapped(ANR)[0]
    assert losses == [
        "The file holds 2 thread dumps. Only its ANR was read. Choose one with --part: "
        "1: every process of the device; 2: com.example.shop at 2025-01-01 10:00:00."
    ]


def test_a_bugreport_without_an_anr_blames_no_process(loaded):
    trace = loaded(f"== dumpstate: \n------ VM TRACES JUST NOW ------\n{PLAY_CONSOLE}")
    assert args(trace, "main", "dumped process")["is_subject"] == 0


def test_a_bugreport_without_stacks_is_refused(refused):
    assert refused("====\n== dumpstate: 2025-01-01\n").code == "TRACE_EMPTY"


def test_reports_that_were_pasted_together_are_not_mixed(loaded):
    trace = loaded(PLAY_CONSOLE + PLAY_CONSOLE.replace("Cart", "Basket"))
    holders = "SELECT DISTINCT int_value FROM args WHERE key = 'debug.holder_tid'"
    assert len(trace.rows(holders)) == 2
    [loss] = trace.losses
    assert "1: com.example.shop.Cart.total; 2: com.example.shop.Basket.total" in loss


def test_a_cut_dump_says_how_many_threads_it_lacks(unwrapped):
    [loss] = unwrapped(ANR[: ANR.index('"idle"')])[1]
    assert "2 of the 3 threads of com.example.shop" in loss


def test_a_bystander_is_not_made_the_subject_when_the_app_s_dump_failed(loaded):
    trace = loaded(ANR[: ANR.index("DALVIK")] + ANR[ANR.index("----- pid 600") :])
    assert args(trace, "surfaceflinger", "dumped process")["is_subject"] == 0
    assert trace.losses == ["The dump has no stacks for com.example.shop, its first process."]


def test_a_dump_without_end_is_read_only_so_far(unwrapped, monkeypatch):
    monkeypatch.setattr("tracepin.inputs.reports.reader._MAX_FRAMES", 1)
    [loss] = unwrapped(PLAY_CONSOLE)[1]
    assert "first 1 stack frames" in loss


def test_a_real_dump_keeps_every_java_frame_as_it_was_written(corpus, loaded):
    path = corpus / "anr-measure-r8.txt"
    trace = loaded(path)
    read = [
        f"  at {function}({file}{'' if line is None else f':{line}'})"
        for _, _, frames in trace.stacks()
        for function, file, line in frames
        if file
    ]
    assert read == [line for line in path.read_text().splitlines() if line.startswith("  at ")]
    locker = trace.one("SELECT tid FROM thread WHERE name = 'APP: Locker'")
    assert args(trace, "main")["holder_tid"] == locker
