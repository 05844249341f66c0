"""Whatever a hook, a client or a server sends, it is read or passed over."""

import random
import socket
from itertools import pairwise

from cortex_ref.memory import Store
from cortex_ref.memory.api import Api
from cortex_ref.memory.messages import Request
from hookproof.engine.config import McpConfig
from hookproof.fakes.http import FakeService, Reply
from hookproof.hosts.claude_code.answer import read_answer
from hookproof.hosts.claude_code.discover import discover
from hookproof.hosts.claude_code.facts import FACTS
from hookproof.hosts.claude_code.loading import load
from hookproof.hosts.command_hooks.outcome import merge
from hookproof.hosts.command_hooks.scenario import UserPermissions
from hookproof.hosts.mcp.client import Client
from hookproof.hosts.mcp.event_stream import Position, events_in
from hookproof.hosts.mcp.record import ExchangeEnding
from hookproof.hosts.mcp.transport import Ended, InputMeter, Line, Splitter
from hookproof.model.activity import Completed
from mutation import as_bytes, each_depth, given_to_a_parser, mutations
from support import plugin_with

ANSWERS = [
    '{"continue": false, "stopReason": "a", "systemMessage": "b", "decision": "block", "reason": "c"}',
    '{"async": true, "asyncTimeout": 5}\n{"systemMessage": "a"}',
    '{"hookSpecificOutput": {"hookEventName": "EVENT", "additionalContext": "a"}}',
    '{"hookSpecificOutput": {"hookEventName": "EVENT", '
    '"permissionDecision": "allow", "updatedInput": {"a": 1}}}',
    '{"hookSpecificOutput": {"hookEventName": "EVENT", "decision": {"behavior": "deny", "message": "a"}}}',
]
REQUESTS = [
    "POST /a?b=c HTTP/1.1\r\nHost: localhost:80\r\nContent-Length: 2\r\nExpect: 100-continue\r\n\r\n{}",
    "PUT http://[::1]:80/a HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n2;a\r\n{}\r\n0\r\n\r\n",
    "CONNECT example.invalid:443 HTTP/1.1\r\n\r\n",
]
CONVERSATION = """
{"jsonrpc": "2.0", "id": 1, "result": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}}}
{"jsonrpc": "2.0", "id": "a", "method": "ping"}
{"jsonrpc": "2.0", "id": 2, "result": {"tools": [{"name": "a", "inputSchema": {}}], "nextCursor": "b"}}
{"jsonrpc": "2.0", "id": 3, "error": {"code": -32601, "message": "c"}}
{"jsonrpc": "2.0", "id": 4, "result": {"content": [{"type": "text", "text": "d"}], "isError": true}}
"""
STREAM = ": a\nevent: endpoint\ndata: /b\n\nid: 1\r\nretry: 50\r\ndata: {\r\ndata:}\r\n\r\nid: 2\n"
CALLS = [
    'POST /api/sessions {"id": "a", "project": "b", "started_at": "2020-01-02T03:04:05Z"}',
    'POST /api/observations {"session_id": "a", "project": "b", "title": "c", "content": "d"}',
    'GET /api/search?q="a"+b&project=c&limit=5&offset=1 ',
    "GET /api/observations/1 ",
]


@each_depth
def test_any_output_of_a_hook_has_an_effect(depth, tmp_path):
    handlers = load(
        next(discover(str(plugin_with(tmp_path, dict.fromkeys(FACTS.hook_events, ":")))))
    ).handlers
    chance, payload = random.Random(0), {"tool_name": "Bash", "tool_input": {"command": "ls"}}
    for text in mutations(ANSWERS, 400 * depth):
        handler = chance.choice(handlers)
        done = Completed(text.replace("EVENT", handler.event), text, chance.choice([0, 0, 0, 1, 2]))
        with given_to_a_parser(text):
            answer = read_answer(handler, done, payload)
            assert merge(FACTS, handler.facts, [answer, answer], "Bash", UserPermissions()).effect


@each_depth
def test_the_fake_service_answers_any_request_or_hangs_up(depth):
    service = FakeService(lambda _: Reply())
    for text in mutations(REQUESTS, 150 * depth):
        ours, theirs = socket.socketpair()
        with ours, given_to_a_parser(text):
            ours.sendall(as_bytes(text)[:100_000])
            ours.shutdown(socket.SHUT_WR)
            service._serve(theirs)
            assert theirs.fileno() == -1
    assert service.requests


class Replay(Line):
    prompt = 60

    def __init__(self, data):
        super().__init__("stdio")
        self.lines = Splitter(self.meter).lines(data)

    def send(self, *_, **__):
        pass

    def receive(self):
        if not self.lines:
            raise Ended(ExchangeEnding.CLOSED, "exited")
        return self.lines.pop(0)


@each_depth
def test_any_json_rpc_gives_each_request_an_ending(depth):
    for text in mutations([CONVERSATION], 200 * depth):
        client = Client(Replay(as_bytes(text)), McpConfig())
        with given_to_a_parser(text):
            client.open(), client.tools(), client.call("a", {})
            for asked in (each for each in client.record.exchanges if each.id is not None):
                assert isinstance(asked.text, str) and asked.ending in (
                    ExchangeEnding.ANSWERED,
                    ExchangeEnding.CLOSED,
                )


@each_depth
def test_an_event_stream_reads_the_same_however_it_is_cut(depth):
    def read(chunks):
        return [*events_in(chunks, InputMeter(), position := Position())], position

    chance = random.Random(0)
    assert read([STREAM.encode()]) == ([(b"endpoint", b"/b"), (b"message", b"{\n}")], Position("1", 0.05))
    for text in mutations([STREAM], 100 * depth):
        data = as_bytes(text)
        cuts = [0, *sorted(chance.randint(0, len(data)) for _ in range(5)), None]
        chunks = [data[start:end] for start, end in pairwise(cuts)]
        with given_to_a_parser(text):
            assert read(chunks) == read([data])


@each_depth
def test_the_memory_api_has_no_internal_error_for_any_request(depth):
    api = Api(Store())
    for text in [*CALLS, *mutations(CALLS, 300 * depth)]:
        method, target, body, *_ = *as_bytes(text).split(b" ", 2), b"", b""
        request = Request(
            method.decode("latin-1"), target.decode("latin-1"), {"Content-Type": "application/json"}, body
        )
        with given_to_a_parser(text):
            assert api.handle(request).status < 500
