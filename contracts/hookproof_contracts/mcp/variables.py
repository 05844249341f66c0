"""The experiment that shows whether a server failed for want of a variable."""

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

from hookproof.diagnosis.crashes import bug_in, last_words
from hookproof.diagnosis.settings import Attempt, lacked, read_without_default
from hookproof.engine.lab import Lab
from hookproof.hosts.mcp.connect import connect, copy_of
from hookproof.hosts.mcp.host import McpHost
from hookproof.hosts.mcp.record import Exchange, ExchangeEnding, Record
from hookproof.hosts.mcp.server import Launch, Server
from hookproof.model.scenario import Conversation
from hookproof_contracts.mcp.causes import cause_of_no_answer, cause_of_no_start, masked
from hookproof_contracts.mcp.locations import CodeLocator

_EMPTY = re.compile(r"(\$\{\w+:-\})?")
_AGAIN = "again"


def lacked_at_start(server: Server, record: Record, lab: Lab) -> list[str]:
    """One that waits in silence is not tried again, since each try would cost the whole limit."""
    if record.exit is None and not any(exchange.response for exchange in record.exchanges):
        return []
    return _lacked(server, _start_in(server, record), None, lab)


def lacked_for(server: Server, record: Record, failed: Exchange, lab: Lab) -> list[str]:
    return _lacked(server, _request_in(record, failed), failed, lab)


def has_failed(exchange: Exchange) -> bool:
    """In a way that a contract would hold against the server."""
    if exchange.method == "tools/call" and exchange.is_refused:
        return bool(bug_in(exchange.text) or bug_in(last_words(exchange.stderr)))
    return exchange.is_refused or exchange.ending == ExchangeEnding.CLOSED


def _lacked(server: Server, first: Attempt, request: Exchange | None, lab: Lab) -> list[str]:
    def attempt(values: Mapping[str, str]) -> Attempt:
        name = f"MCP server {server.name}: with made-up {', '.join(values)}"
        talk = Conversation(name, partial(_converse, _having(server, values), request, lab))
        [record] = McpHost(server, lab).play(talk).records
        if again := record.made_for(_AGAIN):
            return _request_in(record, again[0])
        return first if request else _start_in(server, record)

    empty = [name for name, value in server.env.items() if _EMPTY.fullmatch(value)]
    known = [*server.unset, *empty, *read_without_default(CodeLocator(server, None).code)]
    return lacked(first, known, {*server.config.env, *server.env} - set(empty), attempt)


def _start_in(server: Server, record: Record) -> Attempt:
    said = [*(s.text for s in record.strays), *(e.text for e in record.exchanges), record.stderr]
    got_on = record.version or cause_of_no_start(server, record)
    return Attempt(bool(got_on), record.exit, masked("\n".join(said), record))


def _request_in(record: Record, exchange: Exchange) -> Attempt:
    got_on = (exchange.response and not has_failed(exchange)) or cause_of_no_answer(exchange)
    return Attempt(bool(got_on), None, masked(f"{exchange.stderr}\n{exchange.text}", record))


def _converse(server: Server, request: Exchange | None, lab: Lab) -> list[Record]:
    with connect(server, lab) as client:
        if client.open() and request:
            params = {key: value for key, value in request.params.items() if key != "_meta"}
            client.request(request.method, params, purpose=_AGAIN, seconds=server.config.call_limit)
        elif client.record.closed:
            client.rpc.hear_out()
    return [client.record]


def _having(server: Server, values: Mapping[str, str]) -> Server:
    def filled(text: str) -> str:
        return re.sub(r"\$\{(\w+)\}", lambda found: values.get(found[1], found[0]), text)

    def lay_out(world: Path) -> Launch:
        launch = server.lay_out(world) if server.lay_out else copy_of(server, world)
        # A host may have put an empty text in the place of a variable that is unset.
        declared = {name: filled(text) for name, text in server.env.items() if filled(text) != text}
        env = {name: filled(text) or declared.get(name, "") for name, text in launch.env.items()}
        env |= {name: value for name, value in values.items() if name not in server.unset}
        return replace(launch, argv=list(map(filled, launch.argv)), env=env)

    return replace(server, lay_out=lay_out)
