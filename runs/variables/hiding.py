"""Splits settings, or an input, into what is stored readable and what is sealed.

The readable half has `[redacted]` wherever a secret stood. Sent back unchanged, such a text
stands for the sealed one, so that a block can be edited without typing its secrets again.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any, Self

from runs.models.settings import Settings
from runs.variables.recognition import examine
from workspaces.credentials.sealing import Unreadable, seal, unseal
from workspaces.errors import Invalid
from workspaces.redaction import REDACTED, Labelled, Redactor
from workspaces.validation import Record, parse

_COMMANDS = ("setupCommand", "verifyCommand")
# The model or GitHub gets these, so a secret that was pasted into one is not even kept.
_PROSE = ("task", "prTitle", "prBody", "commitMessage")

Path = tuple[str, ...]


class Hidden(Record):
    texts: dict[str, str] = {}  # the real ones, by their place, such as env.NPM_TOKEN
    secrets: list[Labelled] = []

    @classmethod
    def unsealed(cls, sealed: str) -> Self:
        return cls.model_validate_json(unseal(sealed).get("hidden", "{}"))

    @classmethod
    def if_readable(cls, sealed: str) -> Self:
        """For a caller that must go on after an encryption key was lost."""
        with suppress(Unreadable):
            return cls.unsealed(sealed)
        return cls()

    def sealed(self) -> str:
        return seal({"hidden": self.model_dump_json()}) if self.texts else ""

    def reveal(self, shown: Any) -> Any:
        return self.keep_in(shown, shown)

    def keep_in(self, given: Any, shown: Any) -> Any:
        """`given`, with the real text in each place where it still says what `shown` says."""
        before = dict(_texts_in(shown))

        def real(path: Path, text: str) -> str:
            is_unchanged = REDACTED in text and before.get(path) == text
            return self.texts.get(".".join(path), text) if is_unchanged else text

        return _map_texts(given, real) if self.texts else given

    def lost_in(self, real: Any) -> list[str]:
        """The places whose text was changed around its secret, which it therefore does not keep."""
        places = (".".join(path) for path, text in _texts_in(real) if REDACTED in text)
        return [place for place in places if place in self.texts]


def with_variables_read(settings: Mapping[str, Any]) -> dict[str, Any]:
    """`env` may come as lines. Everything here needs it as an object."""
    if not settings.get("env"):
        return dict(settings)
    return {**settings, "env": parse(Settings, {"env": settings["env"]}).env}


def hide_settings(
    settings: Mapping[str, Any], known: Iterable[Labelled] = ()
) -> tuple[dict[str, Any], Hidden]:
    """What is `known` to be secret stays so in a command, even when its variable is gone."""
    variables = {name: settings[name] for name in ("env",) if name in settings}
    commands = {name: settings[name] for name in _COMMANDS if name in settings}
    shown, found = _examine_all(variables)
    secrets = [*found, *_examine_all(commands)[1], *_among(settings, known)]
    secrets = _without_guessable(secrets, shown | {"repo": settings.get("repo")})
    shown, hidden = _split(commands | variables, commands | shown, secrets)
    prose = {name: settings[name] for name in _PROSE if name in settings}
    return {**settings, **_redacted(prose, secrets), **shown}, hidden


def hide_input(run_input: Any, known: Iterable[Labelled] = ()) -> tuple[Any, Hidden]:
    shown, _ = _examine_all(run_input)
    known = _among(run_input, known)
    given = {one.secret for one in known}
    shown = _map_texts(shown, lambda _, text: REDACTED if text in given else text)
    return _split(run_input, shown, known)


def lacking(settings: Mapping[str, Any]) -> list[str]:
    """The places that say `[redacted]`, and so need their secret before a run can start."""
    texts = _texts_in({name: settings.get(name) for name in ("env", *_COMMANDS)})
    return [".".join(path) for path, text in texts if REDACTED in text]


def require_secrets(settings: Mapping[str, Any], excused: Iterable[str] = ()) -> None:
    if places := set(lacking(settings)) - set(excused):
        setting, _, variable = min(places).partition(".")
        where = f"{variable} has" if variable else "It has"
        raise Invalid({setting: f"{where} {REDACTED} in place of a secret. Enter that again."})


def _split(real: Any, shown: Any, secrets: list[Labelled]) -> tuple[Any, Hidden]:
    shown = _redacted(shown, secrets)
    readable = dict(_texts_in(shown))
    texts = {".".join(path): text for path, text in _texts_in(real) if readable[path] != text}
    return shown, Hidden(texts=texts, secrets=list(dict.fromkeys(secrets)))


def _examine_all(value: Any) -> tuple[Any, list[Labelled]]:
    secrets = []

    def shown(path: Path, text: str) -> str:
        verdict = examine(path[-1] if path else "", text)
        secrets.extend(verdict.secrets)
        return verdict.shown

    return _map_texts(value, shown), secrets


def _without_guessable(secrets: list[Labelled], readable: Any) -> list[Labelled]:
    """A password that is also the database's or the repository's name is on many a line."""
    words = {text for _, text in _texts_in(readable)}
    return [one for one in secrets if one.label or one.secret not in words]


def _among(value: Any, secrets: Iterable[Labelled]) -> list[Labelled]:
    texts = [text for _, text in _texts_in(value)]
    return [one for one in secrets if any(one.secret in text for text in texts)]


def _redacted(value: Any, secrets: list[Labelled]) -> Any:
    redactor = Redactor((), secrets)
    return _map_texts(value, lambda _, text: redactor.redact(text)) if secrets else value


def _map_texts(value: Any, change: Callable[[Path, str], str], path: Path = ()) -> Any:
    if isinstance(value, Mapping):
        return {key: _map_texts(item, change, (*path, key)) for key, item in value.items()}
    if isinstance(value, list):
        return [_map_texts(item, change, (*path, str(n))) for n, item in enumerate(value)]
    return change(path, value) if isinstance(value, str) else value


def _texts_in(value: Any, path: Path = ()) -> Iterator[tuple[Path, str]]:
    if isinstance(value, Mapping | list):
        for key, item in value.items() if isinstance(value, Mapping) else enumerate(value):
            yield from _texts_in(item, (*path, str(key)))
    elif isinstance(value, str):
        yield path, value
