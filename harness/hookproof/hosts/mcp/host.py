"""Conversations with a server as traces. Each exchange is a run, and keeps its wire record."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import or_
from pathlib import Path

from hookproof.common.words import as_json
from hookproof.engine.lab import Lab
from hookproof.hosts.mcp.measuring import ServerMeter
from hookproof.hosts.mcp.record import Exchange, Record
from hookproof.hosts.mcp.server import Server
from hookproof.model.activity import Completed, Connection
from hookproof.model.coverage import Coverage
from hookproof.model.host import Host
from hookproof.model.outcome import Delivery, Dropped, Outcome
from hookproof.model.scenario import Conversation, Event
from hookproof.model.trace import Firing, Handler, Run, Trace, stand_ins_for

_NO_ANSWER = "it answers no request"


@dataclass(frozen=True, eq=False)
class McpRun(Run):
    record: Record  # of its connection
    exchange: Exchange | None  # None for the connection's end


@dataclass(frozen=True, eq=False)
class McpTrace(Trace):
    records: Sequence[Record] = ()  # one for each connection


class McpHost(Host[Conversation[Record], McpTrace]):
    def __init__(self, server: Server, lab: Lab, root: Path | None = None) -> None:
        """`root` is the target's folder, where the server's files may lie outside it."""
        super().__init__(lab.traces)
        self.meter = ServerMeter(server, root)
        self.handler = Handler(f"the server {server.name}".rstrip(), server.file, server.line)

    def _play(self, scenario: Conversation[Record]) -> McpTrace:
        records, stand_ins = scenario.talk(), dict[str, str]()
        for record in records:
            stand_ins |= stand_ins_for({"<plugin>": record.install, "<scratch>": record.world})
        firings = [firing for record in records for firing in self._firings(record)]
        coverage = reduce(or_, (record.coverage for record in records), Coverage())
        return McpTrace(scenario, firings, (), stand_ins, records, coverage=coverage)

    def _firings(self, record: Record) -> Iterator[Firing]:
        yield from (self._firing(record, exchange) for exchange in record.exchanges)
        event = Event("the connection ends")
        run = McpRun(
            self.handler,
            event,
            {},
            Completed("", record.stderr, record.exit),
            record,
            None,
            result="closed",
            went_wrong=bool(record.closed),
            error=f"The server {record.closed}." if record.closed else None,
            connections=[Connection(host, 0) for host in record.outside_hosts],
            reached=True if record.coverage.covered else None,
        )
        yield Firing(event, {}, Outcome(dropped=_strays(record, None)), [run], step=-1)

    def _firing(self, record: Record, exchange: Exchange) -> Firing:
        is_call, answer = exchange.method == "tools/call", exchange.response
        event = Event(exchange.method, str(exchange.params.get("name", "")) if is_call else None)
        result = "sent" if exchange.id is None else "refused" if exchange.is_refused else exchange.ending
        run = McpRun(
            self.handler,
            event,
            exchange.params,
            Completed(as_json(answer) if answer else "", exchange.stderr, None, seconds=exchange.seconds),
            record,
            exchange,
            result=f"{result}, HTTP {exchange.http.status}"
            if exchange.http and exchange.http.status
            else result,
            went_wrong=exchange.id is not None and answer is None,
            connections=[Connection(host, 0) for host in exchange.outside_hosts],
            reached=True if record.coverage.covered else None,
        )
        outcome = Outcome(dropped=_strays(record, exchange))
        if answer and (is_call or exchange.is_refused):
            outcome.effect = "tool_error" if exchange.is_refused else "tool_result"
            outcome.deliveries.append(Delivery("model", exchange.text))
        return Firing(event, exchange.params, outcome, [run], step=exchange.step)


def _strays(record: Record, during: Exchange | None) -> list[Dropped]:
    return [
        Dropped(stray.text, stray.flaw or _NO_ANSWER) for stray in record.strays if stray.during is during
    ]
