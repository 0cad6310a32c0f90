"""Adds one entry to a host's settings. Every other byte stays, comments included."""

import json
import re
import tomllib
from typing import Any

Entry = dict[str, Any]

_STRING = r'"(?:\\.|[^"\\])*"'
_COMMENT = re.compile(rf"({_STRING})|//[^\r\n]*|/\*[\s\S]*?\*/|\A\ufeff")
_LAST_COMMA = re.compile(rf"({_STRING})|,(?=\s*[]}}])")
_TOKEN = re.compile(rf"(?P<key>{_STRING})\s*:\s*|{_STRING}|[][{{}}]")


def with_entry(text: str, key: str, name: str, entry: Entry, *, is_toml: bool) -> str:
    """The same text if it has an entry of that name. Raises ValueError for what it cannot read."""
    read, add = (_read_toml, _add_to_toml) if is_toml else (_read_json, _add_to_json)
    settings = read(text)
    if not isinstance(settings, dict) or not isinstance(servers := settings.get(key, {}), dict):
        raise ValueError(f"`{key}` is not a table of servers")
    if name in servers:
        return text
    line_end = "\r\n" if "\r\n" in text else "\n"
    added = add(text, key, name, entry, line_end)
    if read(added) != {**settings, key: {**servers, name: entry}}:
        raise ValueError("an entry cannot be added without changing the rest")
    return added


def _read_toml(text: str) -> object:
    return tomllib.loads(text.removeprefix("\ufeff"))


def _add_to_toml(text: str, key: str, name: str, entry: Entry, line_end: str) -> str:
    values = (f"{each} = {json.dumps(value, ensure_ascii=False)}" for each, value in entry.items())
    gap = [""] * (bool(text.strip()) + bool(text and not text.endswith("\n")))
    return text + line_end.join([*gap, f"[{key}.{name}]", *values, ""])


def _read_json(text: str) -> object:
    return json.loads(_blanked(text).strip() or "{}")


def _add_to_json(text: str, key: str, name: str, entry: Entry, line_end: str) -> str:
    if not _blanked(text).strip():
        text += line_end * ("/" in text) + "{}" + line_end
    plain = _blanked(text)
    indent = found[1] if (found := re.search(r'\n([ \t]+)"', plain)) else "  "
    at, depth, member = plain.index("{") + 1, 1, {key: {name: entry}}
    if (servers_at := _value_of(key, plain)) is not None:
        at, depth, member = servers_at + 1, 2, {name: entry}
    margin = line_end + indent * (depth - 1)
    lines = json.dumps(member, indent=indent, ensure_ascii=False).split("\n")[1:-1]
    is_empty = plain[at:].lstrip().startswith("}")
    ending = margin * (plain[at] == "}") if is_empty else ","
    return text[:at] + "".join(margin + line for line in lines) + ending + text[at:]


def _value_of(key: str, plain: str) -> int | None:
    """Where the value of a key of the outermost object starts."""
    depth = 0
    for token in _TOKEN.finditer(plain):
        depth += (token[0] in "{[") - (token[0] in "}]")
        if depth == 1 and token["key"] and json.loads(token["key"]) == key:
            return token.end()
    return None


def _blanked(text: str) -> str:
    """Editors allow comments and a last comma. With spaces in their place, it is plain JSON."""
    for extra in (_COMMENT, _LAST_COMMA):
        text = extra.sub(lambda found: found[1] or " " * len(found[0]), text)
    return text
