"""Records a trace on a device through `adb`, with the config that `record.toml` gives a scene."""

import os
import re
import secrets
import shlex
import shutil
import subprocess
import tempfile
import time
import tomllib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from string import Template

from tracepin.domain.errors import BadInput, Failed

NEWEST_API = 36
_OLDEST_API = 29  # Android 10 is the first whose `perfetto` reads a config as text.
_ADB_TIMEOUT_S = 60
_PULL_TIMEOUT_S = 1800
_POLL_S = 0.25
_LAUNCHER = ("-a", "android.intent.action.MAIN", "-c", "android.intent.category.LAUNCHER")
_PROCESS_NAME = re.compile(r"[A-Za-z]\w*(\.\w+)*(:[\w.]+)?", re.ASCII)


@dataclass(frozen=True)
class _Scene:
    seconds: int
    prompt: str
    launches: bool = False
    buffer_mib: int = 64
    since: int = _OLDEST_API
    # What records this scene on a device older than `since`.
    instead: str = "atrace -t 10 -a $package sched freq am wm gfx view dalvik > trace.txt"


class Recorder:
    """A scene of one app. `process` is its package, with `:name` for a process of its own."""

    def __init__(self, scene: str, process: str, seconds: int | None = None) -> None:
        table = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
        if scene not in table["scenes"]:
            raise BadInput(
                f"There is no scene {scene!r}. Choose one of {', '.join(table['scenes'])}.",
                code="UNKNOWN_SCENE",
            )
        if not _PROCESS_NAME.fullmatch(process):
            raise BadInput(
                f"{process!r} is not a package name. Give one such as com.example.shop.",
                code="BAD_PACKAGE",
            )
        self._scene = _Scene(**table["scenes"][scene])
        self._parts = [part for part in table["parts"] if scene in part.get("scenes", [scene])]
        self._process = process
        self._package = process.partition(":")[0]
        self._seconds = seconds or self._scene.seconds

    def config(self, api: int) -> str:
        """A TraceConfig as text, for a device of that API level."""
        from google.protobuf import text_format
        from perfetto.protos.perfetto.trace.perfetto_trace_pb2 import TraceConfig

        if api < self._scene.since:
            command = Template(self._scene.instead).substitute(package=self._package)
            raise BadInput(
                f"Perfetto records this scene from API level {self._scene.since} on, not {api}. "
                f"Record with `adb shell {command}`: Tracepin reads that file too.",
                code="ANDROID_TOO_OLD",
            )
        # Written to the file as it goes, so that a long recording does not lose its start.
        config = TraceConfig(
            duration_ms=self._seconds * 1000,
            write_into_file=True,
            file_write_period_ms=2500,
            flush_period_ms=10_000,
        )
        config.buffers.add(size_kb=self._scene.buffer_mib * 1024, fill_policy="RING_BUFFER")
        values = {"process": self._process, "late_ms": self._seconds * 700}
        sources = {}
        for part in self._parts:
            if api >= part.get("since", _OLDEST_API):
                if (name := part["source"]) not in sources:
                    sources[name] = config.data_sources.add(config={"name": name}).config
                text = Template(part.get("config", "")).substitute(values)
                text_format.Merge(text, sources[name])
        return text_format.MessageToString(config)

    def record(self, output: Path, serial: str | None, say: Callable[[str], None]) -> None:
        """Ctrl-C ends the recording early, and keeps it."""
        if output.exists() or not output.parent.is_dir():
            problem = "exists already" if output.exists() else "is in a folder that does not exist"
            raise BadInput(f"{output} {problem}. Choose another --output.", code="BAD_OUTPUT")
        device = _Device(serial)
        api = device.api_level()
        config = self.config(api)
        if "." in self._package and not device.shell("pm", "path", self._package, check=False):
            raise BadInput(
                f"{self._package} is not installed on the device. "
                "`adb shell pm list packages -3` lists the apps that are.",
                code="NOT_INSTALLED",
            )
        activity = device.launcher_activity(self._package) if self._scene.launches else None
        if activity:
            device.shell("am", "force-stop", self._package)
        remote = f"/data/misc/perfetto-traces/tracepin-{secrets.token_hex(4)}.pftrace"
        pid = device.start_perfetto(config, remote, api)
        try:
            say(f"Recording for {self._seconds} s; Ctrl-C ends it early. {self._scene.prompt}")
            if activity:
                device.launch(activity)
            device.wait_for_exit(pid, self._seconds + _ADB_TIMEOUT_S)
        except KeyboardInterrupt:
            device.shell("kill", "-TERM", pid, check=False)
            device.wait_for_exit(pid, _ADB_TIMEOUT_S)
        except Failed as error:
            with suppress(Failed):
                device.shell("kill", "-TERM", pid, check=False)
            raise _with_way_to_pull(error, remote) from error
        device.move_here(remote, output)


