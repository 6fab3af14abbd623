"""A relay before the real server that fails in the ways in which networks do."""

import socket
import socketserver
import threading
from contextlib import contextmanager, suppress


class _Relay(socketserver.BaseRequestHandler):
    def handle(self):
        if self.server.refusals:
            self._refuse(self.server.refusals.pop(0))
            return
        with socket.create_connection(("127.0.0.1", self.server.target)) as far:
            self.asked = b""
            threading.Thread(target=self._forward, args=[far], daemon=True).start()
            while (piece := far.recv(65536)) and self._pass_on(piece):
                pass
            self.request.shutdown(socket.SHUT_RDWR)

    def _refuse(self, status):
        self.request.recv(65536)
        self.server.faults.append(status)
        head = f"HTTP/1.1 {status} No\r\nRetry-After: 1\r\nConnection: close\r\n\r\n"
        self.request.sendall(head.encode())

    def _forward(self, far):
        with suppress(OSError):  # the other direction has cut the connection
            while piece := self.request.recv(65536):
                self.asked += piece
                far.sendall(piece)

    def _pass_on(self, piece):
        faults = self.server.faults
        if b"POST " in self.asked and "start" not in faults:
            faults.append("start")  # the run exists, but its client never hears of it
            return False
        if b'"tool_call"' in piece and "stream" not in faults:
            faults.append("stream")
            self.server.refusals.append(502)
            self.request.sendall(piece[: piece.index(b'"tool_call"')])
            return False
        self.request.sendall(piece)
        return True


@contextmanager
def flaky_relay(port):
    """Yields its address, and the list of the faults that it has caused."""
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), _Relay) as relay:
        relay.target, relay.faults, relay.daemon_threads = port, [], True
        relay.refusals = [429]
        threading.Thread(target=relay.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{relay.server_address[1]}", relay.faults
        relay.shutdown()
