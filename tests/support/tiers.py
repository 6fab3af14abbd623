"""Tells quick tests from slow ones by the fixtures that they take, directly or through others."""

import pytest

# Each of these starts an install, a sandbox or a browser.
SLOW_FIXTURES = {
    *("server_env", "server", "install", "serving", "demo", "drill", "upgraded"),
    *("browser", "site", "subject"),
}


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="only tests with no server or browser")


def pytest_configure(config):
    config.addinivalue_line("markers", "slow: needs a server or a browser (set from fixtures)")


@pytest.hookimpl(tryfirst=True)  # before `-m` reads the marks
def pytest_collection_modifyitems(config, items):
    slow = [item for item in items if SLOW_FIXTURES.intersection(item.fixturenames)]
    for item in slow:
        item.add_marker("slow")
    if config.getoption("quick"):
        config.hook.pytest_deselected(items=slow)
        items[:] = [item for item in items if not item.get_closest_marker("slow")]
