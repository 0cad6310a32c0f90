"""A crash service's JSON export, as the lines that it would have printed.

Services differ in their keys more than in their shape: some object has a list of frames, and
beside it the thread's name or the exception's class.
"""

import json
import re
from collections.abc import Iterator
from typing import Any

START = re.compile(r'\s*(?:```\w*\s*)?(?=(?:\[\s*)?\{\s*")')
_NEXT = re.compile(r"\s*")
# Keys are compared in lower case, without underscores.
_FRAME_LISTS = ("frames", "stacktrace", "stackframes", "stack")
_METHODS = ("function", "method", "methodname", "symbol")
_CLASSES = ("module", "classname", "class", "declaringclass")
_FILES = ("filename", "file")
_LINES = ("lineno", "linenumber", "linenum", "line")
_VERSIONS = ("appversion", "displayversion", "versionname", "appversionname")
# Sentry's `lock.type`.
_LOCK_VERBS = {"1": "locked", "2": "waiting on", "4": "sleeping on", "8": "waiting to lock"}

Fields = dict[str, Any]


def lines_of(text: str) -> list[str] | None:
    """None for text that is not JSON after all. It may be several documents, one after another."""
    lines: list[str] = []
    at = found.end() if (found := START.match(text)) else len(text)
    try:
        while text.startswith(("{", "["), at):
            document, at = json.JSONDecoder(strict=False).raw_decode(text, at)
            lines += _walk(document)
            at = found.end() if (found := _NEXT.match(text, at)) else at
    except (ValueError, RecursionError):
        return None
    return [*lines, *text[at:].splitlines()]


def _walk(value: Any, key: str = "") -> Iterator[str]:
    if isinstance(value, list):
        for each in value:
            yield from _walk(each, key)
    elif isinstance(value, dict):
        yield from _object(_fields(value), key)
    elif isinstance(value, str):
        if key in _VERSIONS or (key == "release" and "@" in value):
            yield f"App version: {value.rpartition('@')[2].partition('+')[0]}"
        elif key == "message" or "\n" in value:
            yield from value.splitlines()


def _object(fields: Fields, key: str) -> Iterator[str]:
    if key == "app" and "version" in fields:
        yield f"App version: {fields['version']}"
    if frames := _frames(fields):
        yield _header(fields, key)
        for frame in frames:
            yield from _frame(_fields(frame)) if isinstance(frame, dict) else [str(frame)]
        return
    # What was thrown comes first, since it says what the threads were dumped for.
    for name in sorted(fields, key=lambda name: "thread" in name):
        is_wrapper = name in ("values", "data")
        yield from _walk(fields[name], _text(fields, "type") or key if is_wrapper else name)


def _frames(fields: Fields) -> list[Any]:
    """Innermost first."""
    for key in _FRAME_LISTS:
        value = fields.get(key)
        if isinstance(value, dict) and isinstance(value.get("frames"), list):
            return list(reversed(value["frames"]))  # as Sentry orders them
        if value and isinstance(value, list):
            return value
    return []


def _header(fields: Fields, key: str) -> str:
    thrown = _text(fields, "errorclass", "type", "exceptiontype")
    if thrown and "thread" not in key:
        message = _text(fields, "value", "message", "errormessage", "exceptionmessage")
        return f"{thrown}: {message}".replace("\n", " ")
    name = "main" if fields.get("main") is True else _text(fields, "name", "threadname", "title")
    number = _text(fields, "id", "threadid")
    tid = f" tid={number}" if number.isdigit() else ""
    return f'"{name}" prio=5{tid} {_text(fields, "state", "threadstate")}' if name else "Stack:"


def _frame(fields: Fields) -> Iterator[str]:
    method, owner = _text(fields, *_METHODS), _text(fields, *_CLASSES)
    function = f"{owner}.{method}" if owner and not method.startswith(f"{owner}.") else method
    if re.fullmatch(r"[\w$-]+(?:\.[\w$<>-]+)+", function):
        yield f"at {function}({_text(fields, *_FILES)}:{_text(fields, *_LINES) or -1})"
    elif module := _text(fields, "package", "library", "binaryname", *_FILES):
        yield f"#01 pc 0 {module} ({method})"
    else:
        yield f"at {function}()"
    lock = _fields(fields["lock"]) if isinstance(fields.get("lock"), dict) else {}
    if verb := _LOCK_VERBS.get(_text(lock, "type")):
        name = ".".join(filter(None, (_text(lock, "packagename"), _text(lock, "classname"))))
        holder = f" held by thread {lock['threadid']}" if lock.get("threadid") else ""
        yield f"- {verb} <{_text(lock, 'address')}> (a {name}){holder}"


def _fields(value: Fields) -> Fields:
    return {key.lower().replace("_", ""): each for key, each in value.items()}


def _text(fields: Fields, *keys: str) -> str:
    values = (fields.get(key) for key in keys)
    return next((str(each) for each in values if each and isinstance(each, str | int)), "")
