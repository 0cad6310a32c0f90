"""A device, its processes, and the trace file that they make."""

from contextlib import contextmanager
from itertools import count

from perfetto.protos.perfetto.trace.perfetto_trace_pb2 import FtraceEvent, Trace

from scenes.thread import MS, Thread

START_TS = 1_000_000 * MS
_KERNEL_SEQUENCE = {"trusted_packet_sequence_id": 2}


class Scene:
    def __init__(self, *, sched=True, sdk=34, device="tracepin/generated/scene"):
        self.has_sched = sched
        self.lists_processes = True
        self.ids = count(1)
        self.tids = count(1000)
        self.processes = []
        self.threads = []
        self.configured = []
        self.ftrace_config = {"atrace_apps": self.configured}
        self.kernel_symbols = {}
        self._sdk, self._device = sdk, device
        self._events = []
        self._packets = Trace()
        self.system = self.process("system_server", uid=1000)

    def app(self, package="com.example.shop"):
        """The app under test: the recording's config names it."""
        self.configured.append(package)
        return self.process(package)

    def process(self, name, *, uid=None):
        self.processes.append(Process(self, name, uid or 10100 + len(self.processes)))
        return self.processes[-1]

    def event(self, ts, tid, cpu=0, **fields):
        """Adds any ftrace event."""
        self._events.append((cpu, FtraceEvent(timestamp=ts, pid=tid, **fields)))

    def packet(self, **fields):
        """Adds any other packet, and returns it."""
        return self._packets.packet.add(**{"trusted_packet_sequence_id": 1, **fields})

    def write(self, path):
        trace = Trace()
        self._describe(trace)
        bundles = {}
        last_words = [(thread.cpu, event) for thread in self.threads for event in thread.ending()]
        for cpu, event in sorted([*self._events, *last_words], key=lambda e: e[1].timestamp):
            if cpu not in bundles:
                packet = trace.packet.add(ftrace_events={"cpu": cpu}, **_KERNEL_SEQUENCE)
                bundles[cpu] = packet.ftrace_events
            bundles[cpu].event.append(event)
        path.write_bytes(trace.SerializeToString() + self._packets.SerializeToString())
        return path

    def _describe(self, trace):
        source = {"name": "linux.ftrace", "ftrace_config": self.ftrace_config}
        trace.packet.add(trace_config={"data_sources": [{"config": source}]})
        fingerprint = f"{self._device}:14/GENERATED/1:user/test-keys"
        trace.packet.add(
            system_info={"android_build_fingerprint": fingerprint, "android_sdk_version": self._sdk}
        )
        symbols = [{"iid": iid, "str": name.encode()} for iid, name in self.kernel_symbols.items()]
        trace.packet.add(
            sequence_flags=1, interned_data={"kernel_symbols": symbols}, **_KERNEL_SEQUENCE
        )
        if not self.lists_processes:
            return
        tree = trace.packet.add(timestamp=START_TS).process_tree
        packages = trace.packet.add().packages_list.packages
        for process in self.processes:
            tree.processes.add(pid=process.pid, ppid=1, cmdline=[process.name], uid=process.uid)
            if process.uid >= 10000:
                package = packages.add(name=process.name.partition(":")[0], uid=process.uid)
                if process.is_debuggable:
                    package.debuggable = True
        for thread in self.threads:
            tree.threads.add(tid=thread.tid, tgid=thread.process.pid, name=thread.name)


class Process:
    def __init__(self, scene, name, uid):
        self.scene, self.name, self.uid = scene, name, uid
        self.main = Thread(self, name[-15:], START_TS)
        self.pid = self.main.tid
        self.is_debuggable = False
        self._threads = {}

    def thread(self, name):
        """The thread of this name. A new one begins where the main thread is now."""
        if name not in self._threads:
            self._threads[name] = Thread(self, name, self.main.ts)
        return self._threads[name]

    @contextmanager
    def launch(self, kind="cold"):
        """What the main thread does inside is `bindApplication`, or for a warm or hot start part
        of `activityStart` or `activityResume`. The rest of a quick launch follows it."""
        scene, main = self.scene, self.main
        number = next(scene.ids)
        name = f"launchingActivity#{number}"
        scene.system.main.mark(f"S|{scene.system.pid}|{name}|{number}", main.ts)
        phases = ["bindApplication", "activityStart", "activityResume"]
        first, *rest = phases[["cold", "warm", "hot"].index(kind) :]
        with main.section(first):
            yield main
        for phase in rest:
            with main.section(phase):
                main.run(2)
        with self.frame():
            main.run(3)
        main.run(2)
        scene.system.main.mark(f"F|{scene.system.pid}|{name}|{number}", main.ts)
        scene.system.main.mark(f"I|{scene.system.pid}|{name}:completed-{kind}:{self.name}", main.ts)

    @contextmanager
    def frame(self, *, render_ms=1):
        """One frame on the main thread, then on the render thread. Yields its vsync id."""
        vsync = next(self.scene.ids)
        with self.main.section(f"Choreographer#doFrame {vsync}"):
            yield vsync
            render = self.thread("RenderThread").until(self.main.ts)
            with render.section(f"DrawFrames {vsync}"):
                render.run(render_ms)
