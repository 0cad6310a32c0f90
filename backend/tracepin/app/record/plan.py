"""What to record: one scene of one app, as `scenes.toml` describes it."""

import re
import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from string import Template

from tracepin.domain.errors import BadInput

NEWEST_API = 36
_OLDEST_API = 29  # Android 10 is the first whose `perfetto` reads a config as text.
PROCESS_NAME = re.compile(r"[A-Za-z]\w*(\.\w+)*(:[\w.]+)?", re.ASCII)
# Android names a main thread by the end of its process's name.
_THREAD_NAME_CHARS = 15


@dataclass(frozen=True)
class Scene:
    seconds: int
    prompt: str
    launches: bool = False
    buffer_mib: int = 64
    since: int = _OLDEST_API
    # What records this scene on a device older than `since`.
    instead: str = "atrace -t 10 -a $package sched freq am wm gfx view dalvik > trace.txt"


@dataclass(frozen=True)
class _Part:
    source: str | None = None
    config: str = ""
    scenes: list[str] | None = None
    since: int = _OLDEST_API
    instance: str = ""
    skews: bool = False
    gives: list[str] = field(default_factory=list)


class Plan:
    """`process` is the app's package, with `:name` for a process of its own."""

    def __init__(
        self, scene: str, process: str, seconds: int | None = None, *, to_compare: bool = False
    ) -> None:
        table = tomllib.loads(Path(__file__).with_name("scenes.toml").read_text(encoding="utf-8"))
        if scene not in table["scenes"]:
            raise BadInput(
                f"There is no scene {scene!r}. Choose one of {', '.join(table['scenes'])}.",
                code="UNKNOWN_SCENE",
            )
        if not PROCESS_NAME.fullmatch(process):
            raise BadInput(
                f"{process!r} is not a package name. Give one such as com.example.shop.",
                code="BAD_PACKAGE",
            )
        self.name = scene
        self.scene = Scene(**table["scenes"][scene])
        self.process = process
        self.package = process.partition(":")[0]
        self.seconds = seconds or self.scene.seconds
        self._parts = [
            part
            for part in (_Part(**row) for row in table["parts"])
            if scene in (part.scenes or [scene]) and not (to_compare and part.skews)
        ]

    def config(self, api: int) -> str:
        """A TraceConfig as text, for a device of that API level."""
        from google.protobuf import text_format
        from perfetto.protos.perfetto.trace.perfetto_trace_pb2 import TraceConfig

        if api < self.scene.since:
            command = Template(self.scene.instead).substitute(package=self.package)
            raise BadInput(
                f"Perfetto records this scene from API level {self.scene.since} on, not {api}. "
                f"Record with `adb shell {command}`: Tracepin reads that file too.",
                code="ANDROID_TOO_OLD",
            )
        # Written to the file as it goes, so that a long recording does not lose its start.
        config = TraceConfig(
            duration_ms=self.seconds * 1000,
            write_into_file=True,
            file_write_period_ms=2500,
            flush_period_ms=10_000,
        )
        config.buffers.add(size_kb=self.scene.buffer_mib * 1024, fill_policy="RING_BUFFER")
        values = {
            "process": self.process,
            "main_thread": self.process[-_THREAD_NAME_CHARS:],
            "late_ms": self.seconds * 700,
        }
        targets: dict[tuple[str | None, str], TraceConfig] = {(None, ""): config}
        for part in self._parts_for(api):
            if (key := (part.source, part.instance)) not in targets:
                targets[key] = config.data_sources.add(config={"name": part.source}).config
            text_format.Merge(Template(part.config).substitute(values), targets[key])
        return text_format.MessageToString(config)

    def asks_for(self, source: str, api: int) -> bool:
        return any(part.source == source for part in self._parts_for(api))

    def expected(self, api: int) -> list[str]:
        """The kinds of data that a good recording holds."""
        return [need for part in self._parts_for(api) for need in part.gives]

    def _parts_for(self, api: int) -> list[_Part]:
        return [part for part in self._parts if api >= part.since]
