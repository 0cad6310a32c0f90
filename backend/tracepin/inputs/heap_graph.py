"""The messages of Perfetto's heap_graph.proto that we write. The `perfetto` package lacks them."""

from functools import cache
from typing import Any

# By message: each field's name, number and type. A list stands for a repeated field.
_MESSAGES: dict[str, list[tuple[str, int, str | list[str]]]] = {
    "Trace": [("packet", 1, ["Packet"])],
    "Packet": [("timestamp", 8, "uint64"), ("sequence_id", 10, "uint64"), ("graph", 56, "Graph")],
    "Graph": [
        ("pid", 1, "uint64"),
        ("objects", 2, ["Object"]),
        ("field_names", 4, ["Name"]),
        ("continued", 5, "bool"),
        ("index", 6, "uint64"),
        ("roots", 7, ["Root"]),
        ("types", 9, ["Type"]),
    ],
    "Object": [
        ("id", 1, "uint64"),
        ("type_id", 2, "uint64"),
        ("self_size", 3, "uint64"),
        ("field_ids", 4, ["uint64"]),
        ("object_ids", 5, ["uint64"]),
        ("registry_size", 8, "int64"),
    ],
    "Name": [("id", 1, "uint64"), ("text", 2, "string")],
    "Root": [("object_ids", 1, ["uint64"]), ("root_type", 2, "uint64")],
    "Type": [("id", 1, "uint64"), ("name", 3, "string"), ("kind", 7, "uint64")],
}


@cache
def trace_class() -> Any:
    from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

    file = descriptor_pb2.FileDescriptorProto(name="heap_graph.proto", syntax="proto3")
    for message_name, fields in _MESSAGES.items():
        message: Any = file.message_type.add(name=message_name)
        for name, number, declared in fields:
            kind = declared[0] if isinstance(declared, list) else declared
            field = message.field.add(name=name, number=number)
            field.label = field.LABEL_OPTIONAL if kind is declared else field.LABEL_REPEATED
            if kind in _MESSAGES:
                field.type, field.type_name = field.TYPE_MESSAGE, kind
            else:
                field.type = getattr(field, f"TYPE_{kind.upper()}")
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("Trace"))
