"""What one thread does, step after step. Each thread has its own clock and its own CPU."""

from contextlib import contextmanager

from perfetto.protos.perfetto.trace.perfetto_trace_pb2 import FtraceEvent

MS = 1_000_000
# A thread runs this long around each step, as a real one must in order to write a section.
_BLIP_NS = 5_000
_RUNNABLE, _SLEEPING, _UNINTERRUPTIBLE = 0, 1, 2
_IN_HARD_IRQ = 0x08


class Thread:
    def __init__(self, process, name, ts):
        self.process, self.name, self.ts = process, name, ts
        self.scene = process.scene
        self.tid = next(self.scene.tids)
        self.cpu = len(self.scene.threads) % 128
        self.priority = 120
        self.last_state = _SLEEPING
        self._is_running = False
        self.scene.threads.append(self)

    @contextmanager
    def section(self, name):
        self.begin(name)
        yield self
        self._blip()
        self.mark(f"E|{self.process.pid}")

    def begin(self, name):
        """A section that is still open when the recording stops."""
        self._blip()
        self.mark(f"B|{self.process.pid}|{name}")
        self._blip()

    def mark(self, text, ts=None):
        """Writes to the kernel's trace marker, as `android.os.Trace` does."""
        self.event(ts or self.ts, print={"buf": f"{text}\n"})

    def event(self, ts, **fields):
        self.scene.event(ts, self.tid, self.cpu, **fields)

    def run(self, ms):
        self._blip()
        self.ts += round(ms * MS)
        return self

    def sleep(self, ms):
        """Until a timer wakes it."""
        return self._block(ms, _SLEEPING)

    def until(self, ts):
        """Idles until then, to keep in step with another thread."""
        if not self._is_running:
            self.ts = max(self.ts, ts)
        return self.sleep((ts - self.ts) / MS) if ts > self.ts else self

    def wait(self, ms, *, woken_by):
        return self._block(ms, _SLEEPING, woken_by)

    def move_to(self, cpu):
        self._sched(self.ts, self.tid, sched_switch=self._switch_out(_RUNNABLE))
        self.cpu, self._is_running = cpu, False
        self.ts += _BLIP_NS
        return self

    def starve(self, ms):
        """Runnable, but without a CPU."""
        return self._block(ms, _RUNNABLE)

    def disk(self, ms, function="f2fs_sync_file"):
        self._block(ms, _UNINTERRUPTIBLE)
        symbol = next(self.scene.ids)
        self.scene.kernel_symbols[symbol] = function
        reason = {"pid": self.tid, "caller": symbol, "io_wait": 1}
        self._sched(self.ts - 2 * _BLIP_NS + 1, 0, sched_blocked_reason=reason)
        return self

    def lock(self, ms, *, owner, at, owner_at=None):
        """Monitor contention. `at` is as ART writes it: `void a.b.Cache.get()(Cache.java:42)`."""
        name = (
            f"monitor contention with owner {owner.name} ({owner.tid}) at {owner_at or at} "
            f"waiters=0 blocking from {at}"
        )
        inner = f"Lock contention on a monitor lock (owner tid: {owner.tid})"
        with self.section(name), self.section(inner):
            return self.wait(ms, woken_by=owner)

    def binder(self, ms, method=None, *, server=None):
        """A call that the server spends `ms` on. `method` is like `IPackageManager::getInfo`."""
        server = server or self.scene.system
        replier = server.thread(f"binder:{server.pid}_{self.tid}")
        self._blip()
        self._transact(replier, self.ts, reply=0)
        replier.until(self.ts)._blip()
        replier.event(replier.ts, binder_transaction_received={"debug_id": self._call_id})
        if method:
            with replier.section(f"AIDL::java::{method}::server"):
                replier.run(ms)
        else:
            replier.run(ms)
        replier._blip()._transact(self, replier.ts, reply=1)
        self.wait((replier.ts - self.ts) / MS, woken_by=replier)
        self.event(self.ts, binder_transaction_received={"debug_id": replier._call_id})
        return self

    def ending(self):
        """The event that takes it off its CPU at the end."""
        if self._is_running and self.scene.has_sched:
            switch = self._switch_out(self.last_state)
            yield FtraceEvent(timestamp=self.ts + _BLIP_NS, pid=self.tid, sched_switch=switch)

    def _transact(self, other, ts, reply):
        self._call_id = next(self.scene.ids)
        target = {"to_proc": other.process.pid, "to_thread": other.tid}
        self.event(ts, binder_transaction={"debug_id": self._call_id, "reply": reply, **target})

    def _blip(self):
        if not self._is_running:
            switch = {"prev_comm": "swapper", "prev_pid": 0, "prev_state": _RUNNABLE}
            ours = {"next_comm": self.name, "next_pid": self.tid, "next_prio": self.priority}
            self._sched(self.ts, 0, sched_switch={**switch, **ours})
            self._is_running = True
        self.ts += _BLIP_NS
        return self

    def _block(self, ms, state, waker=None):
        self._blip()
        self._sched(self.ts, self.tid, sched_switch=self._switch_out(state))
        self._is_running = False
        self.ts += max(round(ms * MS), 1)
        if state != _RUNNABLE:
            waking = {"comm": self.name, "pid": self.tid, "prio": self.priority}
            by, flags = (waker.tid, 0) if waker else (0, _IN_HARD_IRQ)
            self._sched(self.ts, by, common_flags=flags, sched_waking=waking)
            self.ts += _BLIP_NS
        return self._blip()

    def _switch_out(self, state):
        ours = {"prev_comm": self.name, "prev_pid": self.tid, "prev_prio": self.priority}
        return {**ours, "prev_state": state, "next_comm": "swapper", "next_pid": 0}

    def _sched(self, ts, tid, **fields):
        if self.scene.has_sched:
            self.scene.event(ts, tid, self.cpu, **fields)
