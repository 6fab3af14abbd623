"""Tells a credential from an ordinary value, by its name, its shape or its place in a URL."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple
from urllib.parse import unquote

from workspaces.redaction import REDACTED, Labelled

# Names are compared in capitals, with an underscore between their words.
_PASSWORD_NAME = re.compile(r"PASS(WORD|WD|PHRASE|CODE)(?!LESS)|(^|_)(PASS|PW|PIN)$|_PWD$")
_SECRET_NAME = re.compile(
    r"""(SECRETS?|TOKEN|CREDENTIALS?|CREDS|AUTHORIZATION)(_|$)
    | (API|ACCESS|ACCOUNT|APP|AUTH|PRIVATE|SECRET|SIGNING|ENCRYPTION|MASTER|LICENSE|DEPLOY|SSH)
      _?KEYS?(_|$)""",
    re.VERBOSE,
)
_SUSPECT_NAME = re.compile(
    r"(^|_)(KEYS?|AUTH|PAT|PASS|PWD|TOKENS|JWT|BEARER|COOKIE|SESSION|SALT|PEPPER|HMAC)(_|$)"
)
_NAME_OF_A_DETAIL = re.compile(
    r"""(^|_)(FILE|PATH|DIR|URL|URI|ENDPOINT|HOST|PORT|DOMAIN|REGION|NAME|USER|USERNAME|ARN|TYPE
    |(?<!SECRET_)ID|(?<!PASSWORD_)HASH
    |MODE|METHOD|BACKEND|PROVIDER|STORE|HELPER|ALGORITHM|FORMAT|PREFIX|FIELD|SCOPES?|ISSUER|AUDIENCE
    |TTL|TIMEOUT|EXPIRY|EXPIRES|IN|EXPIRATION|LIFETIME|AGE|SECONDS|MINUTES|HOURS|DAYS|MS|LENGTH
    |SIZE|LIMIT|COUNT|ROUNDS|ENABLED|DISABLED|REQUIRED|POLICY|VERSION|SOCK|SHA|DIGEST)$""",
    re.VERBOSE,
)
_NAME_OF_NO_SECRET = re.compile(r"(^|_)(PUBLIC|PUBLISHABLE|CACHE|SORT|PARTITION|INTEGRITY)(_|$)")

_SWITCH = re.compile(r"(?i)true|false|yes|no|on|off|none|null|0|1|")
_PATH = re.compile(r"(~|\.\.?)?(/[a-z0-9_.-]+)+/?|[\w./~-]*\.(json|pem|key|txt|p12|ya?ml)")
_TAGS = re.compile(r"(\w{1,8} )?(<[a-z][\w-]*(\.[\w-]+)+>[:_-]?)+")
_REFERENCE = re.compile(r"\$([A-Z_][A-Z0-9_]*|[a-z_]+|[{(].*)|`.*|\{\{.*")
_WORDS = re.compile(r"[a-z]+([ _.,:/-]+[a-z]+)*[_.-]?v?\d{0,4}|[A-Z_]+(-\d+)?")

_KNOWN_SHAPE = re.compile(
    r"""(?<![\w-])(?: (?:gh[pousr]_|github_pat_|gl(?:pat|dt|rt)-|xox[a-z]-|xapp-|whsec_|shpat_
                       |[sr]k_(?:live|test)_|dckr_pat_|dop_v1_|sntry[su]_|hvs\.|pypi-Ag)[\w-]{16,}
                  | (?:npm|hf|gsk)_[A-Za-z0-9]{30,} | (?:sk|xai)-(?=[\w-]*[A-Z0-9])[\w-]{20,}
                  | A[KS]IA[A-Z0-9]{16}\b | AIza[\w-]{35} | SG\.[\w-]{16,}\.[\w-]{16,}
                  | eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]* )
    | (?:(?<=\bBearer\ )|(?<=\bBasic\ ))(?=[\w.~+/=-]+[A-Z0-9])[\w.~+/=-]{12,}
    | (?:(?<=hooks\.slack\.com/)|(?<=discord\.com/api/webhooks/))[\w/-]{16,}
    | -----BEGIN\ [A-Z ]*PRIVATE\ KEY[A-Z ]*-----(?=(?:[\s>]|\\n)+\S{8})
      [\s\S]*?(?:-----END\ [A-Z ]*-----|\Z)""",
    re.VERBOSE,
)
# A password may hold an @ or a slash that nobody escaped, but `host:3000/@scope` holds none.
_LOGIN = re.compile(
    r"""(?:://|^(?=\S{1,500}@(?:tcp|unix)\())(?P<user>[^\s:/]{0,200}):(?!\d+[/?,])
    (?P<password>(?:(?!://)\S){1,4000})@(?P<host>[\w.-]*)""",
    re.VERBOSE,
)
_TOKEN_AS_USER = re.compile(r"://([\w.~%-]{16,4000})(?::|:x-oauth-basic)?@")
_ASSIGNMENT = re.compile(
    r"""(?<![\w.-])(?P<start>
        (?P<name>[\w.-]{0,50}(?i:pass|pw|secret|token|key|auth|cred)[\w.-]{0,50})
        (?:=|"\s?:\s?(?=")) )
    (?P<value>"(?:\\.|[^"\\])+"|'[^']+'|[^\s;&"']+)""",
    re.VERBOSE,
)

# What test databases and examples use. Such a password is sealed, but no text gives it away.
_STOCK_WORDS = re.compile(
    r"""(postgres(ql)?|mysql|mariadb|redis|mongo(db)?|rabbit(mq)?|minio|elastic|oracle|django|rails
    |root|admin|guest|user|pass(word|wd)?|secret|token|key|api|app|db|jwt|test(ing)?|dev(elopment)?
    |local|ci|dummy|fake|example|sample|demo|default|change|me|my|not|needed|insecure|for|only
    |placeholder|unused|foo|bar|x|[ _-]){1,12}""",
    re.VERBOSE | re.IGNORECASE,
)
_SHORTEST_ON_A_LINE = 6
_MOST_PARTS_SHOWN = 20


class Verdict(NamedTuple):
    shown: str  # the value as pages show it
    secrets: list[Labelled]  # what must be looked for in other text


def examine(name: str, value: str) -> Verdict:
    parts = [part for part in _parts_of(value) if _is_literal(part.secret)]
    secrets = [secret for part in parts for secret in part.secrets()]
    if _is_credential(name, value):
        return Verdict(REDACTED, [*_Part(name, value).secrets(), *secrets])
    if len(parts) > _MOST_PARTS_SHOWN:
        return Verdict(REDACTED, secrets)
    for part in sorted(parts, key=lambda part: len(part.secret), reverse=True):
        value = value.replace(part.context, part.redacted_context)
    return Verdict(value, secrets)


def without_evident_secrets(prose: str) -> str:
    """For text that nobody gave as a secret, so only what can hardly be anything else goes."""

    def login(found: re.Match[str]) -> str:
        is_secret = _is_remote(found["host"]) and _is_literal(found["password"])
        before = found[0][: found.start("password") - found.start()]
        return f"{before}{REDACTED}@{found['host']}" if is_secret else found[0]

    return _LOGIN.sub(login, _KNOWN_SHAPE.sub(REDACTED, prose))


class _Part(NamedTuple):
    label: str
    secret: str
    before: str = ""
    after: str = ""
    is_for_a_remote_host: bool = False

    @property
    def context(self) -> str:
        return f"{self.before}{self.secret}{self.after}"

    @property
    def redacted_context(self) -> str:
        return f"{self.before}{REDACTED}{self.after}"

    def secrets(self) -> list[Labelled]:
        if _STOCK_WORDS.fullmatch(self.secret) or self.secret == self.label:
            return [Labelled(self.label, self.secret)] if self.is_for_a_remote_host else []
        labels = [self.label, ""] if len(self.secret) >= _SHORTEST_ON_A_LINE else [self.label]
        forms = dict.fromkeys([self.secret, unquote(self.secret)])
        return [Labelled(label, form) for label in dict.fromkeys(labels) for form in forms]


def _parts_of(text: str) -> Iterator[_Part]:
    """The credentials inside a longer text: a URL, a connection string, options or JSON."""
    yield from (_Part("", found) for found in _KNOWN_SHAPE.findall(text))
    yield from (_Part("", found) for found in _TOKEN_AS_USER.findall(text))
    for user, password, host in _LOGIN.findall(text):
        yield _Part(user or "//", password, f"{user}:", "@", bool(user) and _is_remote(host))
    for start, name, value in _ASSIGNMENT.findall(text):
        quote = value[0] if value[0] in "\"'" else ""
        if _is_named_a_secret(name, value := value.removeprefix(quote).removesuffix(quote)):
            yield _Part(name, value, start + quote)


def _is_credential(name: str, value: str) -> bool:
    if REDACTED in value or _TAGS.fullmatch(value):
        return False
    return _is_named_a_secret(name, value) or (_looks_random(value) and not _is_exempt(name))


def _is_remote(host: str) -> bool:
    return "." in host and host != "127.0.0.1"


def _is_literal(text: str) -> bool:
    return not (REDACTED in text or _TAGS.fullmatch(text) or _REFERENCE.fullmatch(text))


def _is_named_a_secret(name: str, value: str) -> bool:
    words = _in_capitals(name)
    if "WEBHOOK" in words and re.match(r"https://[^/]+/.*?[A-Za-z0-9]{20}", value):
        return True  # Whoever knows such an address can post to it.
    if _NAME_OF_A_DETAIL.search(words) or _SWITCH.fullmatch(value):
        return False
    if _PASSWORD_NAME.search(words):
        return True
    if _PATH.fullmatch(value):
        return False
    if _SECRET_NAME.search(words):
        return not re.fullmatch(r"[\d.]{1,6}[a-z]?", value)  # MAX_TOKEN=100, TOKEN_REFRESH=15m
    is_suspect = _SUSPECT_NAME.search(words) and not _is_exempt(name)
    return bool(is_suspect and len(value) >= 8 and not _is_ordinary(value))


def _is_ordinary(value: str) -> bool:
    is_words = _WORDS.fullmatch(value) and not re.search(r"[A-Za-z]{20}", value)
    return bool(is_words or re.fullmatch(r"\d{1,9}|[a-z]+://\S+", value))


def _is_exempt(name: str) -> bool:
    words = _in_capitals(name)
    return bool(_NAME_OF_A_DETAIL.search(words) or _NAME_OF_NO_SECRET.search(words))


def _looks_random(value: str) -> bool:
    """Names and paths change between capitals, small letters and digits far less often."""
    if not re.fullmatch(r"[A-Za-z0-9+/_-]{24,}={0,2}", value):
        return False
    kinds = [(one.isupper(), one.islower()) for one in value if one.isalnum()]
    changes = sum(one != other for one, other in pairwise(kinds))
    return len(set(kinds)) == 3 and changes > 0.45 * len(value)


def _in_capitals(name: str) -> str:
    words = re.findall(r"[A-Z]+(?![a-z])\d*|[A-Z]?[a-z]+\d*", name)
    return "_".join(word.rstrip("0123456789").upper() for word in words)