class _Device:
    def __init__(self, serial: str | None) -> None:
        sdk = os.environ.get("ANDROID_HOME")
        adb = shutil.which("adb") or (sdk and shutil.which("adb", path=Path(sdk, "platform-tools")))
        if not adb:
            raise BadInput(
                "`adb` was not found. Install Android's platform-tools and put them on PATH, "
                "or use --print-config and record in another way.",
                code="ADB_MISSING",
            )
        self._command = [adb, "-s", serial] if serial else [adb]

    def shell(self, *words: str, stdin: str = "", check: bool = True) -> str:
        # adb joins its arguments and hands them to the device's shell, so each is quoted for it.
        return self._adb("shell", shlex.join(words), stdin=stdin, check=check)

    def api_level(self) -> int:
        try:
            return int(self.shell("getprop", "ro.build.version.sdk"))
        except (Failed, ValueError) as error:
            raise BadInput(
                f"No device is ready: {error} Connect and unlock one with USB debugging on; "
                "if `adb devices` lists several, choose with --serial.",
                code="NO_DEVICE",
            ) from error

    def launcher_activity(self, package: str) -> str:
        reply = self.shell("cmd", "package", "resolve-activity", "--brief", *_LAUNCHER, package)
        activity = reply.rpartition("\n")[2].strip()
        if not activity.startswith(f"{package}/"):
            raise BadInput(
                f"{package} has no single launcher activity to start. "
                "Record with --scene threads, and start the app yourself meanwhile.",
                code="NO_LAUNCHER",
            )
        return activity

    def launch(self, activity: str) -> None:
        self.shell("am", "start", *_LAUNCHER, "-n", activity)

    def start_perfetto(self, config: str, remote: str, api: int) -> str:
        """Its pid, once it is recording."""
        if api < 30:  # Before Android 11, the tracing service is off on most devices.
            self.shell("setprop", "persist.traced.enable", "1")
        can_wait = api >= 33
        background = "--background-wait" if can_wait else "--background"
        reply = self.shell("perfetto", background, "--txt", "-c", "-", "-o", remote, stdin=config)
        if not (pid := re.search(r"^\d+$", reply, re.MULTILINE)):
            raise Failed(
                f"Perfetto did not start on the device ({reply}). "
                "`adb logcat -d -s perfetto` says why.",
                code="ADB_FAILED",
            )
        if not can_wait:
            time.sleep(1.5)  # The data sources need about a second to start.
        return pid[0]

    def wait_for_exit(self, pid: str, timeout_s: float) -> None:
        deadline = time.monotonic() + timeout_s
        # `echo` tells a process that has ended from a device that has gone.
        while self._adb("shell", f"test -d /proc/{pid} && echo running || echo ended") != "ended":
            if time.monotonic() > deadline:
                raise Failed("The recording did not end in time.", code="ADB_FAILED")
            time.sleep(_POLL_S)

    def move_here(self, remote: str, output: Path) -> None:
        try:
            with tempfile.TemporaryDirectory(dir=output.parent) as folder:
                pulled = Path(folder, "trace").absolute()
                self._adb("pull", remote, str(pulled), timeout_s=_PULL_TIMEOUT_S)
                pulled.replace(output)
        except (Failed, OSError) as error:
            raise _with_way_to_pull(error, remote) from error
        self.shell("rm", "-f", remote, check=False)

    def _adb(
        self, *words: str, stdin: str = "", check: bool = True, timeout_s: float = _ADB_TIMEOUT_S
    ) -> str:
        try:
            done = subprocess.run(
                [*self._command, *words],
                input=stdin,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=timeout_s,
            )
        except subprocess.TimeoutExpired as error:
            raise Failed(f"adb gave no answer in {timeout_s} s.", code="ADB_FAILED") from error
        if check and done.returncode:
            said = (done.stderr or done.stdout).strip()[-400:]
            raise Failed(f'adb said "{said}".', code="ADB_FAILED")
        return done.stdout.strip()


def _with_way_to_pull(error: Exception, remote: str) -> Failed:
    return Failed(
        f"{error} What was recorded is still on the device: `adb pull {remote}`.", code="ADB_FAILED"
    )
