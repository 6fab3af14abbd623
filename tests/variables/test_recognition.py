import pytest

from runs.variables.hiding import hide_settings
from tests.workspaces.samples import new_signing_key
from workspaces.redaction import Redactor

RANDOM = "q7Zp2LxV9mKd4RtY8bNc3WfH6sJg"


def hidden(**env):
    shown, rest = hide_settings({"env": env})
    assert rest.reveal(shown) == {"env": env}
    return shown["env"], Redactor((), rest.secrets)


@pytest.mark.parametrize(
    "name",
    [
        *("NPM_TOKEN", "npm_config__authToken", "PGPASSWORD", "MYSQL_PWD", "DB_PASS", "apiKey"),
        *("SECRET_KEY_BASE", "AWS_SECRET_ACCESS_KEY", "STRIPE_KEY", "GH_PAT", "API_KEY_2"),
        *("ORG_GRADLE_PROJECT_mavenPassword", "TF_TOKEN_app_terraform_io", "COMPOSER_AUTH"),
        *("VAULT_SECRET_ID", "ADMIN_PASSWORD_HASH"),
    ],
)
def test_a_credential_is_known_by_its_name(name):
    shown, redactor = hidden(**{name: "c0rrect-h0rse"})

    assert shown == {name: "[redacted]"}
    assert redactor.redact("It is c0rrect-h0rse.") == "It is [redacted]."


@pytest.mark.parametrize(
    ("text", "secret"),
    [
        *(("{}", f"{prefix}{RANDOM}abcd") for prefix in ("ghp_", "npm_", "sk-", "xoxb-", "")),
        ("{}", "AKIA" + "Q7ZP2LXV9MKD4RTY"),
        ("{}", "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2ln"),
        ("{}", new_signing_key().strip()),
        ("postgres://app:{}@db/shop", "hunter2"),
        ("redis://:{}@cache:6379/0", "s3cr3t!"),
        ("amqp://app:{}@mq.example.com", "p@ss/w#rd1"),
        ("https://a.example/x https://me:{}@b.example/simple", "p%40ssw0rd"),
        ("app:{}@tcp(db:3306)/shop", "hunter22"),
        ("https://{}@o1.ingest.example/2", "0123456789abcdef0123"),
        ("jdbc:postgresql://db/shop?user=app&password={}&ssl=true", "hunter22"),
        ("Server=db;User Id=sa;Password={};", "hunter22"),
        ("-Xmx1g -Dhttp.proxyPassword={}", "hunter22"),
        ('{{"user": "app", "password": "{}"}}', "hunter 22"),
        ("Authorization: Bearer {}", "abcDEF123456ghi"),
        ("https://hooks.slack.com/{}", "services/T000/B000/XXXXXXXXXXXX"),
    ],
    ids=lambda value: value[:12],
)
def test_a_credential_is_known_by_its_shape_or_its_place(text, secret):
    shown, redactor = hidden(VALUE=text.format(secret))

    assert shown == {"VALUE": text.format("[redacted]")}
    assert redactor.redact(f"It is {secret} now") == "It is [redacted] now"


def test_a_password_that_looks_like_a_file_and_a_webhooks_address_are_credentials():
    shown, _ = hidden(PASSWORD="my.own.key", WEBHOOK_URL=f"https://chat.example/in/{RANDOM}")

    assert set(shown.values()) == {"[redacted]"}


def test_ordinary_values_stay_readable():
    env = {
        "NODE_ENV": "test",
        "MAX_TOKENS": "100",
        "MAX_TOKEN": "4096",
        "TOKEN_TTL": "86400000",
        "TOKENIZERS_PARALLELISM": "false",
        "PASSWORD_MIN_LENGTH": "12",
        "USE_API_KEY": "true",
        "SORT_KEY": "created_at",
        "CACHE_KEY": "deps-2f9a81c7",
        "AUTH_BACKEND": "ldap",
        "KEYBOARD": "us",
        "AUTHOR": "Ada Lovelace",
        "BYPASS_CACHE": "everything",
        "TOKEN": "",
        "PASSWORD_FILE": "/run/secrets/db",
        "GOOGLE_APPLICATION_CREDENTIALS": "./ci/sa.json",
        "TOKEN_URL": "https://id.example.com/oauth/token",
        "SESSION_DRIVER": "database",
        "REGISTRY": "http://localhost:4873/@acme/",
        "REMOTE": "ssh://git@example.com/a.git",
        "GIT_COMMIT": "58d4d44" * 5,
        "MAIN": "OrderServiceIntegrationTest2024",
        "NPM_TOKEN": "<start.token>",
        "DB": "postgres://app:<start.password>@db/shop",
        "PATH": "/opt/Android/Sdk/ndk25/bin:/usr/bin",
        "PWD": "/work",
        "LANG": "de_DE.UTF-8",
    }

    assert hidden(**env)[0] == env


def test_a_stock_password_is_sealed_but_leaves_other_text_alone():
    url = "postgres://postgres:postgres@localhost/test"
    shown, redactor = hidden(POSTGRES_PASSWORD="postgres", POSTGRES_USER="postgres", URL=url)
    compose = f"image: postgres\nPOSTGRES_PASSWORD: postgres\nurl: {url}\npostgres\n"

    assert list(shown.values()) == [
        *("[redacted]", "postgres", "postgres://postgres:[redacted]@localhost/test")
    ]
    assert redactor.redact(compose) == compose
    assert not redactor.finds_secret_in(compose.encode())


def test_a_password_that_is_a_word_is_redacted_only_where_it_shows_as_one():
    _, redactor = hidden(DB_PASSWORD="swordfish", URL="mysql://app:marlin@db.example.com")

    assert redactor.redact("DB_PASSWORD=swordfish app:marlin@db\nswordfish\n") == (
        "DB_PASSWORD=[redacted] app:[redacted]@db\n[redacted]\n"
    )
    assert redactor.redact("A swordfish is no marlin.") == "A swordfish is no marlin."
    assert redactor.finds_secret_in(b'"DB_PASSWORD": "swordfish"')
    assert not redactor.finds_secret_in(b"class Menu: dish = 'swordfish'")


def test_a_password_in_a_url_is_also_known_unescaped():
    _, redactor = hidden(URL="postgres://app:p%40ss%20w0rd@db/shop")

    assert redactor.redact("wrong password 'p@ss w0rd'") == "wrong password '[redacted]'"
