"""Routes the calls that Pi cannot carry out itself."""

import uuid
from collections.abc import Mapping
from typing import Any

from pullsmith_runner.net.gateway import Gateway
from pullsmith_runner.workplace import LocalTool

Reply = dict[str, Any]  # {"text": ...} or {"error": ...}


class Tools:
    def __init__(self, gateway: Gateway, local: Mapping[str, LocalTool]) -> None:
        self._gateway = gateway
        self._local = local

    def is_local(self, name: str) -> bool:
        return name in self._local

    async def call(self, name: str, arguments: Any, *, approval_only: bool = False) -> Reply:
        if self.is_local(name) and not approval_only:
            return await self._local[name](arguments)
        # Our own id: Pi's comes from the model, and could be reused to replay an approval.
        request = {"call": uuid.uuid4().hex, "name": name, "arguments": arguments}
        request["approval_only"] = approval_only
        while True:
            reply: Reply = await self._gateway.call("POST", "/tools", request, patience=180)
            if not reply.get("pending"):
                return reply
