"""A value for each variable, and the trace that it leaves in Django's settings.

A trace names no setting where it can be helped, since those names are ours to change.
"""

from typing import NamedTuple


class Sample(NamedTuple):
    value: str
    trace: str  # a regular expression


_NUMBERS = """
    API_REQUESTS_PER_MINUTE BABYSIT_POLL_SECONDS BABYSIT_SETTLE_SECONDS GITHUB_SETTLE_SECONDS
    HIBERNATION_SECONDS KEEP_MIRRORS_DAYS KEEP_TRACES_DAYS KEEP_WORK_DAYS LEASE_SECONDS
    MODEL_IDLE_SECONDS RUNS_PER_HOST RUNS_PER_WORKSPACE SANDBOX_DISK_MB SANDBOX_MEMORY_MB
    SANDBOX_PROCESSES SPARE_SANDBOXES WORKERS
"""
_TEXTS = """
    ALLOW_HOSTS ENCRYPTION_KEYS FROM_EMAIL GITHUB_LOGIN_CLIENT_ID GITHUB_LOGIN_CLIENT_SECRET
    HOSTED_KEY_OPENAI OIDC_CLIENT_ID OIDC_CLIENT_SECRET OIDC_NAME SANDBOX_ALLOW_HOSTS SECRET_KEY
"""
_ADDRESSES = "GATEWAY_URL GITHUB_URL HOSTED_BASE_URL_OPENAI OIDC_ISSUER PUBLIC_URL"


def _numbered(names, form, prefix="PULLSMITH_"):
    values = {prefix + name: form.format(n) for n, name in enumerate(names.split(), 7101)}
    return {name: Sample(value, rf"\b{value}\b(?![.-])") for name, value in values.items()}


SAMPLES = {
    **_numbered(_NUMBERS, "{}"),
    **_numbered(_TEXTS, "a-text-that-is-long-enough-for-a-key-{}.example"),
    **_numbered(_ADDRESSES, "https://address-{}.example"),
    **_numbered("DAYTONA_API_KEY E2B_API_KEY E2B_PI_TEMPLATE_ID", "rented-{}-key", prefix=""),
    "DATABASE_URL": Sample("postgres://someone@/a-database?host=/nowhere", "a-database"),
    "EMAIL_URL": Sample("smtp://mail.example:25", r"mail\.example"),
    "PI_SANDBOX_LIFETIME_MS": Sample("7654000", r"\b7654(000)?\b"),
    "PULLSMITH_HOSTED_KEYS_FOR_AUTHORING": Sample("true", "AUTHORING = True"),
    "PULLSMITH_LOG_JSON": Sample("true", "(?i)LOGGING = .*json"),
    "PULLSMITH_SANDBOX": Sample("daytona,e2b", "'daytona', 'e2b'"),
    "PULLSMITH_STORAGE_URL": Sample("file:///shared/files", "/shared/files"),
    "PULLSMITH_TRUSTED_PROXIES": Sample("192.0.2.0/24", r"192\.0\.2\.0/24"),
}

# Commands and libraries read these. Every install in the tests depends on the first three.
NO_SETTINGS = {
    *("PULLSMITH_DATA_DIR", "PULLSMITH_ENV_FILE", "PULLSMITH_RUNTIME_DIR"),
    *("PULLSMITH_PASSWORD", "PULLSMITH_TOKEN", "PULLSMITH_URL", "PULLSMITH_WORKSPACE"),
    *("HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "NPM_CONFIG_REGISTRY", "SSL_CERT_FILE"),
}
