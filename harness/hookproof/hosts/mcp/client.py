"""MCP in both eras: open a connection, list, and call."""

from collections.abc import Callable, Mapping
from itertools import count

from hookproof.engine.config import McpConfig
from hookproof.hosts.mcp.headers import headers_for
from hookproof.hosts.mcp.record import HANDSHAKES, STATELESS, Exchange, ExchangeEnding, Json, Listing, member
from hookproof.hosts.mcp.rpc import Rpc
from hookproof.hosts.mcp.transport import MOST_BYTES, Line

META = "io.modelcontextprotocol/"
OPEN = "open"  # the purpose of what `open` sends
MOST_PAGES = 1000
_CLIENT = {"name": "hookproof", "version": "1"}
_SILENCE = 1.0  # seconds; a server of the handshake era may never answer `server/discover`


def _names_a_page(cursor: object) -> bool:
    """An empty string is a cursor like any other."""
    return isinstance(cursor, str) or bool(cursor)


class Client:
    def __init__(self, line: Line, config: McpConfig) -> None:
        self.line, self.record, self.rpc, self.config = line, line.record, Rpc(line), config
        self.announces = True  # whether `notifications/initialized` is sent
        self.step = -1  # of an author's scenario, which the next exchanges belong to
        self._ids = count(1)
        self._tools: dict[str, Json] = {}

    @property
    def has_room(self) -> bool:
        """Whether one more large message would still be within the connection's limit."""
        return self.line.meter.bytes < MOST_BYTES // 2

    def open(self) -> bool:
        """With `initialize`, or else with `server/discover`. `record.version` then names the era."""
        opening = self._initialize(self.config.start_limit)
        if self._adopt(opening) or self.record.closed:
            return self.record.version is not None
        discovery = self._discover()
        self.rpc.wait(_SILENCE if opening.ending == ExchangeEnding.SILENT else self.line.prompt, discovery)
        return self._adopt(opening) or self._adopt(discovery)

    def open_stateless(self, start: Callable[[], float]) -> bool:
        """The other way round. `start` gives the seconds that a start takes, to tell it from silence."""
        discovery = self._discover()
        self.rpc.wait(1.5 * start() + _SILENCE, discovery)
        if self._adopt(discovery) or self.record.closed:
            return self.record.version is not None
        return self._adopt(self._initialize(self.config.start_limit)) or self._adopt(discovery)

    def request(
        self,
        method: str,
        params: Json | None = None,
        *,
        purpose: str = "",
        seconds: float | None = None,
        id: int | str | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> Exchange:
        exchange = Exchange(method, params or {}, next(self._ids) if id is None else id, purpose)
        self._send(exchange, self.record.version, headers)
        self.rpc.wait(seconds or self.line.prompt, exchange)
        return exchange

    def begin(self, method: str, params: Json | None = None, *, purpose: str) -> Exchange:
        """A request that `rpc.wait` has yet to wait for."""
        return self._send(Exchange(method, params or {}, next(self._ids), purpose), self.record.version)

    def notify(self, method: str, params: Json | None = None, *, purpose: str = "") -> None:
        self._send(Exchange(method, params or {}, None, purpose), self.record.version)

    def listing(self, key: str, *, seconds: float | None = None, most_pages: int = MOST_PAGES) -> Listing:
        """Every page of `tools`, `resources` or `prompts`."""
        method, pages, cursors = f"{key}/list", list[Exchange](), list[object]()
        cursor: object = None
        while not pages or (
            _names_a_page(cursor) and cursor not in cursors and len(pages) < most_pages and self.has_room
        ):
            cursors.append(cursor)
            params = {"cursor": cursor} if pages else {}
            pages.append(
                self.request(method, params, purpose="list", seconds=seconds or self.config.start_limit)
            )
            cursor = (pages[-1].result or {}).get("nextCursor")
        self.record.listings.append(Listing(method, key, pages, _names_a_page(cursor)))
        return self.record.listings[-1]

    def tools(self) -> list[Json]:
        """Those that have a name, each once."""
        seconds = None if "tools" in self.record.capabilities else self.line.prompt
        listed = [tool for tool in self.listing("tools", seconds=seconds).items if isinstance(tool, dict)]
        self._tools = {tool["name"]: tool for tool in listed if isinstance(tool.get("name"), str)}
        return list(self._tools.values())

    def call(
        self,
        name: str,
        arguments: Json,
        *,
        purpose: str = "call",
        seconds: float | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> Exchange:
        params, seconds = {"name": name, "arguments": arguments}, seconds or self.config.call_limit
        return self.request("tools/call", params, purpose=purpose, seconds=seconds, headers=headers)

    def _initialize(self, seconds: float) -> Exchange:
        params = {"protocolVersion": HANDSHAKES[-1], "capabilities": {}, "clientInfo": _CLIENT}
        return self.request("initialize", params, purpose=OPEN, seconds=seconds)

    def _discover(self) -> Exchange:
        return self._send(Exchange("server/discover", {}, next(self._ids), OPEN), STATELESS)

    def _adopt(self, opening: Exchange) -> bool:
        if (result := opening.result) is None:
            return False
        if opening.method == "initialize":
            version = result.get("protocolVersion")
            self.record.version = version if version in HANDSHAKES else HANDSHAKES[-1]
            if self.announces:
                self.notify("notifications/initialized", purpose=OPEN)
        elif isinstance(offered := result.get("supportedVersions"), list) and STATELESS in offered:
            self.record.version = STATELESS
        else:
            return False
        self.record.capabilities = member(result, "capabilities")
        return True

    def _send(
        self, exchange: Exchange, version: str | None, more: Mapping[str, str] | None = None
    ) -> Exchange:
        params, exchange.step = exchange.params, self.step
        if version == STATELESS:
            meta = {"protocolVersion": version, "clientCapabilities": {}, "clientInfo": _CLIENT}
            usual = {META + key: value for key, value in meta.items()}
            exchange.params = {**params, "_meta": usual | params.get("_meta", {})}
        tool = self._tools.get(params.get("name", ""), {})
        self.rpc.send(exchange, {**headers_for(version, exchange.method, params, tool), **(more or {})})
        return exchange
