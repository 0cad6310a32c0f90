"""Adds call stacks to a scene: CPU samples, and a heap profile. Stacks come innermost first."""

from scenes.thread import MS

_CLEARS_STATE, _NEEDS_STATE = 1, 2


class Stacks:
    """One profiler's packets. A frame is a Java method, or `function@/path/lib.so`."""

    def __init__(self, scene):
        self.scene = scene
        self._sequence = 100 + next(scene.ids)
        self._first = scene.packet(
            trusted_packet_sequence_id=self._sequence, sequence_flags=_CLEARS_STATE
        )
        self._ids = {}

    def _packet(self, ts, **fields):
        return self.scene.packet(
            timestamp=ts,
            trusted_packet_sequence_id=self._sequence,
            sequence_flags=_NEEDS_STATE,
            **fields,
        )

    def _intern(self, table, key, **fields):
        if (table, key) not in self._ids:
            self._ids[table, key] = len(self._ids) + 1
            getattr(self._first.interned_data, table).add(iid=self._ids[table, key], **fields)
        return self._ids[table, key]

    def _frame(self, frame):
        function, _, module = frame.partition("@")
        path = [
            self._intern("mapping_paths", part, str=part.encode())
            for part in (module or "/base.apk").split("/")[1:]
        ]
        build_id = self._intern("build_ids", module, str=b"\xb1\x1d" if module else b"")
        return self._intern(
            "frames",
            frame,
            function_name_id=self._intern("function_names", function, str=function.encode()),
            mapping_id=self._intern("mappings", module, path_string_ids=path, build_id=build_id),
            rel_pc=len(self._ids),
        )

    def _callstack(self, stack):
        frames = [self._frame(frame) for frame in reversed(stack)]
        return self._intern("callstacks", tuple(stack), frame_ids=frames)


class CpuProfile(Stacks):
    def __init__(self, scene, event="cpu-clock"):
        super().__init__(scene)
        self._first.trace_packet_defaults.perf_sample_defaults.timebase.name = event

    def run(self, thread, ms, *stack):
        """The thread runs there, and is sampled every 5 ms."""
        start = thread.run(0).ts
        for ts in range(start + MS, start + ms * MS, 5 * MS):
            where = {"pid": thread.process.pid, "tid": thread.tid, "cpu": thread.cpu}
            self._packet(ts, perf_sample={**where, "callstack_iid": self._callstack(stack)})
        thread.run(ms)


class HeapProfile(Stacks):
    def __init__(self, process, heap="libc.malloc"):
        super().__init__(process.scene)
        self._process, self._heap = process, heap
        self._totals = {}
        self._dumps = 0
        # heapprofd tells the time by the coarse monotonic clock.
        clocks = [{"clock_id": clock, "timestamp": process.main.ts} for clock in (4, 6)]
        self.scene.packet(clock_snapshot={"clocks": clocks})

    def allocate(self, size, *stack, freed=0):
        before = self._totals.get(stack, (0, 0, 0))
        self._totals[stack] = (before[0] + size, before[1] + freed, before[2] + 1)
        return self

    def dump(self):
        """A second later, writes out the totals so far."""
        ts = self._process.main.sleep(1000).ts
        samples = [
            {
                "callstack_id": self._callstack(stack),
                "self_allocated": size,
                "self_freed": freed,
                "alloc_count": count,
                "free_count": count if freed else 0,
            }
            for stack, (size, freed, count) in self._totals.items()
        ]
        dump = {"pid": self._process.pid, "heap_name": self._heap, "timestamp": ts}
        self._packet(
            ts,
            profile_packet={"index": self._dumps, "process_dumps": [{**dump, "samples": samples}]},
        )
        self._dumps += 1
