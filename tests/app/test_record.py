import json
import shlex
import sys
import time

import pytest
from google.protobuf import text_format
from perfetto.protos.perfetto.trace.perfetto_trace_pb2 import TraceConfig

from tracepin.app.record import Recorder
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
    pathlib.Path(words[-1]).write_text("half" if status else "the trace")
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
def record(tmp_path):
    def run(scene="frames", say=lambda message: None):
        Recorder(scene, APP).record(tmp_path / "out.pftrace", None, say)
        return (tmp_path / "out.pftrace").read_text()

    return run


def sources(scene, api):
    config = text_format.Parse(Recorder(scene, APP).config(api), TraceConfig())
    return {each.config.name: each.config for each in config.data_sources}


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
        ("anr", "linux.perf", 31),
        ("power", "android.network_packets", 34),
    ],
)
def test_a_source_is_asked_for_only_where_it_exists_and_is_needed(scene, source, since):
    assert source in sources(scene, since)
    assert source not in sources(scene, since - 1)
    assert source not in sources("io", since)


@pytest.mark.parametrize(
    ("scene", "api", "tool"), [("cpu", 30, "simpleperf"), ("io", 28, "atrace")]
)
def test_a_device_that_is_too_old_gets_a_command_that_works_there(scene, api, tool):
    with pytest.raises(BadInput, match=f"adb shell {tool} .*{APP}"):
        Recorder(scene, APP).config(api)


@pytest.mark.parametrize("name", ["a.b; reboot", 'a.b" }', "$(id)", "-a.b", "a.b\n", ""])
def test_only_a_package_name_is_taken(name):
    with pytest.raises(BadInput, match="not a package name"):
        Recorder("startup", name)


def test_an_unknown_scene_lists_the_scenes():
    with pytest.raises(BadInput, match=", ".join(SCENES)):
        Recorder("jank", APP)


def test_printing_a_config_needs_no_device(cli, adb):
    done = cli("record", "--scene=startup", f"--package={APP}", "--duration=7", "--print-config")
    assert text_format.Parse(done.out, TraceConfig()).duration_ms == 7000
    assert not (adb.folder / "calls").exists()


def test_a_start_is_cold_and_inside_the_recording(cli, adb, tmp_path):
    done = cli("record", "--scene=startup", f"--package={APP}", "--serial=pixel", cwd=tmp_path)
    assert (tmp_path / done.out.strip()).read_text() == "the trace"
    assert all(words[:2] == ["-s", "pixel"] for words, _ in adb.calls)
    stop, start, launch, _wait, pull, remove = adb.commands[3:]
    assert stop == ["am", "force-stop", APP]
    assert start[:2] == ["perfetto", "--background-wait"]
    assert adb.calls[4][1] == Recorder("startup", APP).config(34)
    assert launch[:2] == ["am", "start"]
    assert adb.calls[5][0][-1].endswith(f"-n '{APP}/.Main$Launcher'")
    assert start[-1] == pull[-2] == remove[-1]


def test_another_scene_leaves_the_app_running(adb, record):
    record("frames")
    assert "am" not in [command[0] for command in adb.commands]


def test_android_10_has_its_tracing_service_turned_on(adb, record, monkeypatch):
    monkeypatch.setattr(time, "sleep", lambda seconds: None)
    adb.reply("getprop", "29")
    record()
    assert adb.commands[2] == ["setprop", "persist.traced.enable", "1"]
    assert adb.commands[3][:2] == ["perfetto", "--background"]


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
