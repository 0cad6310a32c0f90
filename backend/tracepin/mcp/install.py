"""Sets a project up for coding agents: the skill, and an entry that starts our server.

These files get committed, so nothing in them is a consent or a key.
"""

import os
import shutil
import sys
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Literal

from pydantic import Field

from tracepin.agent.prompts import prompt
from tracepin.domain.errors import BadInput
from tracepin.domain.model import Model
from tracepin.mcp.config_text import Entry, with_entry
from tracepin.store.files import write_whole

_NAME = "tracepin"


class _Host(Model):
    servers: str
    key: str
    skills: str = ".agents/skills"
    source: str = "."
    entry: Entry = Field(default_factory=dict)
    has_one_command_list: bool = False

    def entry_for(self, program: Sequence[str]) -> Entry:
        words = [*program, "mcp", "--source", self.source]
        if self.has_one_command_list:
            return {**self.entry, "command": words}
        return {**self.entry, "command": words[0], "args": words[1:]}


@dataclass(frozen=True)
class Change:
    # From the project's folder.
    path: str
    # `keep`: it has an entry or a skill of our name already.
    action: Literal["create", "add", "replace", "keep"]
    text: str
    # None for the skill.
    entry: Entry | None = None


def plan(
    project: Path, host_names: Sequence[str], program: Sequence[str], *, update_skill: bool
) -> list[Change]:
    """Raises, before anything is written, if one of the files cannot be changed safely."""
    if not project.is_dir():
        raise BadInput(f"{project} is not a folder. Give the folder of the app's project.")
    table = tomllib.loads((files(__package__) / "hosts.toml").read_text(encoding="utf-8"))
    if unknown := [each for each in host_names if each not in table]:
        raise BadInput(f"There is no host `{unknown[0]}`. Choose among: {', '.join(table)}.")
    hosts = [_Host.model_validate(table[each]) for each in dict.fromkeys(host_names or table)]
    skills = dict.fromkeys(f"{host.skills}/{_NAME}/SKILL.md" for host in hosts)
    return [
        *(_skill(project, path, update_skill) for path in skills),
        *(_entry(project, host, program) for host in hosts),
    ]


def carry_out(project: Path, changes: Sequence[Change]) -> None:
    for change in changes:
        if change.action != "keep":
            file = (project / change.path).resolve()
            file.parent.mkdir(parents=True, exist_ok=True)
            write_whole(file, change.text.encode())


def this_program() -> list[str]:
    """By its bare name where that works, since then the entry works for the whole team."""
    if shutil.which(_NAME):
        return [_NAME]
    checkout = os.environ.get("_TRACEPIN_CHECKOUT")
    return [f"{checkout}/start.sh"] if checkout else [sys.executable, "-P", "-m", _NAME]


def _skill(project: Path, path: str, is_update: bool) -> Change:
    old, new = _text_of(project, path), f"{prompt('skill')}\n"
    if old is None:
        return Change(path, "create", new)
    return Change(path, "replace" if is_update and old != new else "keep", new)


def _entry(project: Path, host: _Host, program: Sequence[str]) -> Change:
    path, entry = host.servers, host.entry_for(program)
    if (project / f"{path}c").is_file():  # such as opencode.jsonc
        path += "c"
    old = _text_of(project, path)
    try:
        new = with_entry(old or "", host.key, _NAME, entry, is_toml=path.endswith(".toml"))
    except ValueError as error:
        raise _unusable(path, str(error)) from error
    return Change(path, "create" if old is None else "keep" if new == old else "add", new, entry)


def _text_of(project: Path, path: str) -> str | None:
    file = (project / path).resolve()
    if not file.is_relative_to(project.resolve()):
        raise _unusable(path, "it is a link that leads out of the project")
    try:
        return file.read_bytes().decode()
    except FileNotFoundError:
        return None
    except UnicodeDecodeError as error:
        raise _unusable(path, "it is not UTF-8") from error
    except OSError as error:
        raise _unusable(path, error.strerror or "it cannot be read") from error


def _unusable(path: str, cause: str) -> BadInput:
    return BadInput(
        f"{path} cannot be changed: {cause}. Nothing was written. Mend it, or choose the other "
        "hosts with --host.",
        code="HOST_SETTINGS_UNUSABLE",
    )
