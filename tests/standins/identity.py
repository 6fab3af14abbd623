"""An OpenID Connect provider, which also answers at the addresses of GitHub's OAuth."""

import base64
import hashlib
import secrets
import time
from urllib.parse import parse_qsl, urlencode, urlsplit

import jwt
from cryptography.hazmat.primitives.asymmetric import rsa

from pullsmith_demo.server import Server

CLIENT_ID, CLIENT_SECRET = "pullsmith", "the-client-secret"


class IdentityProvider(Server):
    """It takes every visitor for `person`, and sends them straight back."""

    def __init__(self):
        super().__init__()
        self.person = None
        self._key = rsa.generate_private_key(65537, 2048)
        self._grants, self._tokens = {}, {}

    def vouch_for(self, email, *, verified=True):
        self.person = {"sub": secrets.token_hex(8), "email": email, "email_verified": verified}

    def handle(self, exchange):
        address = urlsplit(exchange.path)
        given = dict(parse_qsl(address.query) + parse_qsl(exchange.body.decode()))
        token = exchange.headers.get("Authorization", "").partition(" ")[2]
        match address.path, self._tokens.get(token):
            case "/.well-known/openid-configuration", _:
                exchange.send_json(200, self._configuration())
            case "/authorize", _:
                exchange.send(302, b"", {"Location": self._authorize(given)})
            case "/token", _:
                exchange.send_json(*self._redeem(given))
            case "/userinfo", dict(person):
                exchange.send_json(200, person)
            case "/user", dict(person):
                exchange.send_json(200, {"id": int(person["sub"], 16), "login": "octocat"})
            case "/user/emails", dict(person):
                email = {"email": person["email"], "verified": person["email_verified"]}
                exchange.send_json(200, [email | {"primary": True}])
            case _:
                exchange.send_json(401, {"error": "invalid_token"})

    def _configuration(self):
        return {
            "issuer": self.url,
            "authorization_endpoint": f"{self.url}/authorize",
            "token_endpoint": f"{self.url}/token",
            "userinfo_endpoint": f"{self.url}/userinfo",
            "jwks_uri": f"{self.url}/keys",
            "token_endpoint_auth_methods_supported": ["client_secret_post"],
        }

    def _authorize(self, given):
        code = secrets.token_hex(8)
        self._grants[code] = self.person, given
        return f"{given['redirect_uri']}?{urlencode({'code': code, 'state': given['state']})}"

    def _redeem(self, given):
        person, asked = self._grants.pop(given["code"], (None, {}))
        challenge = _challenge_of(given["code_verifier"]) if "code_verifier" in given else None
        is_client = (given["client_id"], given["client_secret"]) == (CLIENT_ID, CLIENT_SECRET)
        if not (person and is_client and challenge == asked.get("code_challenge")):
            return 400, {"error": "invalid_grant"}
        token, now = secrets.token_hex(8), int(time.time())
        self._tokens[token] = person
        claims = person | {"iss": self.url, "aud": CLIENT_ID, "iat": now, "exp": now + 600}
        id_token = jwt.encode(claims, self._key, "RS256")
        return 200, {"access_token": token, "token_type": "Bearer", "id_token": id_token}


def _challenge_of(verifier):
    digest = hashlib.sha256(verifier.encode()).digest()
    return base64.urlsafe_b64encode(digest).decode().rstrip("=")
