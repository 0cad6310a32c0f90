import json
import shlex
import sys
import time

import pytest
from google.protobuf import text_format
from perfetto.protos.perfetto.trace.perfetto_trace_pb2 import TraceConfig

from scenes.profiles import CpuProfile
from tracepin.app.record.plan import Plan
from tracepin.app.record.recorder import Recorder
from tracepin.app.record.shortfalls import shortfalls
from tracepin.domain.errors import BadInput, Failed

APP = "com.example.shop"
SCENES = ["startup", "frames", "anr", "threads", "io", "memory", "cpu", "power"]

# Logs each call, and gives the first reply whose key is in it.
SCRIPTED_ADB = """
import json, pathlib, sys
folder, words = pathlib.Path(sys.argv[0]).parent, sys.argv[1:]
with open(folder / "calls", "a") as log:
    print(json.dumps([words, sys.stdin.read()]), file=log)
replies = json.loads((folder / "replies").read_text())
status, text = next((reply for key, reply in replies.items() if key in " ".join(words)), (0, ""))
if "pull" in words:
    trace = b"half" if status else (folder / "trace").read_bytes()
    pathlib.Path(words[-1]).write_bytes(trace)
print(text, file=sys.stderr if status else sys.stdout)
sys.exit(status)
"""


class Adb:
    def __init__(self, folder):
        self.folder = folder
        self.replies = {}
        self.reply("getprop", "34\r")
        self.reply("pm path", "package:/data/app/base.apk")
        self.reply("resolve-activity", f"priority=0 isDefault=false\n{APP}/.Main$Launcher")
        self.reply("perfetto --background", "a warning\n4242")
        self.reply("/proc/4242", "ended")
        self.reply("am broadcast", 'Broadcast completed: result=1, data="{"exitCode":1}"')
        (folder / "trace").write_text("the trace")

    def reply(self, key, text, status=0):
        self.replies[key] = (status, text)
        (self.folder / "replies").write_text(json.dumps(self.replies))

    @property
    def calls(self):
        return [json.loads(line) for line in (self.folder / "calls").read_text().splitlines()]

    @property
    def commands(self):
        """As the device's shell would split them."""
        return [shlex.split(words[-1]) if "shell" in words else words for words, _ in self.calls]


@pytest.fixture
def adb(tmp_path, monkeypatch):
    folder = tmp_path / "platform-tools"
    folder.mkdir()
    (folder / "adb.py").write_text(SCRIPTED_ADB)
    # Not named in the first line, which cannot hold a path with a space.
    (folder / "adb").write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -S "$0.py" "$@"\n')
    (folder / "adb").chmod(0o755)
    monkeypatch.setenv("PATH", str(folder))
    monkeypatch.delenv("ANDROID_HOME", raising=False)
    return Adb(folder)


@pytest.fixture
def sleeps(monkeypatch, adb):
    """Each wait of a second or more, which is skipped, with the number of calls before it."""
    found, sleep = [], time.sleep
    monkeypatch.setattr(
        time, "sleep", lambda s: found.append((round(s), len(adb.calls))) if s >= 1 else sleep(s)
    )
    return found


@pytest.fixture
def record(tmp_path, sleeps):
    def run(scene="frames", say=lambda message: None):
        Recorder(Plan(scene, APP), None, say).record(tmp_path / "out.pftrace")
        return (tmp_path / "out.pftrace").read_text()

    return run


def data_sources(scene, api, **plan):
    config = text_format.Parse(Plan(scene, APP, **plan).config(api), TraceConfig())
    return [each.config for each in config.data_sources]


def sources(scene, api, **plan):
    return {each.name: each for each in data_sources(scene, api, **plan)}


def samplers(scene, api):
    return [
        each.perf_event_config for each in data_sources(scene, api) if each.name == "linux.perf"
    ]


@pytest.mark.parametrize("scene", SCENES)
def test_every_config_parses_and_records_the_app_and_the_scheduler(scene):
    for api in range(31 if scene == "cpu" else 29, 38):
        ftrace = sources(scene, api)["linux.ftrace"].ftrace_config
        assert APP in ftrace.atrace_apps
        assert {"sched/sched_switch", "sched/sched_waking"} <= set(ftrace.ftrace_events)


@pytest.mark.parametrize(
    ("scene", "source", "since"),
    [
        ("frames", "android.surfaceflinger.frametimeline", 31),
        ("memory", "android.java_hprof", 30),
        ("startup", "track_event", 30),
        ("power", "android.network_packets", 34),
    ],
)
def test_a_source_is_asked_for_only_where_it_exists_and_is_needed(scene, source, since):
    assert source in sources(scene, since)
    assert source not in sources(scene, since - 1)
    assert source not in sources("io", since)


