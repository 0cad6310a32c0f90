"""Rewrites the reference at the end of docs/skills.md from the skill files."""

from collections.abc import Iterator
from pathlib import Path

from tracepin.skills.catalog import Catalog, needs, scenes
from tracepin.skills.skill import Skill

PAGE = Path(__file__).parent.parent / "docs" / "skills.md"
MARK = "<!-- The rest is written by scripts/document_skills.py. -->"


def page() -> str:
    written = PAGE.read_text(encoding="utf-8").partition(MARK)[0]
    return written + "\n".join([MARK, *_reference()]) + "\n"


def _reference() -> Iterator[str]:
    yield from [
        "",
        "## Needs",
        "",
        "| Need | The trace must hold | Record scene |",
        "|---|---|---|",
    ]
    yield from (f"| `{name}` | {need.what} | `{need.record}` |" for name, need in needs().items())
    titles = {name: f"Scene `{name}`: {scene.title}" for name, scene in scenes().items()}
    for scene, title in {**titles, None: "Skills that run only by name"}.items():
        yield from ["", f"## {title}"]
        for skill in Catalog().skills.values():
            if skill.scene == scene:
                yield from _skill(skill)


def _skill(skill: Skill) -> Iterator[str]:
    yield from ["", f"### `{skill.id}`", "", skill.description, ""]
    facts = {
        "Needs": skill.needs,
        "Tables": [table.name for table in skill.tables],
        "Figures": [f"{skill.scene}.{name}" for table in skill.tables for name in table.figures],
    }
    yield " ".join(
        f"{heading}: {', '.join(f'`{name}`' for name in names)}."
        for heading, names in facts.items()
        if names
    )
    if skill.parameters:
        yield from ["", "| Parameter | Default | Meaning | Source |", "|---|---|---|---|"]
    for name, each in skill.parameters.items():
        default = "" if each.default is None else str(each.default).removesuffix(".0")
        yield f"| `{name}` | {default} | {each.description} | {each.source or ''} |"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8", newline="\n")
