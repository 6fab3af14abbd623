import json
import subprocess
import sys

from pullsmith.install import home


def settings_of(server, *names):
    """Imported in a new process, since settings are read once."""
    values = f"[getattr(settings, name) for name in {names}]"
    script = (
        f"import json; from pullsmith import settings; print(json.dumps({values}, default=str))"
    )
    return json.loads(subprocess.check_output([sys.executable, "-c", script], env=server.env))


def test_importing_them_writes_nothing(install):
    server = install()

    assert settings_of(server, "ENCRYPTION_KEYS") == [[]]
    assert not server.data_dir.exists()


def test_the_env_file_fills_in_what_the_environment_leaves_unset(install, scratch):
    (scratch / ".env").write_text(
        "PULLSMITH_DATA_DIR=state\nPULLSMITH_LEASE_SECONDS=1\nPULLSMITH_HOSTED_KEY_AZURE_OPENAI=k\n"
    )
    server = install(PULLSMITH_ENV_FILE=str(scratch / ".env"), PULLSMITH_LEASE_SECONDS="7")
    del server.env["PULLSMITH_DATA_DIR"]

    *values, hidden = settings_of(
        server, "DATA_DIR", "LEASE_SECONDS", "HOSTED_KEYS", "HIDDEN_PATHS"
    )

    assert values == [str(scratch / "state"), 7, {"azure-openai": "k"}]
    assert str(scratch) in hidden


def test_an_https_address_admits_its_host_and_secures_the_cookies(install):
    server = install(PULLSMITH_PUBLIC_URL="https://code.example.com/")

    url, hosts, secure = settings_of(server, "PUBLIC_URL", "ALLOWED_HOSTS", "SESSION_COOKIE_SECURE")

    assert url == "https://code.example.com"
    assert set(hosts) == {"code.example.com", "localhost", "127.0.0.1", "[::1]"}
    assert secure


def test_none_means_no_sandbox(install):
    assert settings_of(install(PULLSMITH_SANDBOX="none"), "SANDBOX_PROVIDERS") == [[]]


def test_platform_is_no_package_that_would_shadow_the_standard_module():
    assert not (home.checkout() / "platform" / "__init__.py").exists()
