import asyncio
import gc
import io
import json
import logging
import sys

from pullsmith_runner.attempt import conduct

logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s", level=logging.INFO)
# Unbuffered, because a spare's token may follow at once.
asyncio.run(conduct(json.loads(io.FileIO(sys.stdin.fileno(), closefd=False).readline())))
gc.freeze()  # or Python would collect everything on its way out, just as the work is delivered
