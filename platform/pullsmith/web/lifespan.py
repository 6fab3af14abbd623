"""What the web process does in the background for as long as it lives."""

import asyncio
from contextlib import suppress

from django.conf import settings
from django.db import Error

from pullsmith.web import Receive, Scope, Send
from runs.db import channels
from runs.db.threads import in_database
from runs.models import Heartbeat


async def lifespan(scope: Scope, receive: Receive, send: Send) -> None:
    await receive()
    tasks = [asyncio.create_task(channels.listen()), asyncio.create_task(_keep_beating())]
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
            await in_database(Heartbeat.beat, Heartbeat.Role.WEB, restarted=restarted)
            restarted = False
        await asyncio.sleep(settings.LEASE_SECONDS / 5)