@pytest.mark.parametrize("scene", SCENES)
def test_stacks_are_sampled_wherever_time_is_the_question(scene):
    bases = [each.timebase for each in samplers(scene, 31)]
    assert any(each.frequency for each in bases) == (scene not in ("memory", "power"))
    assert any(each.tracepoint.name for each in bases) == (scene in ("anr", "io", "threads"))
    assert scene == "cpu" or not samplers(scene, 30)


def test_a_blocked_stack_is_taken_only_of_threads_that_may_be_the_app_s():
    _, blocked = samplers("io", 34)
    assert blocked.timebase.tracepoint.filter.startswith(
        '(prev_state & 3) && (prev_comm == "om.example.shop" ||'
    )
    assert blocked.callstack_sampling.scope.target_cmdline == [APP]


def test_a_starting_app_is_sampled_before_it_has_its_name():
    [starting], [running] = samplers("startup", 34), samplers("frames", 34)
    names = set(starting.callstack_sampling.scope.target_cmdline)
    assert {APP, "zygote64", "<pre-initialized>"} <= names
    assert running.callstack_sampling.scope.target_cmdline == [APP]


@pytest.mark.parametrize(("api", "heaps"), [(30, []), (31, ["libc.malloc", "com.android.art"])])
def test_memory_profiles_the_heaps_that_the_device_has_to_the_end(api, heaps):
    profile = sources("memory", api)["android.heapprofd"].heapprofd_config
    assert profile.heaps == heaps
    assert profile.block_client


@pytest.mark.parametrize("scene", SCENES)
def test_runs_to_compare_have_no_profiler(scene):
    asked = set(sources(scene, 36, to_compare=True))
    assert "linux.ftrace" in asked
    assert not asked & {"linux.perf", "android.heapprofd", "track_event"}


@pytest.mark.parametrize(
    ("scene", "api", "tool"), [("cpu", 30, "simpleperf"), ("io", 28, "atrace")]
)
def test_a_device_that_is_too_old_gets_a_command_that_works_there(scene, api, tool):
    with pytest.raises(BadInput, match=f"adb shell {tool} .*{APP}"):
        Plan(scene, APP).config(api)


@pytest.mark.parametrize("name", ["a.b; reboot", 'a.b" }', "$(id)", "-a.b", "a.b\n", ""])
def test_only_a_package_name_is_taken(name):
    with pytest.raises(BadInput, match="not a package name"):
        Plan("startup", name)


def test_an_unknown_scene_lists_the_scenes():
    with pytest.raises(BadInput, match=", ".join(SCENES)):
        Plan("jank", APP)


def test_printing_a_config_needs_no_device(cli, adb):
    done = cli("record", "--scene=startup", f"--package={APP}", "--duration=7", "--print-config")
    assert text_format.Parse(done.out, TraceConfig()).duration_ms == 7000
    assert not (adb.folder / "calls").exists()


def test_a_start_is_cold_and_inside_the_recording(cli, adb, tmp_path):
    options = ["--scene=startup", f"--package={APP}", "--serial=pixel", "--duration=1"]
    done = cli("record", *options, cwd=tmp_path)
    assert (tmp_path / done.out.strip()).read_text() == "the trace"
    assert "The trace cannot be analysed" in done.err
    assert all(words[:2] == ["-s", "pixel"] for words, _ in adb.calls)
    wake, _, stop, compose, stop_again, start, launch, _wait, pull, remove = adb.commands[3:]
    assert wake == ["input", "keyevent", "KEYCODE_WAKEUP"]
    assert stop == stop_again == ["am", "force-stop", APP]
    assert "androidx.tracing.perfetto.action.ENABLE_TRACING_COLD_START" in compose
    assert start[:2] == ["perfetto", "--background-wait"]
    assert adb.calls[8][1] == Plan("startup", APP, 1).config(34)
    assert launch[:2] == ["am", "start"]
    assert adb.calls[9][0][-1].endswith(f"-n '{APP}/.Main$Launcher'")
    assert start[-1] == pull[-2] == remove[-1]


def test_another_scene_leaves_the_app_running_and_the_device_alone(adb, record, sleeps):
    record("frames")
    [compose] = [command for command in adb.commands if command[0] == "am"]
    assert "androidx.tracing.perfetto.action.ENABLE_TRACING" in compose
    [(seconds, calls_before)] = sleeps
    assert seconds == 10
    assert adb.commands[calls_before - 1][0] == "perfetto"


