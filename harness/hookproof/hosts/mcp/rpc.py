"""JSON-RPC over any line: match answers to requests, and record all that does not match."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress

from hookproof.common.documents import DocumentError, parse_json
from hookproof.hosts.mcp.record import Exchange, ExchangeEnding, Json, Stray
from hookproof.hosts.mcp.transport import Ended, Line

_MOST_KEPT = 50  # of strays, and of the server's own messages
_AFTER_A_STRAY = 1.0  # seconds for the real answer to follow something that may be a spoilt one
_STRING_OR_NON_NUMBER = re.compile(r'"(?:[^"\\]+|\\.)*+"|(NaN|-?Infinity)')


def same_id(one: object, other: object) -> bool:
    return one == other and not isinstance(one, bool)


def _message(data: bytes) -> Json | None:
    with suppress(DocumentError, UnicodeDecodeError):
        value = parse_json(data.decode())
        if isinstance(value, dict) and (
            "jsonrpc" in value or ("id" in value and value.keys() & {"result", "error"})
        ):
            return value
    return None


def _flaw(data: bytes) -> str:
    if not data.startswith(b"{") or b'"jsonrpc"' not in data:
        return ""
    try:
        json.loads(text := data.decode())
    except UnicodeDecodeError as error:
        return f"a byte that is not UTF-8 after `{data[: error.start][-40:].decode(errors='replace')}`"
    except json.JSONDecodeError as error:
        return f"{error.msg.removesuffix(' at').lower()} at `{text[max(error.pos - 40, 0) : error.pos + 20]}`"
    except (RecursionError, ValueError):
        return ""
    found = next((token for token in _STRING_OR_NON_NUMBER.finditer(text) if token[1]), None)
    return f"{found[1]} in `{text[max(found.start() - 40, 0) : found.end()]}`" if found else ""


class Rpc:
    def __init__(self, line: Line) -> None:
        self.line, self.record = line, line.record
        self._waiting: list[Exchange] = []  # an answer may come after the client has moved on
        self._mislabels = False

    def send(self, exchange: Exchange, headers: Mapping[str, str], data: bytes | None = None) -> None:
        """`data` goes in place of the message."""
        message: Json = {"jsonrpc": "2.0", "id": exchange.id, "method": exchange.method}
        if exchange.id is None:
            del message["id"]
        else:
            self._waiting.append(exchange)
        if data is None:
            data = json.dumps(message | {"params": exchange.params}).encode()
        self.record.exchanges.append(exchange)
        exchange.http = self.line.send(data, headers, is_request=exchange.id is not None)

    def wait(self, seconds: float, exchange: Exchange) -> None:
        patience = self.line.patience(seconds)
        earlier = len(self.record.strays)
        try:
            while exchange.response is None:
                is_in_time = patience.lasts()  # asked first, so that what had come by then is heard
                data = self.line.receive()
                self._take(data or b"", exchange)
                if self._spoilt_answers(earlier, exchange):
                    patience.shorten(0 if self._mislabels else _AFTER_A_STRAY)
                    is_in_time = patience.lasts()
                if exchange.response is None and not is_in_time:
                    raise Ended(ExchangeEnding.SILENT)
        except Ended as ended:
            exchange.ending = ended.ending
            self.record.closed = self.record.closed or str(ended)
            self._settle(earlier, exchange)
        if exchange.result is None or exchange.is_refused:
            exchange.stderr, exchange.outside_hosts = self.line.recent_stderr(), self.line.recent_hosts()
        exchange.seconds, exchange.starved = patience.stopwatch.read(), patience.stopwatch.lost

    def hear_out(self) -> None:
        """Read what a server that was shut down had left to say."""
        with suppress(Ended):
            while (data := self.line.receive()) is not None:
                self._take(data, None)
        self._take(self.line.unfinished(), None)

    def _spoilt_answers(self, since: int, exchange: Exchange) -> list[Stray]:
        return [
            stray
            for stray in self.record.strays[since:]
            if stray.flaw
            or (stray.message is None and '"jsonrpc"' in stray.text)
            or (
                stray.message and (stray.message.get("id") is not None or not self._may_answer_notification())
            )
            or (stray.message and exchange.http and self.record.transport == "http")
        ]

    def _may_answer_notification(self) -> bool:
        return any(exchange.id is None for exchange in self.record.exchanges[-2:])

    def _settle(self, since: int, exchange: Exchange) -> None:
        """With no proper answer, one that has the wrong id is taken for it."""
        if exchange.ending == ExchangeEnding.SILENT and (rest := self.line.unfinished()).strip():
            self._stray(Stray(rest[:300].decode(errors="replace") + " (with no line end)", exchange))
        found = [stray for stray in self._spoilt_answers(since, exchange) if stray.message]
        if found and exchange.ending in (ExchangeEnding.SILENT, ExchangeEnding.EMPTY):
            self._mislabels = exchange.http is None
            self.record.strays.remove(found[-1])
            self._answer(exchange, found[-1].message)

    def _answer(self, exchange: Exchange, message: Json | None) -> None:
        self._waiting = [other for other in self._waiting if other is not exchange]
        exchange.response, exchange.ending = message, ExchangeEnding.ANSWERED

    def _take(self, data: bytes, during: Exchange | None) -> None:
        if not data.strip():
            return
        message = _message(data)
        if message is None and len(self.record.strays) < _MOST_KEPT:
            self._stray(Stray(data[:300].decode(errors="replace"), during, flaw=_flaw(data)))
            # Text with no line end spoils the message after it. Mend that, so that the check can go on.
            message = _message(data[max(data.find(b'{"'), 0) :].decode(errors="replace").encode())
        if message is None:
            return
        if "method" in message and not message.keys() & {"result", "error"}:
            self._serve(message)
        elif asked := next((e for e in self._waiting if same_id(message.get("id"), e.id)), None):
            self._answer(asked, message)
        else:
            self._stray(Stray(data[:300].decode(errors="replace"), during, message))

    def _stray(self, stray: Stray) -> None:
        if len(self.record.strays) < _MOST_KEPT:
            self.record.strays.append(stray)

    def _serve(self, message: Json) -> None:
        if len(self.record.from_server) >= _MOST_KEPT:
            return
        self.record.from_server.append(message)
        if "id" in message and not self.record.is_stateless:
            refusal = {"error": {"code": -32601, "message": "Method not found"}}
            body: Json = {"result": {}} if message["method"] == "ping" else refusal
            reply = json.dumps({"jsonrpc": "2.0", "id": message["id"], **body}).encode()
            self.line.send(reply, {}, is_request=False)
