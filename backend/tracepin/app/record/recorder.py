"""The steps of a recording, in order."""

import secrets
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from tracepin.app.record.compose import enable_compose
from tracepin.app.record.device import Device, with_way_to_pull
from tracepin.app.record.plan import Plan
from tracepin.domain.errors import BadInput, Failed


class Recorder:
    """Raises unless the device is ready for the plan."""

    def __init__(self, plan: Plan, serial: str | None, say: Callable[[str], None]) -> None:
        self._plan = plan
        self._say = say
        self._device = Device(serial)
        self.api = self._device.api_level()
        self._config = plan.config(self.api)
        if "." in plan.package:  # A native process has no package.
            self._device.require_installed(plan.package)
        launches = plan.scene.launches
        self._activity = self._device.launcher_activity(plan.package) if launches else None

    def record(self, output: Path) -> None:
        """Ctrl-C ends the recording early, and keeps it."""
        _require_new(output)
        remote, _ = self._take(f"Recording for {self._plan.seconds} s; Ctrl-C ends it early.")
        self._device.move_here(remote, output)

    def repeat(self, folder: Path, count: int) -> list[Path]:
        """Ctrl-C keeps the runs that are whole: a shorter one would not compare."""
        _require_new(folder)
        files: list[Path] = []
        with suppress(KeyboardInterrupt):
            for number in range(1, count + 1):
                remote, is_whole = self._take(f"Run {number} of {count}, {self._plan.seconds} s.")
                if not is_whole:
                    self._device.remove(remote)
                    break
                folder.mkdir(exist_ok=True)
                file = folder / f"{self._plan.name}-{number:0{len(str(count))}}.pftrace"
                self._device.move_here(remote, file)
                files.append(file)
        return files

    def _take(self, announcement: str) -> tuple[str, bool]:
        """The trace's path on the device, and whether it ran to its end."""
        device = self._device
        self._prepare()
        remote = f"/data/misc/perfetto-traces/tracepin-{secrets.token_hex(4)}.pftrace"
        pid = device.start_perfetto(self._config, remote, self.api)
        try:
            is_whole = self._let_run(announcement)
            if not is_whole:
                device.stop(pid)
            device.wait_for_exit(pid)
        except Failed as error:
            with suppress(Failed):
                device.stop(pid)
            raise with_way_to_pull(error, remote) from error
        return remote, is_whole

    def _prepare(self) -> None:
        device, package, is_cold = self._device, self._plan.package, bool(self._activity)
        device.wake()
        if is_cold:
            device.force_stop(package)
        if self._plan.asks_for("track_event", self.api):
            if problem := enable_compose(device, package, for_next_start=is_cold):
                self._say(problem)
            if is_cold:  # The broadcast has started it.
                device.force_stop(package)

    def _let_run(self, announcement: str) -> bool:
        end = time.monotonic() + self._plan.seconds
        try:
            self._say(f"{announcement} {self._plan.scene.prompt}")
            if self._activity:
                self._device.launch(self._activity)
            # Asking the device meanwhile would start shells in the trace.
            time.sleep(max(end - time.monotonic(), 0))
        except KeyboardInterrupt:
            return False
        return True


def _require_new(output: Path) -> None:
    if output.exists() or not output.parent.is_dir():
        problem = "exists already" if output.exists() else "is in a folder that does not exist"
        raise BadInput(f"{output} {problem}. Choose another --output.", code="BAD_OUTPUT")
