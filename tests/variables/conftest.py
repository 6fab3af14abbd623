from tests.api.conftest import api, keys
from tests.workflows.conftest import desk

__all__ = ["api", "desk", "keys"]
