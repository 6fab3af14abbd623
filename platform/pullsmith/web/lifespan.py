"""What the web process does in the background for as long as it lives."""

import asyncio
import gc
from contextlib import suppress

from django.conf import settings
from django.db import Error

from pullsmith.web import Receive, Scope, Send
from runs import live
from runs.models import Heartbeat


async def lifespan(scope: Scope, receive: Receive, send: Send) -> None:
    await receive()
    gc.freeze()  # or each full collection would stop every stream to walk all that was imported
    tasks = [asyncio.create_task(live.listen()), asyncio.create_task(_keep_beating())]
    await send({"type": "lifespan.startup.complete"})
    await receive()
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)
    await send({"type": "lifespan.shutdown.complete"})


async def _keep_beating() -> None:
    restarted = True
    while True:
        with suppress(Error):
            await live.in_database(Heartbeat.beat, Heartbeat.Role.WEB, restarted=restarted)
            restarted = False
        await asyncio.sleep(settings.LEASE_SECONDS / 5)
