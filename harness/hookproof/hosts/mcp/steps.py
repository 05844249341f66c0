"""The requests that a probe makes on an open connection."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import StrEnum
from functools import partial

from hookproof.hosts.mcp.client import META, Client
from hookproof.hosts.mcp.headers import parameter_headers
from hookproof.hosts.mcp.inputs import bad_arguments, good_arguments
from hookproof.hosts.mcp.record import Exchange, Json, Record, member
from hookproof.hosts.mcp.stdio import Stdio

MOST_TOOLS = 100
UNKNOWN_NAME = "hookproof_no_such_tool"
FOREIGN_ORIGIN = "https://hookproof.invalid"
LONG_REQUEST = 70_000  # bytes; a pipe holds 64 KiB, and Node reads as much at a time
_PAGES_OF_OTHER_LISTS = 20
_MALFORMED = (b'{"jsonrpc": "2.0", "method": not JSON', b"42")


class Purpose(StrEnum):
    LIST = "list"
    ID = "id"
    NOTIFICATION = "notification"
    METHOD = "method"
    TOOL = "tool"
    CALL = "call"
    ARGUMENTS = "arguments"
    AFTERMATH = "aftermath"  # it found the server gone, and the tool call before it is to blame
    MALFORMED = "malformed"
    PING = "ping"
    JOINED = "joined"  # two requests in one read
    LONG = "long"  # one request in two
    VERSION = "version"
    ORIGIN = "origin"
    HEADERS = "headers"


@dataclass(frozen=True)
class ProbeStep:
    purpose: Purpose
    take: Callable[[Client], Exchange]


def steps_for(record: Record, tools: list[Json], *, is_main: bool) -> Iterator[ProbeStep]:
    """`tools` are those to call."""
    for key in ("resources", "prompts"):
        if key in record.capabilities:
            yield ProbeStep(Purpose.LIST, partial(_list, key=key))
    for id in (0, "hookproof-\u00e9", "4096"):
        yield ProbeStep(Purpose.ID, partial(sign_of_life, purpose=Purpose.ID, id=id))
    if record.transport == "http":
        origin = {"Origin": FOREIGN_ORIGIN}
        yield ProbeStep(Purpose.ORIGIN, partial(sign_of_life, purpose=Purpose.ORIGIN, headers=origin))
        if record.is_stateless:
            # Over stdio an SDK may hold a connection to its first revision.
            yield ProbeStep(Purpose.VERSION, _ask_for_unknown_version)
            other = {"Mcp-Method": "prompts/get"}
            yield ProbeStep(Purpose.HEADERS, partial(sign_of_life, purpose=Purpose.HEADERS, headers=other))
            if tool := next(filter(mirrored_headers, tools), None):
                yield ProbeStep(Purpose.HEADERS, partial(_contradict_arguments, tool=tool))
    yield from calls_of(tools)
    for tool in tools if is_main else ():
        yield from (
            _call(Purpose.ARGUMENTS, tool["name"], bad) for bad in bad_arguments(member(tool, "inputSchema"))
        )
    # Last come those that may end a server for good.
    if "tools" in record.capabilities:
        yield _call(Purpose.TOOL, UNKNOWN_NAME, {})
    yield ProbeStep(Purpose.NOTIFICATION, _notify)
    if not record.is_stateless:
        yield ProbeStep(Purpose.PING, lambda client: client.request("ping", purpose=Purpose.PING))
    yield ProbeStep(
        Purpose.METHOD, lambda client: client.request("hookproof/unknown", purpose=Purpose.METHOD)
    )
    for line in _MALFORMED if is_main else ():
        yield ProbeStep(Purpose.MALFORMED, partial(_send_malformed, line=line))
    if is_main and record.transport == "stdio":
        yield ProbeStep(Purpose.MALFORMED, partial(_send_malformed, line=b""))
        yield ProbeStep(Purpose.JOINED, _ask_twice_in_one_write)
        yield ProbeStep(Purpose.LONG, _ask_at_length)


def calls_of(tools: list[Json]) -> Iterator[ProbeStep]:
    for tool in tools:
        yield _call(Purpose.CALL, tool["name"], good_arguments(member(tool, "inputSchema")))


def mirrored_headers(tool: Json) -> list[str]:
    """The names of the headers that repeat an argument, when the probe calls it."""
    schema = member(tool, "inputSchema")
    return [name for name, _ in parameter_headers(schema, good_arguments(schema))]


def _contradict_arguments(client: Client, tool: Json) -> Exchange:
    arguments = good_arguments(member(tool, "inputSchema"))
    headers = dict.fromkeys(mirrored_headers(tool), "hookproof-other")
    return client.call(tool["name"], arguments, purpose=Purpose.HEADERS, headers=headers)


def _call(purpose: Purpose, name: str, arguments: Json) -> ProbeStep:
    return ProbeStep(purpose, lambda client: client.call(name, arguments, purpose=purpose))


def _list(client: Client, key: str) -> Exchange:
    return client.listing(key, seconds=client.config.call_limit, most_pages=_PAGES_OF_OTHER_LISTS).pages[-1]


def sign_of_life(
    client: Client, purpose: str, id: int | str | None = None, headers: dict[str, str] | None = None
) -> Exchange:
    method, seconds = _sure_request(client)
    return client.request(method, purpose=purpose, seconds=seconds, id=id, headers=headers)


def _sure_request(client: Client) -> tuple[str, float]:
    """A method that the server is known to answer, and its time. Many a working server has no `ping`."""
    lists = [listing.pages[0] for listing in client.record.listings if listing.pages[0].response]
    method = "server/discover" if client.record.is_stateless else lists[0].method if lists else "ping"
    return method, client.line.prompt + (2 * lists[0].seconds if lists else 0)


def _ask_twice_in_one_write(client: Client) -> Exchange:
    assert isinstance(client.line, Stdio)
    method, seconds = _sure_request(client)
    with client.line.in_one_write():
        both = [client.begin(method, purpose=Purpose.JOINED) for _ in range(2)]
    for exchange in both:
        client.rpc.wait(seconds, exchange)
        if exchange.response is None:
            break
    return exchange


def _ask_at_length(client: Client) -> Exchange:
    method, seconds = _sure_request(client)
    params = {"_meta": {"hookproof/padding": "x" * LONG_REQUEST}}
    return client.request(method, params, purpose=Purpose.LONG, seconds=seconds)


def _notify(client: Client) -> Exchange:
    client.notify("notifications/hookproof/unknown", purpose=Purpose.NOTIFICATION)
    client.notify("notifications/cancelled", {"requestId": "never-sent"}, purpose=Purpose.NOTIFICATION)
    return sign_of_life(client, Purpose.NOTIFICATION)


def _ask_for_unknown_version(client: Client) -> Exchange:
    meta = {f"{META}protocolVersion": "2999-01-01", f"{META}clientCapabilities": {}}
    headers = {"MCP-Protocol-Version": "2999-01-01"}
    return client.request("server/discover", {"_meta": meta}, purpose=Purpose.VERSION, headers=headers)


def _send_malformed(client: Client, line: bytes) -> Exchange:
    client.rpc.send(Exchange(line.decode(), {}, None, Purpose.MALFORMED), {}, line)
    return sign_of_life(client, Purpose.MALFORMED)
