"""Each user's hourly budgets: one of REST requests and one of GraphQL points."""

import threading
import time
from dataclasses import dataclass, field

HOUR = 3600


@dataclass
class Quota:
    resource: str
    limit: int = 5000
    used: int = 0
    reset: int = field(default_factory=lambda: int(time.time()) + HOUR)
    _lock: object = field(default_factory=threading.Lock, repr=False)

    @property
    def remaining(self):
        return max(self.limit - self.used, 0)

    def spend(self, points):
        """False when nothing was left."""
        with self._lock:
            if time.time() >= self.reset:
                self.used, self.reset = 0, int(time.time()) + HOUR
            if not self.remaining:
                return False
            self.used += points
            return True

    def headers(self):
        return {
            "X-RateLimit-Limit": self.limit,
            "X-RateLimit-Remaining": self.remaining,
            "X-RateLimit-Used": self.used,
            "X-RateLimit-Reset": self.reset,
            "X-RateLimit-Resource": self.resource,
        }
