import socket
from contextlib import contextmanager


@contextmanager
def reserved_port():
    """Bound but not listening: it refuses connections, and is free only to our own server."""
    with socket.socket() as reservation:
        reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        reservation.bind(("127.0.0.1", 0))
        yield reservation.getsockname()[1]
