"""An event stream that ends before its answer is resumed, where its events have ids."""

import socket
from contextlib import closing

import pytest

from hookproof.engine.config import McpConfig
from hookproof.fakes.http import FakeService, Reply
from hookproof.hosts.mcp.client import Client
from hookproof.hosts.mcp.record import ExchangeEnding
from hookproof.hosts.mcp.web import Web

ANSWER = 'data: {"jsonrpc": "2.0", "id": 1, "result": {}}\n\n'
PRIMING = "id: a\nretry: 1\ndata:\n\n"
REFUSAL = Reply(405, b'{"jsonrpc": "2.0", "id": null, "error": {"code": -32000, "message": "No GET"}}')


def stream(text):
    return Reply(200, text.encode(), "text/event-stream", headers={"Mcp-Session-Id": "s"})


def ping(*replies):
    """Gives the exchange, and the headers of each GET."""
    waiting = list(replies)
    with closing(FakeService(lambda _: waiting.pop(0) if waiting else REFUSAL)) as service:
        port = service.listen(socket.create_server(("127.0.0.1", 0)))
        with closing(Web(f"http://127.0.0.1:{port}/mcp", "http", lambda: False)) as web:
            web.record.version = "2025-11-25"
            exchange = Client(web, McpConfig()).request("ping")
        return exchange, [request.headers for request in service.requests if request.method == "GET"]


def test_each_get_names_the_last_event_and_the_session():
    exchange, gets = ping(stream(PRIMING), stream(""), REFUSAL, stream("id: b\ndata:\n\n"), stream(ANSWER))

    assert exchange.result == {}
    assert [get["last-event-id"] for get in gets] == ["a", "a", "a", "b"]
    assert {(get["mcp-session-id"], get["mcp-protocol-version"]) for get in gets} == {("s", "2025-11-25")}


def test_a_connection_that_breaks_is_resumed_too():
    head = "HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\n"
    broken = Reply(body=f"{head}{len(PRIMING):x}\r\n{PRIMING}\r\n".encode(), raw=True)

    assert ping(broken, stream(ANSWER))[0].result == {}


@pytest.mark.parametrize(("first", "tries"), [(PRIMING, 2), ("data:\n\n", 0)], ids=["refused", "no id"])
def test_a_stream_that_cannot_be_resumed_gives_no_answer(first, tries):
    exchange, gets = ping(stream(first))

    assert (exchange.response, exchange.ending, len(gets)) == (None, ExchangeEnding.EMPTY, tries)


def test_a_stream_that_held_its_answer_is_not_resumed():
    exchange, gets = ping(stream(PRIMING + ANSWER))

    assert (exchange.result, gets) == ({}, [])
