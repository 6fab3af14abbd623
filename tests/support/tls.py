import ssl
import subprocess

import pytest

from workspaces import outbound


@pytest.fixture
def tls(tmp_path, monkeypatch):
    """A server's context for llm.test and mail.test, whose certificate this process trusts."""
    command = (
        "openssl req -x509 -newkey ed25519 -nodes -keyout key.pem -out ca.pem"
        " -subj /CN=test -addext subjectAltName=DNS:llm.test,DNS:mail.test"
    )
    subprocess.run(command.split(), cwd=tmp_path, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "ca.pem", tmp_path / "key.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    outbound.tls_context.cache_clear()
    yield context
    outbound.tls_context.cache_clear()
