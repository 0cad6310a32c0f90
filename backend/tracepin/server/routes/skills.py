"""The skills that ship with Tracepin."""

from fastapi import APIRouter

from tracepin.domain.model import Model
from tracepin.skills.catalog import Catalog
from tracepin.skills.skill import Skill

router = APIRouter(prefix="/skills", tags=["Skills"])


class SkillEntry(Model):
    id: str
    title: str
    description: str
    scene: str | None
    needs: list[str]


class SkillList(Model):
    skills: list[SkillEntry]


@router.get("")
def list_skills() -> SkillList:
    skills = Catalog().skills.values()
    return SkillList(skills=[SkillEntry.model_validate(vars(skill)) for skill in skills])


@router.get("/{skill_id}")
def get_skill(skill_id: str) -> Skill:
    """Its parameters, columns and SQL."""
    return Catalog().get(skill_id)
