"""A run freezes its skills when it starts, so none of this affects one that is under way."""

from collections.abc import Mapping
from typing import Annotated, Any

from django.db import transaction
from pydantic import AfterValidator, Field

from workspaces.actions.audit import audit
from workspaces.actions.renaming import renamed
from workspaces.actions.rows import lock, unique
from workspaces.errors import Invalid
from workspaces.models import Membership, Role, Skill
from workspaces.skill_files import read_skill
from workspaces.text_files import Unreadable, decode, tidy
from workspaces.validation import Input, Name, parse


def _check_name(name: str) -> str:
    if "," in name or not name.isprintable():
        raise ValueError("Use one line without commas: they separate the skills of a run.")
    return name


SkillName = Annotated[Name, AfterValidator(_check_name)]
Description = Annotated[str, Field(max_length=2000), AfterValidator(tidy)]
Content = Annotated[str, Field(min_length=1, max_length=100_000), AfterValidator(tidy)]


class SkillChange(Input):
    name: SkillName | None = None
    description: Description | None = None
    content: Content | None = None


class NewSkill(SkillChange):
    name: SkillName
    content: Content


class SkillImport(Input):
    text: str = Field(description="The text of a SKILL.md.")
    name: str = Field("", description="Blank: the front matter's name, or else the heading.")
    replace: bool = Field(False, description="Overwrite a skill of the same name.")


@transaction.atomic
def create_skill(actor: Membership, data: Mapping[str, Any]) -> Skill:
    actor.require(Role.MEMBER)
    skill = Skill(workspace=actor.workspace)
    _apply(parse(NewSkill, data), skill)
    audit(actor, "skill.created", skill)
    return skill


@transaction.atomic
def change_skill(actor: Membership, skill: Skill, data: Mapping[str, Any]) -> None:
    actor.require(Role.MEMBER)
    lock(skill)
    old_name = skill.name
    _apply(parse(SkillChange, data), skill)
    if skill.name != old_name:
        renamed.send(Skill, actor=actor, row=skill, old_name=old_name)
    audit(actor, "skill.changed", skill)


@transaction.atomic
def delete_skill(actor: Membership, skill: Skill) -> None:
    actor.require(Role.MEMBER)
    audit(actor, "skill.deleted", skill)
    skill.delete()


def import_skill(actor: Membership, data: Mapping[str, Any], file: bytes | None = None) -> Skill:
    """The SKILL.md is either `file` or the `text` in `data`."""
    actor.require(Role.MEMBER)
    request = parse(SkillImport, data if file is None else {**data, "text": ""})
    fields = _fields_of(request, file)
    namesakes = Skill.objects.filter(workspace=actor.workspace, name=fields["name"])
    if request.replace and (skill := namesakes.first()):
        change_skill(actor, skill, fields)
        return skill
    return create_skill(actor, fields)


def _fields_of(request: SkillImport, file: bytes | None) -> dict[str, Any]:
    try:
        found = read_skill(request.text if file is None else decode(file))
    except Unreadable as problem:
        raise Invalid({"text" if file is None else "file": str(problem)}) from None
    if not (name := request.name or found.name):
        raise Invalid({"name": "Give a name. The file has none in its front matter or heading."})
    return parse(NewSkill, found._asdict() | {"name": name}).model_dump()


def _apply(change: SkillChange, skill: Skill) -> None:
    for name, value in change.model_dump(exclude_none=True).items():
        setattr(skill, name, value)
    with unique("name", f"A skill named {skill.name} exists already."):
        skill.save()
