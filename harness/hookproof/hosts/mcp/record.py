"""What happened on one connection."""

from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Any

from hookproof.model.coverage import Coverage
from hookproof.model.sandbox import Process

Json = dict[str, Any]

STATELESS = "2026-07-28"
HANDSHAKES = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")


class ExchangeEnding(StrEnum):
    ANSWERED = "answered"
    SILENT = "silent"
    CLOSED = "closed"  # the process ended, or the HTTP connection broke
    EMPTY = "empty"  # the HTTP response was complete, and held no answer
    RUNAWAY = "runaway"  # it passed a limit, and was stopped


def member(table: object, key: str) -> Json:
    """The object at `key`, or an empty one: nothing that a server sends has a certain shape."""
    value = table.get(key) if isinstance(table, dict) else None
    return value if isinstance(value, dict) else {}


@dataclass
class HttpReply:
    status: int = 0  # 0 until the head arrives
    content_type: str = ""
    body: str = ""  # its start


@dataclass
class Exchange:
    """A request or notification, and what came of it."""

    method: str
    params: Json
    id: int | str | None  # None for a notification
    purpose: str = ""
    response: Json | None = None
    ending: ExchangeEnding = ExchangeEnding.ANSWERED
    seconds: float = 0  # the server's own
    starved: float = 0  # further seconds, in which it waited for a core
    step: int = -1  # of an author's scenario
    http: HttpReply | None = None
    stderr: str = ""  # written meanwhile, kept where no answer came, or a refusal
    outside_hosts: tuple[str, ...] = ()  # that the server tried meanwhile, likewise

    @property
    def result(self) -> Json | None:
        result = (self.response or {}).get("result")
        return result if isinstance(result, dict) else None

    @property
    def error(self) -> Any:
        return (self.response or {}).get("error")

    @property
    def is_refused(self) -> bool:
        """In either of the protocol's two ways."""
        return self.error is not None or bool((self.result or {}).get("isError"))

    @property
    def text(self) -> str:
        """The text blocks of a tool's result, or the message of an error."""
        content = (self.result or {}).get("content")
        blocks = [block for block in content if isinstance(block, dict)] if isinstance(content, list) else []
        texts = [str(block["text"]) for block in blocks if "text" in block]
        return "\n".join(texts) or str(member(self.response, "error").get("message", ""))


@dataclass(frozen=True)
class Stray:
    """Something that answers no request."""

    text: str
    during: Exchange | None
    message: Json | None = None  # None if it is not JSON-RPC
    flaw: str = ""  # why a line that is meant as a message is not JSON, with the text at that place


@dataclass(frozen=True)
class Listing:
    method: str
    key: str
    pages: list[Exchange]
    is_cut: bool  # it still named a next page when the client gave up

    @property
    def repeats_a_page(self) -> bool:
        """The last page has the items and the cursor of the one before it."""
        last = [
            [(page.result or {}).get(key) for key in (self.key, "nextCursor")] for page in self.pages[-2:]
        ]
        return self.is_cut and len(last) == 2 and last[0] == last[1]

    @property
    def items(self) -> list[Any]:
        pages = self.pages[:-1] if self.repeats_a_page else self.pages
        lists = ((page.result or {}).get(self.key) for page in pages)
        return [item for items in lists if isinstance(items, list) for item in items]


@dataclass(frozen=True)
class Shutdown:
    signalled: bool  # by SIGTERM, or else by the end of its input
    exited: bool  # the process that the client started
    survivors: tuple[Process, ...]
    from_tools: bool  # only tool calls started the survivors


@dataclass
class Record:
    transport: str
    version: str | None = None  # the revision in use, once the connection is open
    capabilities: Json = field(default_factory=dict)
    exchanges: list[Exchange] = field(default_factory=list)
    listings: list[Listing] = field(default_factory=list)
    strays: list[Stray] = field(default_factory=list)
    from_server: list[Json] = field(default_factory=list)  # its first requests and notifications
    closed: str = ""  # why it ended early; completes "The server ..."
    exit: int | None = None
    stderr: str = ""  # its end
    shutdown: Shutdown | None = None
    held_back: bool = False  # its first answer came only once its input was closed
    dies_of_initialized: bool = False  # it ended, and did not on a start without that notification
    outside_hosts: tuple[str, ...] = ()  # that it tried to reach
    written: tuple[str, ...] = ()  # the paths that it made or changed; a folder's ends in a slash
    install: Path | None = None
    world: Path | None = None
    coverage: Coverage = field(default_factory=Coverage)

    @property
    def is_stateless(self) -> bool:
        return self.version == STATELESS

    def made_for(self, *purposes: str) -> list[Exchange]:
        return [exchange for exchange in self.exchanges if exchange.purpose in purposes]
