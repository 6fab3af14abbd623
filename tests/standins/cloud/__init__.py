"""E2B and Daytona as their real SDKs see them, with machines that really run the commands."""

from tests.standins.cloud.daytona import Daytona
from tests.standins.cloud.e2b import E2B

__all__ = ["E2B", "Daytona"]
