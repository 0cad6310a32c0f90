"""One invented stack, as each tool prints it and as people pass it on."""

import json

import pytest

from tracepin.inputs.reports.frames import first_frame
from tracepin.inputs.reports.reader import read_report
from tracepin.inputs.reports.selection import select
from tracepin.inputs.stream import Reading

STACK = [
    ("java.lang.Thread.sleep", "Thread.java", 450),
    ("com.example.shop.Cart.save", "Cart.kt", 31),
    ("android.os.Looper.loop", "Looper.java", 294),
    ("android.app.ActivityThread.main", "ActivityThread.java", 8177),
]
HEADER = '"main" prio=5 tid=1 Sleeping\n'
SENTRY_FRAMES = [
    {"module": name.rpartition(".")[0], "function": name.rpartition(".")[2]}
    | {"filename": file, "lineno": line}
    for name, file, line in reversed(STACK)
]


def printed(form="  at {0}({1}:{2})", stack=STACK):
    return "".join(form.format(*frame, *frame[0].rsplit(".", 1)) + "\n" for frame in stack)


def behind(prefix, text):
    return "".join(prefix + line for line in text.splitlines(keepends=True))


DUMP = HEADER + printed()
FORMS = {
    "no header": printed(),
    "no at": printed("{0}({1}:{2})"),
    "Play Console": printed("  at {0} ({1}:{2})"),
    "a hint between frames": DUMP.replace("450)\n", "450)\nThe thread sleeps here. Learn more\n"),
    "Crashlytics": "main (timed waiting):tid=1 systid=4120\n" + printed(),
    "Sentry's page": printed("{3} in {4} at line {2}"),
    "Matrix": printed("|*    at {3}:{4}({2})"),
    "Dalvik": 'DALVIK THREADS:\n"main" prio=5 tid=1 TIMED_WAIT\n' + printed("at {0}({1}:~{2})"),
    "the debugger": '"main@9012" prio=5 tid=0x2 nid=NA sleeping\n' + printed(),
    "ANR-WatchDog": "com.github.anrwatchdog.ANRError: Application Not Responding\n"
    "Caused by: com.github.anrwatchdog.ANRError$$$_Thread: main (state = TIMED_WAITING)\n"
    + printed(),
    "logcat": behind("03-01 10:00:00.123  4120  4150 E Watchdog: ", DUMP),
    "logcat, brief": behind("E/Watchdog( 4120): ", DUMP),
    "Android Studio": behind("2025-03-01 10:00:00.123  4120-4150  Dog  com.example  E  ", DUMP),
    "a logger of one's own": behind("01.03 10:00 | watchdog | ", DUMP),
    "Markdown": f"It froze on my phone:\n\n> ```\n{behind('> ', DUMP)}> ```\n\nAny idea?\n",
    "HTML": DUMP.replace('"', "&quot;").replace("\n", "<br>"),
    "one line": DUMP.replace("\n ", ""),
    "a string": DUMP.replace("\n", "\\n"),
    "double spacing": DUMP.replace("\n", "\n \n"),
    "a stray NUL": DUMP.replace("\n", "\0\n", 1),
    "UTF-16": DUMP.encode("utf-16"),
    "GBK": f"应用启动以后界面卡住了，没有任何响应，下面是主线程的堆栈：\n{DUMP}".encode("gbk"),
    "JSON": json.dumps(
        {"threads": {"values": [{"name": "main", "stacktrace": {"frames": SENTRY_FRAMES}}]}}
    ),
}
VIOLATION = (
    "StrictMode policy violation; ~duration=42 ms: android.os.strictmode.DiskReadViolation\n"
    + printed()
)
CONTENTION = (
    "03-01 10:00:00.123  4120  4120 W om.example.shop: Long monitor contention with owner sync "
    "(4177) at void com.example.shop.Cart.fetch()(Cart.kt:50) waiters=0 in void "
    "com.example.shop.Cart.save(int) for 6.204s\n"
)
LEAK = """\
┬───
│ GC Root: System class
│
├─ com.example.shop.App class
│    Leaking: NO (a class is never leaking)
│    ↓ static App.themes
├─ com.example.shop.Themes instance
│    Leaking: NO (it is a singleton)
│    ↓ Themes.host
│             ~~~~
╰→ com.example.shop.CartActivity instance
     Leaking: YES (Activity#mDestroyed is true)
     Retaining 4.2 MB in 900 objects
"""
OLD_LEAK = """\
* com.example.shop.CartActivity has leaked:
* GC ROOT static com.example.shop.App.themes
* references com.example.shop.Themes.host
* leaks com.example.shop.CartActivity instance
"""
SAMPLES = [*FORMS.values(), *[VIOLATION, CONTENTION, LEAK, OLD_LEAK] * 3]


def report_of(content):
    data = content.encode() if isinstance(content, str) else content
    return read_report(iter([data]), Reading("paste", 1))


def dumps_of(content):
    return select(report_of(content), Reading("paste", 1))


def functions(thread):
    return [frame.function for frame in thread.frames]


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_main_threads_stack(opened, form):
    assert opened(FORMS[form]).is_report
    [dump] = dumps_of(FORMS[form])
    [thread] = dump.threads()
    assert thread.is_main
    assert [(f.function, f.line) for f in thread.frames] == [(n, line) for n, _, line in STACK]


