"""A real SMTP server, aiosmtpd, that keeps what it is sent and delivers nothing."""

import email
import email.policy
import secrets
from dataclasses import dataclass, field

from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from tests.support.team import unique

NO_SUCH_MAILBOX = "nobody@example.com"


@dataclass
class MailAccount:
    address: str
    name: str = field(default_factory=lambda: f"{unique('bot')}@example.com")
    password: str = field(default_factory=lambda: secrets.token_hex(12))
    sent: list = field(default_factory=list)  # of (recipients, message)

    def credential(self, **changes):
        usual = {"kind": "tool", "provider": "smtp", "baseUrl": self.address, "sender": self.name}
        return {"name": "mail", "secret": self.password} | usual | changes


class MailServer:
    def __init__(self, port, **options):
        """`options` are those of aiosmtpd's Controller, such as `tls_context` for STARTTLS."""
        self.host, self._accounts = f"127.0.0.1:{port}", {}
        options = {"authenticator": self._log_in, "auth_require_tls": False} | options
        self._controller = Controller(
            self, "127.0.0.1", port, server_hostname="mail.example", ready_timeout=60, **options
        )

    def __enter__(self):
        self._controller.start()
        return self

    def __exit__(self, *exception):
        self._controller.stop()

    def add_account(self):
        account = MailAccount(self.host)
        self._accounts[account.name] = account
        return account

    async def handle_RCPT(self, server, session, envelope, address, options):  # noqa: N802
        if not session.authenticated:
            return "530 5.7.0 Authentication required"
        if address == NO_SUCH_MAILBOX:
            return "550 5.1.1 No such mailbox"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):  # noqa: N802
        message = email.message_from_bytes(envelope.content, policy=email.policy.default)
        session.auth_data.sent.append((envelope.rcpt_tos, message))
        return "250 OK"

    def _log_in(self, server, session, envelope, mechanism, login):
        account = self._accounts.get(login.login.decode())
        is_right = account is not None and account.password == login.password.decode()
        return AuthResult(success=is_right, handled=False, auth_data=account)
