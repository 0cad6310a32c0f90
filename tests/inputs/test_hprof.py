import gzip
import struct

from pytest import mark

OBJECT, INT, LONG, BYTE = 2, 10, 11, 8
REGISTRY = "libcore.util.NativeAllocationRegistry"


def heap_dump(id_form="I", array_class="java.lang.Object[]"):
    """`Shop.cache` holds an array with a bitmap and a weak reference, which holds 999 bytes."""
    strings, loads = {}, []

    def pack(form, *values):
        return struct.pack(">" + form.replace("#", id_form), *values)

    def string(text):
        return strings.setdefault(text, len(strings) + 1)

    def kind(class_id, name, above=0, fields=(), statics=()):
        loads.append(pack("I#I#", class_id, class_id, 0, string(name)))
        return (
            pack("B#I######IH", 0x20, class_id, 0, above, 0, 0, 0, 0, 0, 24, 0)
            + pack("H", len(statics))
            + b"".join(pack("#B#", string(field), OBJECT, to) for field, to in statics)
            + pack("H", len(fields))
            + b"".join(pack("#B", string(field), code) for field, code in fields)
        )

    def instance(object_id, class_id, form="", *values):
        data = pack(form, *values)
        return pack("B#I#I", 0x21, object_id, 0, class_id, len(data)) + data

    # As in ART's dumps, an object may come before its class.
    objects = [
        pack("B#II#####", 0x22, 100, 0, 4, 2, 101, 0, 102, 777),
        instance(101, 5),
        instance(102, 4, "i#", 7, 103),
        pack("B#IIB", 0x23, 103, 0, 999, BYTE) + bytes(999),
        instance(104, 6, "##", 105, 101),
        instance(105, 7, "#", 106),
        instance(106, 8, "q", 5_000_000),
    ]
    classes = [
        kind(1, "com.example.Shop", statics=[("cache", 100)]),
        kind(2, array_class),
        kind(3, "java.lang.ref.Reference", fields=[("referent", OBJECT)]),
        kind(4, "java.lang.ref.WeakReference", 3, [("age", INT)]),
        kind(5, "android.graphics.Bitmap"),
        kind(6, "sun.misc.Cleaner", 3, [("thunk", OBJECT)]),
        kind(7, f"{REGISTRY}$CleanerThunk", fields=[("this$0", OBJECT)]),
        kind(8, REGISTRY, fields=[("size", LONG)]),
        pack("B#", 0x05, 1),
    ]
    records = [
        *((0x01, pack("#", number) + text.encode()) for text, number in strings.items()),
        *((0x02, load) for load in loads),
        *((0x1C, b"".join(segment)) for segment in (objects, classes)),
        (0x2C, b""),
    ]
    header = b"JAVA PROFILE 1.0.3\0" + pack("IQ", struct.calcsize(id_form), 0)
    return header + b"".join(pack("B4xI", tag, len(body)) + body for tag, body in records)


@mark.parametrize("how", [("I", "java.lang.Object[]"), ("Q", "[Ljava/lang/Object;")])
def test_strong_references_and_native_memory_are_kept(loaded, how):
    reachable = loaded(heap_dump(*how)).rows(
        """SELECT c.name, native_size FROM heap_graph_object o
           JOIN heap_graph_class c ON c.id = type_id WHERE reachable AND self_size >= 0"""
    )
    assert dict(reachable) == {
        "java.lang.Class<com.example.Shop>": 0,
        "java.lang.Object[]": 0,
        "android.graphics.Bitmap": 5_000_000,
        "java.lang.ref.WeakReference": 0,
    }


def test_the_field_that_holds_an_array_answers_for_its_elements(analyse, tmp_path):
    (tmp_path / "heap.hprof").write_bytes(heap_dump())
    [claim] = analyse(tmp_path / "heap.hprof").claims
    assert claim.text.startswith("`com.example.Shop.cache` keeps 4.8 MiB alive")


def test_a_dump_that_is_cut_or_damaged_is_refused(refused):
    assert "cut short" in refused(heap_dump()[:-500]).message
    assert "cut short" in refused(heap_dump()[:-9]).message
    unknown_record = heap_dump().replace(b"\x05\0\0\0\x01\x2c", b"\x77\0\0\0\x01\x2c")
    assert "a heap dump that is damaged" in refused(unknown_record).message


def test_a_real_dump_keeps_every_object(corpus, loaded):
    trace = loaded(gzip.compress((corpus / "leakcanary-service-binder.hprof").read_bytes(), 1))
    assert trace.one("SELECT count() FROM heap_graph_object") == 44_418
    assert not trace.rows("SELECT name FROM stats WHERE value AND severity != 'info'")