@pytest.mark.parametrize(
    ("reply", "advice"),
    [
        ("result=0", "add androidx.compose.runtime:runtime-tracing"),
        ('result=11, data="{"requiredVersion":"1.0.1"}"', "tracing-perfetto-binary:1.0.1 to"),
        ('result=99, data="{"message":"no context"}"', "no context"),
        ('result=2, data="{"exitCode":2}"', None),
    ],
)
def test_an_app_that_cannot_name_its_composables_is_told_what_it_lacks(adb, record, reply, advice):
    adb.reply("am broadcast", f"Broadcasting: Intent\nBroadcast completed: {reply}")
    said = []
    assert record(say=said.append) == "the trace"
    assert [advice in each for each in said[:-1]] == [True] * bool(advice)


def test_android_10_has_its_tracing_service_turned_on(adb, record):
    adb.reply("getprop", "29")
    record()
    assert adb.commands[4] == ["setprop", "persist.traced.enable", "1"]
    assert adb.commands[5][:2] == ["perfetto", "--background"]


def test_repeats_fill_a_folder_and_ctrl_c_keeps_the_whole_ones(adb, sleeps, tmp_path):
    def interrupt_the_third(message):
        if message.startswith("Run 3 of 10"):
            raise KeyboardInterrupt

    recorder = Recorder(Plan("startup", APP, to_compare=True), None, interrupt_the_third)
    files = recorder.repeat(tmp_path / "before", 10)
    assert [file.name for file in files] == ["startup-01.pftrace", "startup-02.pftrace"]
    assert sorted((tmp_path / "before").iterdir()) == files
    steps = [" ".join(command[:2]) for command in adb.commands]
    assert steps.count("am force-stop") == steps.count("rm -f") == 3
    assert "am broadcast" not in steps


def test_what_a_recording_lacks_is_said_with_the_reason(app, scene, tmp_path):
    main = scene.app().main
    with main.section("load"):
        main.run(50)
    unsampled = scene.write(tmp_path / "unsampled.pftrace")
    CpuProfile(scene).run(main, 50, "com.example.shop.Feed.load")
    sampled = scene.write(tmp_path / "sampled.pftrace")

    lack, reason = shortfalls(app.settings, unsampled, Plan("cpu", APP), 34)
    assert "lacks CPU samples" in lack
    assert f"{APP} is not profileable" in reason
    assert shortfalls(app.settings, sampled, Plan("cpu", APP), 34) == []
    [blocked] = shortfalls(app.settings, sampled, Plan("io", APP), 34)
    assert "blocked" in blocked


def test_ctrl_c_ends_the_recording_and_keeps_it(adb, record):
    def interrupt(message):
        raise KeyboardInterrupt

    assert record(say=interrupt) == "the trace"
    assert ["kill", "-TERM", "4242"] in adb.commands


@pytest.mark.parametrize(
    ("key", "text", "status", "message"),
    [
        ("getprop", "adb: more than one device/emulator", 1, "more than one.*--serial"),
        ("pm path", "", 1, "is not installed"),
        ("resolve-activity", "No activity found", 0, "no single launcher"),
    ],
)
def test_nothing_is_recorded_when_the_device_is_not_ready(adb, record, key, text, status, message):
    adb.reply(key, text, status)
    with pytest.raises(BadInput, match=message):
        record("startup")
    assert "perfetto" not in [command[0] for command in adb.commands]


@pytest.mark.parametrize("key", ["pull", "/proc/4242"])
def test_a_lost_connection_leaves_the_trace_on_the_device(adb, record, tmp_path, key):
    adb.reply(key, "adb: device offline", 1)
    with pytest.raises(Failed, match=r"offline.*adb pull /data/misc/perfetto-traces/"):
        record()
    assert "rm" not in [command[0] for command in adb.commands]
    assert list(tmp_path.iterdir()) == [adb.folder]


def test_a_refused_config_shows_the_device_s_words(adb, record):
    adb.reply("perfetto --background", "No field named x", 1)
    with pytest.raises(Failed, match="No field named x"):
        record()


def test_an_earlier_recording_is_not_overwritten(adb, record):
    record()
    with pytest.raises(BadInput, match="exists already"):
        record()


def test_adb_is_found_in_the_sdk_or_said_to_be_missing(adb, record, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(BadInput, match="platform-tools"):
        record()
    monkeypatch.setenv("ANDROID_HOME", str(tmp_path))
    assert record() == "the trace"
