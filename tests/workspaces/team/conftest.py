import runpy
from importlib.util import find_spec

import pytest

from tests.api.conftest import api, keys
from tests.standins.identity import CLIENT_ID, CLIENT_SECRET, IdentityProvider
from tests.views.pages.conftest import browser, gate, home, page, visit

__all__ = ["api", "browser", "gate", "home", "keys", "page", "visit"]


@pytest.fixture
def quick_passwords(settings):
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]


@pytest.fixture
def mail(settings, mailoutbox):
    settings.SENDS_MAIL = True
    return mailoutbox


@pytest.fixture
def identity(settings, monkeypatch):
    """Both kinds of provider, set up by the real settings from their variables."""
    from allauth.socialaccount.providers.github.views import GitHubOAuth2Adapter

    with IdentityProvider() as provider:
        monkeypatch.setenv("PULLSMITH_OIDC_ISSUER", provider.url)
        for prefix in ("PULLSMITH_OIDC", "PULLSMITH_GITHUB_LOGIN"):
            monkeypatch.setenv(f"{prefix}_CLIENT_ID", CLIENT_ID)
            monkeypatch.setenv(f"{prefix}_CLIENT_SECRET", CLIENT_SECRET)
        read = runpy.run_path(find_spec("pullsmith.settings.accounts").origin)
        settings.SOCIALACCOUNT_PROVIDERS = read["SOCIALACCOUNT_PROVIDERS"]
        # allauth fixes GitHub's addresses when it is imported.
        paths = {"authorize": "authorize", "access_token": "token"}
        for name, path in (paths | {"profile": "user", "emails": "user/emails"}).items():
            monkeypatch.setattr(GitHubOAuth2Adapter, f"{name}_url", f"{provider.url}/{path}")
        yield provider
