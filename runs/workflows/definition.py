"""What a workflow may say, and the check that its tags can all be filled."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Annotated, Any, NamedTuple
from uuid import UUID

from pydantic import Field, StrictBool, ValidationError, field_validator

from runs.actions import tags
from runs.actions.blocks import carry_secrets, check_settings, override, split_secrets
from runs.models.settings import Secrets
from runs.variables.hiding import Hidden
from runs.workflows.models import StepTerms, WorkflowStep
from workspaces.errors import Invalid, Refusal
from workspaces.redaction import Labelled
from workspaces.validation import Input, Name, Schema, describe_errors

MOST_STEPS, MOST_ITEMS, MOST_AT_ONCE = 20, 100, 10


class Terms(Input):
    name: str = Field(description="Later steps read this one's answer as `<NAME.output>`.")
    settings: dict[str, Any] = Field({}, repr=False, description="Override the block's.")
    for_each: Any = Field(None, description="A list, or a tag that gives one: one run for each.")
    concurrency: int = Field(1, ge=1, le=MOST_AT_ONCE, description="1: the items go in turn.")
    max_items: int = Field(20, ge=1, le=MOST_ITEMS, description="A longer list fails the step.")
    continue_on_failure: StrictBool = False

    @field_validator("name")
    @classmethod
    def _check_name(cls, name: str) -> str:
        if not re.fullmatch(r"[a-z][a-z0-9_-]{0,39}", name):
            raise ValueError(
                "Use up to 40 small letters, digits, - and _, and begin with a letter."
            )
        if name in (tags.START, tags.LOOP):
            raise ValueError(f"<{name}.…> has a meaning of its own. Choose another name.")
        return name

    @field_validator("settings")
    @classmethod
    def _check_settings(cls, given: dict[str, Any]) -> dict[str, Any]:
        settings, secrets = split_secrets(given)
        if secrets:
            raise ValueError(f"A step holds no secret. Put {min(secrets)} into its block.")
        return settings

    @field_validator("for_each")
    @classmethod
    def _check_for_each(cls, items: Any) -> Any:
        items = (items.strip() or None) if isinstance(items, str) else items
        if not (items is None or isinstance(items, list) or tags.is_one_tag(items)):
            raise ValueError("Give a list, or one tag that gives a list, such as <start.items>.")
        return items


class NewStep(Terms):
    block_id: UUID


Description = Annotated[str, Field(max_length=2000)]


class WorkflowChange(Input):
    """Whatever is left out stays as it is."""

    name: Name | None = None
    description: Description | None = None
    steps: list[NewStep] | None = Field(None, min_length=1, max_length=MOST_STEPS)


class NewWorkflow(WorkflowChange):
    name: Name
    steps: list[NewStep] = Field(min_length=1, max_length=MOST_STEPS)


def terms_of(step: StepTerms | Terms) -> dict[str, Any]:
    return {name: getattr(step, name) for name in Terms.model_fields}


def parse_placed(schema: type[Schema], data: Mapping[str, Any]) -> Schema:
    """Like `parse`, but names a mistake by its whole path, such as steps[2].name."""
    try:
        return schema.model_validate(data, by_name=False)
    except ValidationError as error:
        placed = ({**one, "loc": [_path(one["loc"])]} for one in error.errors())
        raise Invalid(describe_errors(placed)) from None


def _path(parts: Sequence[int | str]) -> str:
    path = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in parts)
    return path.removeprefix(".") or "body"


@contextmanager
def at(place: str) -> Iterator[None]:
    """Say where in a larger whole the fields of a refusal are."""
    try:
        yield
    except Refusal as refusal:
        if not refusal.fields:
            raise
        raise Invalid({f"{place}.{name}": why for name, why in refusal.fields.items()}) from None


class Merged(NamedTuple):
    settings: dict[str, Any]  # with the real values of its secret variables
    secrets: Secrets  # those of the block's that go with them
    known: list[Labelled]


def merge(step: WorkflowStep) -> Merged:
    """What a step runs with."""
    block, own = step.block, Hidden.unsealed(step.hidden_sealed)
    settings, of_block = override(block, own.reveal(step.settings))
    check_settings(settings)
    secrets = carry_secrets(block.reveal(), block.settings, step.settings)
    return Merged(settings, secrets, [*of_block.secrets, *own.secrets])


def check_step(step: StepTerms, settings: Mapping[str, Any], earlier: Sequence[str]) -> None:
    if step.name in earlier:
        raise Invalid({"name": f"An earlier step is named {step.name} too."})
    if isinstance(step.for_each, list) and len(step.for_each) > step.max_items:
        raise Invalid({"maxItems": f"The list has {len(step.for_each)} items. Allow as many."})
    if isinstance(step.for_each, str):
        _check_tag("forEach", tags.Tag.of(step.for_each), earlier, in_loop=False)
    for setting, value in settings.items():
        for tag in tags.find_tags(value, [*earlier, step.name]):
            _check_tag(f"settings.{setting}", tag, earlier, in_loop=step.is_loop)


def _check_tag(field: str, tag: tags.Tag, earlier: Sequence[str], *, in_loop: bool) -> None:
    if tag.source == tags.START:
        return
    if tag.source == tags.LOOP and not in_loop:
        raise Invalid({field: f"{tag} has a value only in the settings of a step that repeats."})
    if tag.source not in (tags.LOOP, *earlier):
        raise Invalid({field: f"{tag} needs an earlier step named {tag.source}."})
    known = tags.LOOP_VALUES if tag.source == tags.LOOP else tags.STEP_VALUES
    if tag.path[0] not in known:
        raise Invalid({field: f"There is no {tag}. Choose from {', '.join(known)}."})
