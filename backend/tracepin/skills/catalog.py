"""Reads and checks skill files: ours, and those of the folders that a user names."""

import difflib
import re
import tomllib
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from tracepin.bundled import bundled
from tracepin.domain.errors import BadInput, NotFound
from tracepin.domain.model import problems_of
from tracepin.skills import parameters
from tracepin.skills.skill import Need, Scene, Skill

# A comment that holds TOML: `/* skill`, or `/* table NAME` followed by that table's SQL.
_BLOCK = re.compile(r"^/\* *(skill|table +\w+)[ \t]*\n(.*?)^\*/", re.DOTALL | re.MULTILINE)
# Editors and macOS leave hidden files of their own beside them.
_FILES = "[!.]*.sql"


class Catalog:
    def __init__(self, folders: Sequence[Path] = ()) -> None:
        self.skills = dict(_bundled_skills())
        for folder in folders:
            files = sorted(folder.rglob(_FILES))
            if not files:
                raise BadInput(f"There are no *.sql skill files in {folder}. Correct --skills.")
            for skill in map(load_skill, files):
                if skill.id in self.skills:
                    raise BadInput(f"There are two skills called {skill.id}. Rename your file.")
                self.skills[skill.id] = skill

    def get(self, skill_id: str) -> Skill:
        if skill_id not in self.skills:
            close = difflib.get_close_matches(skill_id, self.skills, n=1)
            hint = f"Did you mean {close[0]}?" if close else "`tracepin skill list` names them."
            raise NotFound(f"There is no skill `{skill_id}`. {hint}")
        return self.skills[skill_id]

    def of_scene(self, scene: str) -> list[Skill]:
        return [skill for skill in self.skills.values() if skill.scene == scene]


def load_skill(file: Path) -> Skill:
    try:
        return _parse(file.stem, file.read_text(encoding="utf-8-sig"))
    except ValidationError as error:
        problem = problems_of(error)
    except OSError as error:
        problem = str(error.strerror)
    except (ValueError, RecursionError, BadInput) as error:
        problem = str(error).rstrip(".")
    raise BadInput(
        f"{file.name} is not a valid skill: {problem}. See docs/skills.md.", code="BAD_SKILL"
    )


@cache
def scenes() -> dict[str, Scene]:
    return {name: Scene(**fields) for name, fields in data_file("scenes.toml").items()}


@cache
def needs() -> dict[str, Need]:
    return {name: Need(**fields) for name, fields in data_file("needs.toml").items()}


def data_file(name: str) -> dict[str, Any]:
    return tomllib.loads((bundled("skills") / name).read_text(encoding="utf-8"))


@cache
def _bundled_skills() -> dict[str, Skill]:
    files = sorted(bundled("skills").glob(f"*/{_FILES}"))
    return {file.stem: load_skill(file) for file in files if file.parent.name != "library"}


def _parse(skill_id: str, text: str) -> Skill:
    _, *parts = _BLOCK.split(text)
    blocks = list(zip(parts[::3], parts[1::3], parts[2::3], strict=True))
    if [title == "skill" for title, _, _ in blocks] != [True] + [False] * (len(blocks) - 1):
        raise ValueError(
            "it must begin with one `/* skill` comment, and go on with `/* table NAME`"
        )
    tables = [
        {**tomllib.loads(declared), "name": title.split()[1], "sql": sql.strip()}
        for title, declared, sql in blocks[1:]
    ]
    skill = Skill.model_validate({**tomllib.loads(blocks[0][1]), "id": skill_id, "tables": tables})
    _check(skill)
    return skill


def _check(skill: Skill) -> None:
    if skill.scene and skill.scene not in scenes():
        raise ValueError(f"the scene must be one of {', '.join(scenes())}")
    if unknown := set(skill.needs) - needs().keys():
        raise ValueError(f"`{min(unknown)}` is not one of the needs {', '.join(needs())}")
    if len({table.name for table in skill.tables}) < len(skill.tables):
        raise ValueError("two tables have the same name")
    if taken := skill.parameters.keys() & set(parameters.IMPLICIT):
        raise ValueError(f"every skill has ${min(taken)} already")
    used = parameters.used_in("\n".join(table.sql for table in skill.tables))
    if undeclared := used - skill.parameters.keys() - set(parameters.IMPLICIT):
        raise ValueError(f"the SQL uses ${min(undeclared)}, which is not declared")
    if unused := {n for n, each in skill.parameters.items() if not each.for_breakdown} - used:
        raise ValueError(f"the SQL never uses ${min(unused)}")
    if skill.scene:
        parameters.values_for(skill, {})  # a scene runs it with no arguments
