import httpx
import pytest
from django.test import Client

from tests.support.team import PASSWORD, unique
from tests.workspaces.team.people import link_in, log_in, with_password
from workspaces.models import User

pytestmark = pytest.mark.usefixtures("quick_passwords")

TOO_MANY = "Too many failed login attempts"


def is_cut_off(server, email, forwarded_for):
    """Asks the real web process, as a proxy on its own machine would."""
    headers = {"X-Forwarded-For": forwarded_for}
    with httpx.Client(base_url=server.url, headers=headers, trust_env=False, timeout=60) as proxy:
        csrf = proxy.get("/login").cookies["csrftoken"]
        form = {"login": email, "password": PASSWORD, "csrfmiddlewaretoken": csrf}
        return TOO_MANY in proxy.post("/login", data=form).text


def test_failures_in_one_process_count_in_another_and_by_the_address_behind_the_proxy(team):
    for _ in range(10):
        nobody = User(email=f"{unique('nobody')}@example.com")
        log_in(Client(), nobody, REMOTE_ADDR="198.51.100.1")

    assert is_cut_off(team.server, team.owner.email, "198.51.100.1")
    assert is_cut_off(team.server, team.owner.email, "198.51.100.2, 198.51.100.1")
    assert not is_cut_off(team.server, team.owner.email, "198.51.100.2")


def test_an_account_gets_five_tries_whatever_the_address_and_host(owner):
    user = with_password(owner.user)
    for n in range(5):
        log_in(Client(), user, "wrong", REMOTE_ADDR=f"203.0.113.{n}", HTTP_HOST=f"localhost:{n}")

    assert TOO_MANY in log_in(Client(), user).text


def test_a_reset_link_points_at_the_public_address(client, owner, mail, settings):
    client.post("/password/reset", {"email": owner.email}, HTTP_HOST="localhost:1")

    assert f"{settings.PUBLIC_URL}{link_in(mail[0])}" in mail[0].body
