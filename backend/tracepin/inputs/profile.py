"""Writes call stacks as a Perfetto trace, so that every kind of profile fills the same tables.

A sample is a row of `perf_sample`. Its frames are in `stack_profile_frame`, and a frame's file and
line, where it has them, in `stack_profile_symbol`.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from tracepin.inputs.stream import Reading

# Events that measure time on a CPU; `cpu-clock:u` is `cpu-clock` in user space only.
_CPU_EVENTS = ("cpu-clock", "task-clock", "cpu-cycles", "cycles")
_CLEARS_STATE, _NEEDS_STATE = 1, 2


class Frame(NamedTuple):
    function: str  # empty where the symbol is not known
    module: str
    address: int = 0  # within the module
    build_id: bytes = b""
    file: str | None = None
    line: int | None = None


def main_event(events: Sequence[str]) -> str:
    """Only one event's samples are kept, since a sum over several would mean nothing."""
    return next((each for each in events if each.startswith(_CPU_EVENTS)), events[0])


class Profile:
    """Call `take` now and then for the bytes so far, and `finish` for the last of them."""

    def __init__(self, event: str, *, app: str | None = None, frequency_hz: int = 0) -> None:
        from perfetto.protos.perfetto.trace.perfetto_trace_pb2 import Trace

        self._event = event
        self._app = app
        self._trace = Trace()
        self._ts = 0
        self._ids: dict[str, dict[Any, int]] = defaultdict(dict)
        self._names: dict[int, tuple[int, str]] = {}
        self._event_totals: Counter[int] = Counter()
        self._samples: Counter[str] = Counter()

        config = self._trace.packet.add().trace_config.data_sources.add().config
        config.name = "linux.perf"
        if app:
            config.perf_event_config.callstack_sampling.scope.target_cmdline.append(app)
        first = self._trace.packet.add(trusted_packet_sequence_id=1, sequence_flags=_CLEARS_STATE)
        for timebase in (
            config.perf_event_config.timebase,
            first.trace_packet_defaults.perf_sample_defaults.timebase,
        ):
            timebase.name = event.partition(":")[0] if event.startswith(_CPU_EVENTS) else event
            if frequency_hz:
                timebase.frequency = frequency_hz

    def packet(self, ts: int, **fields: Any) -> Any:
        self._ts = max(self._ts, ts)
        return self._trace.packet.add(
            timestamp=ts, trusted_packet_sequence_id=1, sequence_flags=_NEEDS_STATE, **fields
        )

    def name_process(self, ts: int, pid: int, name: str) -> None:
        # The kernel keeps 15 characters of a name, and Android gives it the last 15.
        if self._app and len(name) == 15 and self._app.endswith(name):
            name = self._app
        self.packet(ts).process_tree.processes.add(pid=pid, cmdline=[name])

    def name_thread(self, ts: int, pid: int, tid: int, name: str) -> None:
        self.packet(ts).process_tree.threads.add(tid=tid, tgid=pid, name=name)

    def name_task(self, ts: int, pid: int, tid: int, name: str | None) -> None:
        """For a profile, which knows a process only by the name of its main thread."""
        name = name or (self._app if tid == pid else None)
        if name and self._names.get(tid) != (pid, name):
            self._names[tid] = (pid, name)
            if tid == pid:
                self.name_process(ts, pid, name)
            self.name_thread(ts, pid, tid, name)

    def sample(
        self,
        ts: int,
        pid: int,
        tid: int,
        frames: Iterable[Frame],
        *,
        event: str | None = None,
        cpu: int = 0,
        period: int = 0,
    ) -> None:
        """`frames` come innermost first; `period` is the count of events since the last sample."""
        self._samples[event or self._event] += 1
        if event not in (None, self._event):
            return
        self._event_totals[cpu] += period
        packet = self.packet(ts)
        sample = packet.perf_sample
        sample.pid, sample.tid, sample.cpu = pid, tid, cpu
        sample.timebase_count = self._event_totals[cpu]
        if stack := tuple(frames):
            sample.callstack_iid = self._callstack_id(stack, packet.interned_data)

    def lose_samples(self, count: int) -> None:
        """Shows in `stats`, as it does for Perfetto's own profiler."""
        if count:
            self.packet(self._ts).perf_sample.kernel_records_lost = count

    def take(self) -> bytes:
        written: bytes = self._trace.SerializeToString()
        self._trace = type(self._trace)()
        return written

    def finish(self, reading: Reading) -> bytes:
        if not self._samples.pop(self._event, 0):
            raise reading.empty(f"a profile with no samples of {self._event}")
        for event, count in self._samples.items():
            reading.lose(f"Only {self._event} is analysed: {count:,} {event} samples are left out.")
        for frame, frame_id in self._ids["frames"].items():
            if frame.file:
                symbols = self.packet(self._ts).module_symbols
                symbols.path = frame.module
                symbols.address_symbols.add(address=frame_id).lines.add(
                    function_name=frame.function,
                    source_file_name=frame.file,
                    line_number=frame.line,
                )
        return self.take()

    def _callstack_id(self, stack: tuple[Frame, ...], interned: Any) -> int:
        known = self._ids["frames"]
        ids = tuple([known.get(frame) or self._frame_id(frame, interned) for frame in stack])
        return self._intern(interned, "callstacks", ids, frame_ids=ids[::-1])

    def _frame_id(self, frame: Frame, interned: Any) -> int:
        def text(table: str, value: bytes) -> int:
            return self._intern(interned, table, value, str=value) if value else 0

        mapping_id = self._intern(
            interned,
            "mappings",
            (frame.module, frame.build_id),
            path_string_ids=[
                text("mapping_paths", part.encode()) for part in frame.module.split("/") if part
            ],
            build_id=text("build_ids", frame.build_id),
        )
        return self._intern(
            interned,
            "frames",
            frame,
            function_name_id=text("function_names", frame.function.encode()),
            mapping_id=mapping_id,
            # A file and line are attached by address, so such a frame needs one of its own.
            rel_pc=len(self._ids["frames"]) + 1 if frame.file else frame.address,
        )

    def _intern(self, interned: Any, table: str, key: object, **fields: Any) -> int:
        ids = self._ids[table]
        if key not in ids:
            ids[key] = len(ids) + 1
            getattr(interned, table).add(iid=ids[key], **fields)
        return ids[key]
