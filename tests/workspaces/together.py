from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

from django.db import connection

from workspaces.errors import Refusal


def at_once(*actions):
    """Start each in a thread of its own. Return what each returned, or the refusal it raised."""
    barrier = Barrier(len(actions))

    def attempt(action):
        try:
            connection.ensure_connection()
            barrier.wait()
            return action()
        except Refusal as refusal:
            return refusal
        finally:
            connection.close()

    with ThreadPoolExecutor(len(actions)) as pool:
        return list(pool.map(attempt, actions))
