"""The Test button, against each service's stand-in."""

import pytest

from pullsmith_demo.server import Server
from runs.agent.key_checks import models_url
from tests.admin.pages import bulk, signed_in
from tests.api.client import problems
from tests.standins.search import Error
from tests.support.team import unique
from tests.workspaces.samples import SECRET, add_key, audited
from workspaces.models import Credential


def key(kind, provider, secret, **fields):
    return {"name": unique(kind), "kind": kind, "provider": provider, "secret": secret} | fields


class Answering(Server):
    def __init__(self, status, body):
        self.status, self.body = status, body
        super().__init__()

    def handle(self, exchange):
        exchange.send(self.status, self.body.encode(), {})


@pytest.mark.parametrize("provider", ["anthropic", "openai", "google", "openai-compatible"])
def test_a_model_key_is_tried_without_calling_a_model(verdict, model, settings, owner, provider):
    settings.ALLOW_HOSTS, script = [model.host], model.script()

    assert verdict(key("model", provider, script.key, baseUrl=model.url))[0]
    works, message = verdict(key("model", provider, SECRET, baseUrl=model.url))

    assert not works
    assert "does not accept the key. It answered 401" in message
    assert script.requests == []
    assert audited(owner.workspace)[0] == "credential.tested"


@pytest.mark.parametrize(
    ("provider", "url"),
    [
        ("anthropic", "https://api.anthropic.com/v1/models"),
        ("openai", "https://api.openai.com/v1/models"),
        ("google", "https://generativelanguage.googleapis.com/v1beta/models"),
        ("xai", "https://api.x.ai/v1/models"),
        ("deepseek", "https://api.deepseek.com/models"),
        ("mistral", "https://api.mistral.ai/v1/models"),
        ("groq", "https://api.groq.com/openai/v1/models"),
        ("cerebras", "https://api.cerebras.ai/v1/models"),
        ("fireworks", "https://api.fireworks.ai/inference/v1/models"),
        ("together", "https://api.together.ai/v1/models"),
        ("openrouter", "https://openrouter.ai/api/v1/key"),
    ],
)
def test_each_provider_is_asked_at_its_own_address(provider, url):
    assert models_url(Credential(provider=provider)) == url


@pytest.mark.parametrize(
    ("status", "body", "expected"),
    [
        (400, f'{{"error": "Incorrect API key {SECRET}"}}', "Incorrect API key [redacted]"),
        (402, '{"error": {"message": "Top up."}}', "has no credit. It answered 402: Top up."),
        (404, "<html>", "Check the base URL"),
        (200, "<html>", "does not answer as an API does"),
    ],
)
def test_it_says_what_is_wrong_without_quoting_the_key(verdict, settings, status, body, expected):
    with Answering(status, body) as server:
        settings.ALLOW_HOSTS = [server.host]
        works, message = verdict(key("model", "xai", SECRET, baseUrl=server.url))

    assert not works
    assert expected in message


def test_the_address_rule_is_applied_again_at_the_test(api, verdict, model, settings):
    settings.ALLOW_HOSTS = [model.host]
    stored = api.create(
        "/credentials", key("model", "openai", model.script().key, baseUrl=model.url)
    )
    settings.ALLOW_HOSTS = []

    works, message = verdict(stored)

    assert not works
    assert "PULLSMITH_ALLOW_HOSTS" in message


@pytest.mark.parametrize("provider", ["exa", "serper", "parallel", "firecrawl"])
def test_a_search_key_costs_one_search(verdict, search_providers, settings, provider):
    settings.ALLOW_HOSTS, account = [search_providers.host], search_providers.add_account(provider)

    assert verdict(key("search", provider, account.key, baseUrl=account.base_url))[0]
    assert [count for _, count in account.searches] == [1]
    account.replies.append(Error(402, "Out of credits"))
    works, message = verdict(key("search", provider, account.key, baseUrl=account.base_url))
    assert not works
    assert "Out of credits" in message


def test_a_github_token_tells_whose_it_is_and_what_it_may_do(api, verdict, hub):
    token, repo = hub.add_user("reader"), hub.add_repo("acme", unique("shop"))
    stored = api.create("/credentials", key("github", "github", token))

    assert verdict(stored) == (True, "The token is reader's.")
    assert not verdict(stored, repo=repo.full_name)[0]
    repo.grant(token, "read")
    assert "but not push" in verdict(stored, repo=repo.html_url)[1]
    for bad in ("shop", "acme/..", "a/b/c", "acme/"):
        assert problems(api.post(f"/credentials/{stored['id']}/test", {"repo": bad}))
    hub.revoke(token)
    assert "wrong, expired or revoked" in verdict(stored)[1]


def test_a_webhook_secret_works_once_a_delivery_has_shown_it(api, verdict, owner):
    secret = add_key(owner, "github", "webhook")
    stored = {"id": secret.pk}

    assert not verdict(stored)[0]
    secret.mark_used()
    assert verdict(stored)[0]
    api.patch(f"/credentials/{secret.pk}", {"secret": "another-secret"})
    assert not verdict(stored)[0]


def test_a_secret_whose_encryption_key_is_lost_says_so(verdict, owner, settings):
    stored = add_key(owner, "github", "webhook")
    settings.ENCRYPTION_KEYS = ["another"]

    assert "PULLSMITH_ENCRYPTION_KEYS" in verdict({"id": stored.pk})[1]


def test_the_admin_tests_several_at_once(owner, model, settings):
    settings.ALLOW_HOSTS = [model.host]
    good = add_key(owner, secret=model.script().key, baseUrl=model.url)
    bad = add_key(owner, baseUrl=model.url)

    told = bulk(signed_in(owner.user), "test", good, bad).context["messages"]

    verdicts = {str(one).partition(":")[0]: one.level_tag for one in told}
    assert verdicts == {good.name: "success", bad.name: "error"}
