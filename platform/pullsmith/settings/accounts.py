"""Who may sign in, how, and how often."""

from typing import Any
from urllib.parse import urlsplit

from pullsmith import environment
from pullsmith.settings.install import GITHUB_URL, PUBLIC_URL

AUTH_USER_MODEL = "workspaces.User"
AUTHENTICATION_BACKENDS = [
    "django.contrib.auth.backends.ModelBackend",
    "allauth.account.auth_backends.AuthenticationBackend",
]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
ACCOUNT_LOGIN_METHODS = {"email"}
ACCOUNT_SIGNUP_FIELDS = ["email*", "password1*"]
ACCOUNT_USER_MODEL_USERNAME_FIELD = None
ACCOUNT_ADAPTER = "workspaces.accounts.AccountAdapter"
ACCOUNT_DEFAULT_HTTP_PROTOCOL = urlsplit(PUBLIC_URL).scheme
ACCOUNT_EMAIL_SUBJECT_PREFIX = "Pullsmith: "
ACCOUNT_EMAIL_UNKNOWN_ACCOUNTS = False
ACCOUNT_EMAIL_VERIFICATION = "none"
ACCOUNT_REAUTHENTICATION_METHODS = ["password", "mfa"]
ACCOUNT_SESSION_REMEMBER = True
LOGIN_URL = ACCOUNT_LOGOUT_REDIRECT_URL = "/login"
LOGIN_REDIRECT_URL = "/"

API_REQUESTS_PER_MINUTE = environment.number("PULLSMITH_API_REQUESTS_PER_MINUTE", 6000)

# Two-factor

MFA_ADAPTER = "workspaces.accounts.TwoFactorAdapter"
MFA_ALLOW_UNVERIFIED_EMAIL = True  # `User.is_email_confirmed` decides, not allauth's own table
MFA_TOTP_ISSUER = "Pullsmith"
MFA_TOTP_TOLERANCE = 1  # a code stays good while it is being typed

# GitHub and OpenID Connect

SOCIALACCOUNT_ADAPTER = "workspaces.accounts.ProviderAdapter"
SOCIALACCOUNT_REAUTHENTICATION_REQUIRED = True
SOCIALACCOUNT_PROVIDERS: dict[str, dict[str, Any]] = {}

if _github := environment.together("PULLSMITH_GITHUB_LOGIN_", "CLIENT_ID", "CLIENT_SECRET"):
    SOCIALACCOUNT_PROVIDERS["github"] = {
        "APP": {"client_id": _github["CLIENT_ID"], "secret": _github["CLIENT_SECRET"]},
        **({"GITHUB_URL": GITHUB_URL} if GITHUB_URL else {}),
    }

if _oidc := environment.together("PULLSMITH_OIDC_", "ISSUER", "CLIENT_ID", "CLIENT_SECRET"):
    SOCIALACCOUNT_PROVIDERS["openid_connect"] = {
        "APP": {
            "provider_id": "oidc",
            "name": environment.text("PULLSMITH_OIDC_NAME", "single sign-on"),
            "client_id": _oidc["CLIENT_ID"],
            "secret": _oidc["CLIENT_SECRET"],
            "settings": {"server_url": _oidc["ISSUER"].rstrip("/"), "oauth_pkce_enabled": True},
        }
    }