@pytest.mark.parametrize(
    ("text", "function", "line"),
    [
        ("at com.example.Cart.save (Cart.kt:8)", "com.example.Cart.save", 8),
        ("E/Tag( 1): \tat com.example.Cart.<init>(Cart.kt:8)", "com.example.Cart.<init>", 8),
        ("at rbp.run(:com.google.android.gms@1@1.0 (020408-2):7)", "rbp.run", 7),
        ("#0      Cart.save (package:shop/cart.dart:8:3)", "Cart.save", 8),
        ("native: pc 001f4  /system/lib64/libc.so (pread+8)", "pread", None),
        ("save:8, Cart (com.example)", "com.example.Cart.save", 8),
        ("#01 pc 0x1f4  /data/app/libshop.so (Cart::save()+44)", "Cart::save()", None),
    ],
)
def test_a_frame_alone(text, function, line):
    frame = first_frame(text)
    assert (frame.function, frame.line) == (function, line)


@pytest.mark.parametrize("text", ["Cart.save", "cart.save(items)", "It froze at 10.30 (UTC)"])
def test_a_label_quoted_source_and_prose_are_no_frames(text):
    assert first_frame(text) is None


@pytest.mark.parametrize("header", [HEADER, ""])
@pytest.mark.parametrize(
    "callback",
    [
        ("android.view.InputEventReceiver.dispatchInputEvent", "os.MessageQueue.nativePollOnce"),
        ("android.os.Binder.execTransact", "os.BinderProxy.transactNative"),
    ],
)
def test_a_call_back_from_native_code_does_not_part_the_stack(header, callback):
    inside = f"  at {callback[0]}(A.java:1)\n  at android.{callback[1]}(Native method)\n"
    [dump] = dumps_of(header + printed(stack=STACK[:2]) + inside + printed(stack=STACK[2:]))
    [thread] = dump.threads()
    assert (len(thread.frames), thread.is_main) == (6, True)


def test_stacks_with_nothing_between_them_are_parted_at_their_roots():
    worker = [("com.example.shop.Sync.pull", "Sync.kt", 9), *STACK[1:2]]
    worker += [("java.lang.Thread.run", "Thread.java", 1012)]
    [dump] = dumps_of(printed(stack=worker) + printed())
    assert [(len(t.frames), t.is_main) for t in dump.threads()] == [(3, False), (4, True)]


def test_a_log_keeps_the_lines_of_each_writer_apart_and_counts_repeats():
    ours = behind("03-01 10:00:00.123  4120  4120 D StrictMode: ", VIOLATION)
    noise = "03-01 10:00:00.124   900   901 I Wifi: scanning:\n"
    [dump] = dumps_of(ours.replace("\n", "\n" + noise) + ours.replace("=42", "=7"))
    assert (dump.kind, dump.durations_ms) == ("violation", [42, 7])
    assert functions(dump.threads()[0]) == [name for name, _, _ in STACK]


def test_the_innermost_cause_is_completed_from_the_outer_stack():
    cause = "Caused by: android.os.NetworkOnMainThreadException\n" + printed(stack=STACK[:2])
    outer = "java.lang.RuntimeException: Unable to start\n" + printed(stack=STACK[2:])
    [dump] = dumps_of(f"{outer}{cause}  ... 2 more\n")
    assert dump.kind == "violation"
    assert functions(dump.threads()[0]) == [name for name, _, _ in STACK]


def test_contention_gives_both_sides():
    [dump] = dumps_of(CONTENTION)
    waiter, owner = dump.threads()
    assert (dump.durations_ms, waiter.is_main, owner.name) == ([6204], True, "sync")
    assert (functions(waiter), owner.frames[0].line) == (["com.example.shop.Cart.save"], 50)


@pytest.mark.parametrize(
    "text",
    [LEAK, behind("D/LeakCanary: ", LEAK), behind("10:00 leaks | ", LEAK), OLD_LEAK],
    ids=["plain", "logcat", "a logger of one's own", "LeakCanary 1"],
)
def test_a_leak_trace_gives_its_path(text):
    [leak] = report_of(text).leaks
    assert leak.class_name == "com.example.shop.CartActivity"
    assert leak.path == ["com.example.shop.App.themes", "com.example.shop.Themes.host"]
    assert leak.suspects[-1] == "com.example.shop.Themes.host"


def test_the_apps_version_is_told_from_androids():
    text = f"Android version: 14.0\nApp version: 2.3.1\n{DUMP}"
    assert report_of(text).facts["version"] == "2.3.1"


def test_frames_that_cannot_be_read_are_counted_and_shown(unwrapped, refused):
    odd = "  at Shop.Cart.Save[T] (T item) [0x0001f] in cart.cs:8\n" * 2
    [loss] = unwrapped(DUMP + odd)[1]
    assert loss.startswith("2 lines look like stack frames but could not be read, such as `at Shop")
    assert "2 lines look like stack frames" in refused(odd).message


SYSTEM_WAIT = CONTENTION.replace("com.example.shop", "com.android.server").replace("4120", "600")
SKIPPED = "03-01 10:00:00.123  4120  4120 I Choreographer: Skipped 89 frames!\n"


@pytest.mark.parametrize(
    ("text", "what", "next_step"),
    [
        ("E/ActivityManager( 600): ANR in com.example.shop\n", "ANR in com.ex", "adb bugreport"),
        ("** Graphics info for pid 4120 [com.example.shop] **\n", "gfxinfo", "--scene frames"),
        (SKIPPED + SYSTEM_WAIT, "slow frames", "--scene frames"),
        ("----- dumping pid: 4120 at 1000\n", "failed to take any stacks", "--scene anr"),
        (b"SQLite format 3\0" + bytes(100), ".asdb", "export a system trace"),
    ],
)
def test_a_file_with_no_stack_is_named_with_what_to_get(refused, text, what, next_step):
    message = refused(text).message
    assert what in message and next_step in message
