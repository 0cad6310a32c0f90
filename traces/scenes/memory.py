"""Adds memory to a scene: counters, garbage collections, kills and Java heap dumps."""

from scenes.wire import message

MIB = 1 << 20
_STICKY_CLASS, _ARRAY = 5, 4


def poll(process, *, anon_mib, file_mib=50, oom_score=0):
    """What `linux.process_stats` reads of it now."""
    sizes = {"vm_rss_kb": anon_mib + file_mib, "rss_anon_kb": anon_mib, "rss_file_kb": file_mib}
    stats = {"pid": process.pid, "oom_score_adj": oom_score}
    stats |= {name: mib * 1024 for name, mib in sizes.items()}
    process.scene.packet(timestamp=process.main.ts, process_stats={"processes": [stats]})


def count(thread, counter, value):
    thread.mark(f"C|{thread.process.pid}|{counter}|{value}")


def collect(process, ms):
    """A collection that begins now, beside the app's threads."""
    daemon = process.thread("HeapTaskDaemon").until(process.main.ts)
    with daemon.section("Background concurrent copying GC"):
        daemon.run(ms)


def kill(process, told_by="section"):
    """lmkd has told of a kill by a counter, a section and an instant. The kernel kills too."""
    lmkd = process.scene.process("lmkd", uid=1069).main.until(process.main.run(1).ts)
    name = f"lmk,{process.pid},3,0"
    match told_by:
        case "counter":
            count(lmkd, "kill_one_process", process.pid)
            count(lmkd.run(1), "kill_one_process", 0)
        case "section":
            with lmkd.section(name):
                lmkd.run(1)
        case "instant":
            lmkd.mark(f"N|{lmkd.tid}|lowmemorykiller|{name}")
        case "kernel":
            lmkd.event(lmkd.ts, mark_victim={"pid": process.thread("worker").tid})


class JavaHeap:
    """Objects are numbers. A field is `a.b.Class.field`, as in Perfetto's dumps, whose
    field numbers are those of heap_graph.proto."""

    def __init__(self, process):
        self._process = process
        self._objects, self._roots = [], []
        self._types, self._fields = {}, {}

    def new(self, class_name, size=16, *, fields=None, elements=(), native_size=None):
        number, fields = len(self._objects) + 1, fields or {}
        names = [self._fields.setdefault(name, len(self._fields) + 1) for name in fields]
        references = (4, names), (5, [*fields.values(), *elements])
        kind = self._type(class_name)
        self._objects.append(
            message((1, number), (2, kind), (3, size), *references, (8, native_size))
        )
        return number

    def list_of(self, objects):
        array = self.new("java.lang.Object[]", elements=objects)
        return self.new("java.util.ArrayList", fields={"java.util.ArrayList.elementData": array})

    def bitmap(self, size):
        """Its pixels are native memory, which a registry tells of through a Cleaner."""
        registry = "libcore.util.NativeAllocationRegistry"
        made, sized = self.new("android.graphics.Bitmap"), self.new(registry, native_size=size)
        thunk = self.new(
            f"{registry}$CleanerThunk", fields={f"{registry}$CleanerThunk.this$0": sized}
        )
        fields = {"java.lang.ref.Reference.referent": made, "sun.misc.Cleaner.thunk": thunk}
        self.static("sun.misc.Cleaner.first", self.new("sun.misc.Cleaner", fields=fields))
        return made

    def static(self, field, target):
        owner = self.new(f"java.lang.Class<{field.rpartition('.')[0]}>", fields={field: target})
        self._roots.append(owner)

    def activity(self, class_name, size, *, is_destroyed):
        made = self.new(class_name, size)
        # The trace processor learns a superclass from the classes' own objects.
        self._type("android.app.Activity")
        base = self.new("java.lang.Class<android.app.Activity>")
        self.new(f"java.lang.Class<{class_name}>", fields={"java.lang.Class.superClass": base})
        if not is_destroyed:
            record = "android.app.ActivityThread$ActivityClientRecord"
            kept = self.new(record, fields={f"{record}.activity": made})
            self.static("android.app.ActivityThread.sCurrentActivityThread", kept)
        return made

    def dump(self):
        scene, ts = self._process.scene, self._process.main.sleep(1000).ts
        graph = message(
            (1, self._process.pid),
            *((2, each) for each in self._objects),
            (7, message((1, self._roots), (2, _STICKY_CLASS))),
            *((9, message((1, n), (3, name), (7, _kind(name)))) for name, n in self._types.items()),
            *((4, message((1, n), (2, name))) for name, n in self._fields.items()),
        )
        packet = scene.packet(timestamp=ts, trusted_packet_sequence_id=100 + next(scene.ids))
        packet.MergeFromString(message((56, graph)))

    def _type(self, name):
        return self._types.setdefault(name, len(self._types) + 1)


def _kind(class_name):
    return _ARRAY if class_name.endswith("]") else None
