"""Turns an hprof heap dump into the heap graph that Perfetto itself records.

The engine reads hprof too, but it keeps every field of every object while it does: a dump of
100 MB took 3.7 GB. Only sizes and references are needed.
"""

import mmap
import struct
from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import compress
from typing import Any, NamedTuple

from tracepin.inputs.heap_graph import trace_class
from tracepin.inputs.stream import Chunks, Reading
from tracepin.inputs.wire import random_access, text

_HEADER = struct.Struct(">19xI8x")  # holds the size of an id
_RECORD = struct.Struct(">B4xI")
_STRING, _LOAD_CLASS, _HEAP_DUMP, _SEGMENT, _END = 0x01, 0x02, 0x0C, 0x1C, 0x2C
_CLASS, _INSTANCE, _OBJECT_ARRAY, _PRIMITIVE_ARRAY, _ARRAY_WITHOUT_DATA = 32, 33, 34, 35, 0xC3
# The other records of a segment, by tag: Perfetto's type of root, or None for no root; then the
# ids and the bytes that follow the first id.
_OTHERS: dict[int, tuple[int | None, int, int]] = {
    0xFF: (0, 0, 0), 0x01: (1, 1, 0), 0x02: (2, 0, 8), 0x03: (3, 0, 8), 0x04: (4, 0, 4),
    0x05: (5, 0, 0), 0x06: (6, 0, 4), 0x07: (7, 0, 0), 0x08: (8, 0, 8), 0x89: (9, 0, 0),
    0x8A: (10, 0, 0), 0x8B: (11, 0, 0), 0x8C: (12, 0, 0), 0x8D: (13, 0, 0), 0x8E: (14, 0, 8),
    0x90: (None, 0, 0), 0xFE: (None, 0, 4),
}  # fmt: skip
_REFERENCE = 2
# By hprof's code for it: a primitive type's name, its size, and its letter in a JVM's names.
_PRIMITIVES = {
    4: ("boolean", 1, "Z"), 5: ("char", 2, "C"), 6: ("float", 4, "F"), 7: ("double", 8, "D"),
    8: ("byte", 1, "B"), 9: ("short", 2, "S"), 10: ("int", 4, "I"), 11: ("long", 8, "J"),
}  # fmt: skip
_ARRAY_HEADER_BYTES = 12
# The engine follows no `referent` of these kinds of class.
_KINDS = {
    "java.lang.ref.SoftReference": 8, "java.lang.ref.WeakReference": 9,
    "java.lang.ref.FinalizerReference": 10, "java.lang.ref.PhantomReference": 11,
}  # fmt: skip
_NORMAL_KIND, _ARRAY_KIND, _CLASS_KIND = 1, 4, 5
_REGISTRY_SIZE = "libcore.util.NativeAllocationRegistry.size"
_OBJECTS_A_PACKET = 20_000
_DUMP_TS, _MADE_UP_PID = 1_000_000_000, (1 << 22) + 1  # above any real pid
_CUT_SHORT = "is a heap dump that is cut short; `am dumpheap` may not have ended"


@dataclass
class _Class:
    super_id: int
    instance_bytes: int
    static_bytes: int = 0
    # Each is a name's id, and then the object that it refers to, or its type.
    statics: list[tuple[int, int]] = field(default_factory=list)
    fields: list[tuple[int, int]] = field(default_factory=list)


class _Layout(NamedTuple):
    """How to read an instance of one class."""

    type_id: int
    size: int
    references: struct.Struct
    field_ids: list[int]
    registry_size_at: int | None


def read(chunks: Chunks, reading: Reading) -> Chunks:
    with random_access(chunks, reading, "a heap dump") as data:
        yield from _Dump(data, reading).packets()


