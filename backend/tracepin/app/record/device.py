"""What a recording asks of a device, as `adb` commands."""

import os
import re
import shlex
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

from tracepin.domain.errors import BadInput, Failed

_ADB_TIMEOUT_S = 60
_EXIT_TIMEOUT_S = 120
_PULL_TIMEOUT_S = 1800
_POLL_S = 0.5
_LAUNCHER = ("-a", "android.intent.action.MAIN", "-c", "android.intent.category.LAUNCHER")


class Device:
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

    def require_installed(self, package: str) -> None:
        if not self.shell("pm", "path", package, check=False):
            raise BadInput(
                f"{package} is not installed on the device. "
                "`adb shell pm list packages -3` lists the apps that are.",
                code="NOT_INSTALLED",
            )

    def wake(self) -> None:
        """With the screen off an app draws nothing, and a launch never ends."""
        self.shell("input", "keyevent", "KEYCODE_WAKEUP", check=False)
        self.shell("wm", "dismiss-keyguard", check=False)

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

    def force_stop(self, package: str) -> None:
        self.shell("am", "force-stop", package)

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

    def stop(self, pid: str) -> None:
        self.shell("kill", "-TERM", pid, check=False)

    def wait_for_exit(self, pid: str) -> None:
        """Only once the recording is over: each look starts a shell on the device."""
        deadline = time.monotonic() + _EXIT_TIMEOUT_S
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
            raise with_way_to_pull(error, remote) from error
        self.remove(remote)

    def remove(self, remote: str) -> None:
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


def with_way_to_pull(error: Exception, remote: str) -> Failed:
    return Failed(
        f"{error} What was recorded is still on the device: `adb pull {remote}`.", code="ADB_FAILED"
    )
