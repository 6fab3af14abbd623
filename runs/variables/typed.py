"""A form that is refused comes back without the secrets that were typed into it."""

import re

from pydantic.alias_generators import to_snake

from runs.models.env_lines import bindings_in, is_faulty
from runs.models.setting_types import ENTER_AGAIN
from runs.models.settings import Settings
from runs.variables.recognition import examine

_JSON_MEMBER = re.compile(r'("(\w+)"\s*:\s*")((?:\\.|[^"\\\n])*)')
_HOLDERS_OF_SECRETS = ("env", "setupCommand", "verifyCommand")


def lines_without_secrets(text: str) -> str:
    """A line that cannot be read goes too, since it may be a secret that lost its name."""
    return "".join(
        f"{ENTER_AGAIN}\n" if is_faulty(one) else _line(one.key, one.value, one.original.string)
        for one in bindings_in(text)
    )


def json_without_secrets(text: str) -> str:
    """It works on JSON with a mistake too, which is the usual reason for a refusal."""

    def member(found: re.Match[str]) -> str:
        start, name, value = found.groups()
        lines = value.replace(r"\n", "\n")
        is_secret = name in _HOLDERS_OF_SECRETS or not _is_setting(name)
        return start + ENTER_AGAIN if is_secret and _holds_secret(name, lines) else found[0]

    return _JSON_MEMBER.sub(member, text)


def _is_setting(name: str) -> bool:
    """`modelCredential` names a stored key, and is none itself."""
    return to_snake(name) in Settings.model_fields and name[0].islower()


def _line(name: str | None, value: str | None, original: str) -> str:
    return f"{name}={ENTER_AGAIN}\n" if name and _holds_secret(name, value or "") else original


def _holds_secret(name: str, value: str) -> bool:
    return examine(name, value).shown != value