class _Dump:
    def __init__(self, data: mmap.mmap, reading: Reading) -> None:
        self._data = data
        [self._id_bytes] = _HEADER.unpack_from(data)
        self._id = {4: "I", 8: "Q"}[self._id_bytes]
        self._sizes = {code: size for code, (_, size, _) in _PRIMITIVES.items()}
        self._sizes[_REFERENCE] = self._id_bytes
        self._strings: dict[int, str] = {}
        self._name_ids: dict[int, int] = {}
        self._segments: list[tuple[int, int]] = []
        self._classes: dict[int, _Class] = {}
        self._roots: dict[int, set[int]] = defaultdict(set)
        self._types: dict[tuple[str, int], int] = {}
        self._field_ids: dict[str, int] = {}
        # Half a heap would show wrong sizes and wrong holders.
        if not self._read_records():
            raise reading.damaged(_CUT_SHORT)

    def packets(self) -> Chunks:
        trace, graph = self._packet(0)
        # An object may come before its class.
        deque(self._objects(), maxlen=0)
        for count, made in enumerate(self._converted(), 1):
            graph.objects.add(**made)
            if not count % _OBJECTS_A_PACKET:
                yield trace.SerializeToString()
                trace, graph = self._packet(count // _OBJECTS_A_PACKET)
        graph.continued = False
        for root_type, object_ids in self._roots.items():
            graph.roots.add(object_ids=sorted(object_ids), root_type=root_type)
        for (name, kind), type_id in self._types.items():
            graph.types.add(id=type_id, name=name, kind=kind)
        for name, field_id in self._field_ids.items():
            # The engine takes what comes before a space for the field's type.
            graph.field_names.add(id=field_id, text=f" {name}")
        yield trace.SerializeToString()

    def _packet(self, index: int) -> tuple[Any, Any]:
        trace = trace_class()()
        graph = trace.packet.add(timestamp=_DUMP_TS, sequence_id=1).graph
        graph.pid, graph.index, graph.continued = _MADE_UP_PID, index, True
        return trace, graph

    def _unpack(self, form: str, at: int) -> tuple[int, ...]:
        """`#` stands for an id."""
        return struct.unpack_from(">" + form.replace("#", self._id), self._data, at)

    def _read_records(self) -> bool:
        at, is_whole = _HEADER.size, False
        while at + _RECORD.size <= len(self._data):
            tag, length = _RECORD.unpack_from(self._data, at)
            start, at = at + _RECORD.size, at + _RECORD.size + length
            if at > len(self._data):
                return False
            if tag == _STRING:
                [string_id] = self._unpack("#", start)
                self._strings[string_id] = text(self._data[start + self._id_bytes : at])
            elif tag == _LOAD_CLASS:
                class_id, name_id = self._unpack("4x#4x#", start)
                self._name_ids[class_id] = name_id
            elif tag in (_HEAP_DUMP, _SEGMENT):
                self._segments.append((start, at))
            is_whole = is_whole or tag in (_HEAP_DUMP, _END)
        return is_whole

    def _objects(self) -> Iterator[tuple[int, int, int, int, int]]:
        """Each instance and array: its tag, id, class or type, length, and where its data is.

        Classes and roots are noted on the way.
        """
        data, sizes, id_bytes, i = self._data, self._sizes, self._id_bytes, self._id
        instance, array, primitives = (
            struct.Struct(form) for form in (f">x{i}4x{i}I", f">x{i}4xI{i}", f">x{i}4xIB")
        )
        for at, end in self._segments:
            while at < end:
                tag = data[at]
                if tag == _INSTANCE:
                    object_id, of, length = instance.unpack_from(data, at)
                    start = at + instance.size
                    at = start + length
                elif tag == _OBJECT_ARRAY:
                    object_id, length, of = array.unpack_from(data, at)
                    start = at + array.size
                    at = start + length * id_bytes
                elif tag in (_PRIMITIVE_ARRAY, _ARRAY_WITHOUT_DATA):
                    object_id, length, of = primitives.unpack_from(data, at)
                    start = at + primitives.size
                    at = start + length * sizes[of] * (tag == _PRIMITIVE_ARRAY)
                elif tag == _CLASS:
                    at = self._read_class(at + 1)
                    continue
                else:
                    root_type, ids, more_bytes = _OTHERS[tag]
                    if root_type is not None:
                        self._roots[root_type].update(self._unpack("#", at + 1))
                    at += 1 + (1 + ids) * id_bytes + more_bytes
                    continue
                yield tag, object_id, of, length, start

    def _read_class(self, at: int) -> int:
        """Returns where its record ends."""
        id_bytes: int = self._id_bytes
        class_id, super_id, *_, instance_bytes, constants = self._unpack("#4x######IH", at)
        made = self._classes[class_id] = _Class(super_id, instance_bytes)
        at += 7 * id_bytes + 10
        for _ in range(constants):
            at += 3 + self._sizes[self._data[at + 2]]
        [statics], at = self._unpack("H", at), at + 2
        for _ in range(statics):
            name_id, code = self._unpack("#B", at)
            at += id_bytes + 1
            if code == _REFERENCE:
                made.statics.append((name_id, self._unpack("#", at)[0]))
            made.static_bytes += self._sizes[code]
            at += self._sizes[code]
        [count], at = self._unpack("H", at), at + 2
        pairs = self._unpack("#B" * count, at)
        made.fields = list(zip(pairs[::2], pairs[1::2], strict=True))
        return at + count * (id_bytes + 1)

    def _converted(self) -> Iterator[dict[str, Any]]:
        for class_id, each in self._classes.items():
            name = self._name(class_id)
            held = {f"{name}.{self._strings[n]}": to for n, to in each.statics if to}
            # This is how the engine learns a superclass.
            held |= {"java.lang.Class.superClass": each.super_id} if each.super_id else {}
            yield {
                "id": class_id,
                "type_id": self._type(f"java.lang.Class<{name}>", _CLASS_KIND),
                "self_size": each.static_bytes,
                "field_ids": list(map(self._field, held)),
                "object_ids": held.values(),
            }
        layouts = {class_id: self._layout(class_id) for class_id in self._classes}
        for tag, object_id, of, length, at in self._objects():
            if tag == _INSTANCE:
                type_id, size, references, field_ids, registry_size_at = layouts[of]
                targets = references.unpack_from(self._data, at)
                made = {
                    "id": object_id,
                    "type_id": type_id,
                    "self_size": size or length,
                    "field_ids": compress(field_ids, targets),
                    "object_ids": filter(None, targets),
                }
                if registry_size_at is not None:
                    [made["registry_size"]] = self._unpack("q", at + registry_size_at)
                yield made
            elif tag == _OBJECT_ARRAY:
                yield {
                    "id": object_id,
                    "type_id": self._type(self._name(of), _ARRAY_KIND),
                    "self_size": _ARRAY_HEADER_BYTES + length * self._id_bytes,
                    "object_ids": filter(None, self._unpack(f"{length}#", at)),
                }
            else:
                yield {
                    "id": object_id,
                    "type_id": self._type(f"{_PRIMITIVES[of][0]}[]", _ARRAY_KIND),
                    "self_size": _ARRAY_HEADER_BYTES + length * self._sizes[of],
                }

    def _layout(self, class_id: int) -> _Layout:
        """An instance holds its class's fields, then its superclass's, and so on."""
        form, field_ids, registry_size_at, kind = ">", [], None, _NORMAL_KIND
        lineage = [class_id]
        while (
            above := self._classes[lineage[-1]].super_id
        ) in self._classes and above not in lineage:
            lineage.append(above)
        for owner in lineage:
            owner_name = self._name(owner)
            kind = _KINDS.get(owner_name, kind)
            for name_id, code in self._classes[owner].fields:
                name = f"{owner_name}.{self._strings[name_id]}"
                if name == _REGISTRY_SIZE:
                    registry_size_at = struct.calcsize(form)
                if code == _REFERENCE:
                    field_ids.append(self._field(name))
                form += self._id if code == _REFERENCE else f"{self._sizes[code]}x"
        name = self._name(class_id)
        type_id = self._type(name, _ARRAY_KIND if name.endswith("]") else kind)
        size = self._classes[class_id].instance_bytes
        return _Layout(type_id, size, struct.Struct(form), field_ids, registry_size_at)

    def _name(self, class_id: int) -> str:
        """ART writes `a.B[]`, and a JVM `[La/B;`."""
        name = self._strings.get(self._name_ids.get(class_id, 0), "unnamed").replace("/", ".")
        element = name.lstrip("[")
        if element == name:
            return name
        primitive = next(
            (each for each, _, letter in _PRIMITIVES.values() if letter == element), ""
        )
        return (primitive or element[1:-1]) + "[]" * (len(name) - len(element))

    def _type(self, name: str, kind: int) -> int:
        return self._types.setdefault((name, kind), len(self._types) + 1)

    def _field(self, name: str) -> int:
        return self._field_ids.setdefault(name, len(self._field_ids) + 1)
