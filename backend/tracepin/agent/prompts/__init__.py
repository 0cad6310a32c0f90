"""What models are told, as Markdown. A line `{name}` in one file stands for all of another."""

import re
from importlib.resources import files


def prompt(name: str) -> str:
    text = (files(__name__) / f"{name}.md").read_text(encoding="utf-8").strip()
    return re.sub(r"^\{(\w+)}$", lambda other: prompt(other[1]), text, flags=re.MULTILINE)
