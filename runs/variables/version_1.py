"""Version 1 stored and exported `env` as it was typed, if it held a tag or belonged to a step."""

import re
from collections.abc import Mapping
from typing import Any

from runs.models.env_lines import as_text


def with_env_as_object(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Its lines knew neither escapes nor comments at their end, so dotenv would change them."""
    env = settings.get("env")
    if isinstance(env, dict):
        return {**settings, "env": {name: as_text(value) for name, value in env.items()}}
    if not isinstance(env, str):
        return dict(settings)
    lines = (line.strip().removeprefix("export ") for line in env.lstrip("\ufeff").splitlines())
    pairs = [line.partition("=") for line in lines if line and not line.startswith("#")]
    if not (pairs and all(equals for _, equals, _ in pairs)):
        return dict(settings)
    return {**settings, "env": {name.strip(): _unquoted(value) for name, _, value in pairs}}


def _unquoted(value: str) -> str:
    return re.sub(r"""^(["'])(.*)\1$""", r"\2", value.strip())
