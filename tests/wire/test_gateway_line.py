"""The runner keeps its connections to the platform, and never sends a request twice for that."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest

from pullsmith_runner.net import http
from pullsmith_runner.net.gateway import Gateway

OK = b"HTTP/1.1 200 OK\r\n"
PLAIN = OK + b"content-length: 2\r\n\r\n{}"
CHUNKED = OK + b"transfer-encoding: chunked\r\n\r\n1\r\n{\r\n1\r\n}\r\n0\r\n"


def requests_by_connection(reply, use, *, hangs_up=False):
    seen = []

    async def serve(reader, writer):
        seen.append(paths := [])
        try:
            while not (hangs_up and paths):
                head = await http.read_head(reader)
                await reader.readexactly(int(head.headers["content-length"]))
                paths.append(head.start[1].rpartition("/")[2])
                writer.write(reply)
        except EOFError:
            pass
        finally:
            writer.close()

    async def scene():
        server = await asyncio.start_server(serve, "127.0.0.1", 0)
        await use(Gateway(f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}", "token"))
        server.close()

    with ThreadPoolExecutor() as thread:  # a browser test may have left a loop running here
        thread.submit(asyncio.run, scene()).result()
    return [paths for paths in seen if paths]


async def call_twice(gateway):
    assert [await gateway.call("POST", path) for path in ("/one", "/two")] == [{}, {}]


@pytest.mark.parametrize("reply", [PLAIN, CHUNKED + b"\r\n", CHUNKED + b"x-sum: 1\r\n\r\n"])
def test_one_connection_serves_both_requests(reply):
    assert requests_by_connection(reply, call_twice) == [["one", "two"]]


def test_a_connection_that_the_server_closed_is_replaced():
    assert requests_by_connection(PLAIN, call_twice, hangs_up=True) == [["one"], ["two"]]


def test_a_reply_that_was_left_unread_is_not_taken_for_the_next():
    async def abandon_then_call(gateway):
        async with gateway.request("POST", "/one", b""):
            pass
        await gateway.call("POST", "/two")

    assert requests_by_connection(PLAIN, abandon_then_call) == [["one"], ["two"]]
