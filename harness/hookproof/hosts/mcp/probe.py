"""The conversations that the contracts judge. A start is costly, so a sound server gets three."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path

from hookproof.engine.lab import Lab
from hookproof.hosts.mcp.agenda import Agenda
from hookproof.hosts.mcp.client import Client
from hookproof.hosts.mcp.connect import connect
from hookproof.hosts.mcp.host import McpHost
from hookproof.hosts.mcp.record import Exchange, ExchangeEnding, Json, Record, member
from hookproof.hosts.mcp.server import Server
from hookproof.hosts.mcp.stdio import EXIT_GRACE, Stdio
from hookproof.hosts.mcp.steps import (
    MOST_TOOLS,
    ProbeStep,
    Purpose,
    calls_of,
    mirrored_headers,
    sign_of_life,
    steps_for,
)
from hookproof.model.errors import Blocked
from hookproof.model.scenario import Conversation


class Probe:
    """Starts at once. Each conversation gives the record of every connection that it needed."""

    def __init__(self, server: Server, lab: Lab, root: Path | None = None) -> None:
        self.server, self.lab = server, lab
        self._is_isolated = lab.sandboxes.is_confined and server.url is None
        self._host = McpHost(server, lab, root)
        self._start: Future[float] = Future()
        self._quick_tools: Future[set[str]] = Future()
        self._work = lab.start(f"{server.name}: tools", self._do_work, mostly_waits=True)
        self._visit = lab.start(f"{server.name}: shutdown", self._do_visit, mostly_waits=True)

    @property
    def work(self) -> list[Record]:
        """Opens with the handshake, tries every kind of request and every tool, and sends SIGTERM."""
        return self._work.result()

    @property
    def visit(self) -> list[Record]:
        """Opens with `server/discover`, calls tools and ends the input. Then ends it before any message."""
        return self._visit.result()

    def may_call(self, tool: Json) -> bool:
        return (
            self._is_isolated
            or member(tool, "annotations").get("readOnlyHint") is True
            or any(fnmatchcase(tool["name"], glob) for glob in self.server.config.call)
        )

    def _do_work(self) -> list[Record]:
        try:
            return self._play("tools", partial(self._converse, is_main=True))
        finally:
            self._note_start(0)
            self._note_quick_tools([])

    def _do_visit(self) -> list[Record]:
        # Two at once would share ports and locks, or one server.
        if not self._is_isolated and not self.work[0].version:
            return []
        return self._play("shutdown", self._visit_and_leave)

    def _play(self, topic: str, talk: Callable[[], list[Record]]) -> list[Record]:
        return list(self._host.play(Conversation(f"MCP server {self.server.name}: {topic}", talk)).records)

    def _visit_and_leave(self) -> list[Record]:
        records = self._converse(is_main=False)
        # One that lingers shows by this start whether its tools are to blame.
        done, has_called = records[-1].shutdown, records[-1].made_for(Purpose.CALL)
        if done and (done.from_tools or (not done.survivors if done.exited else has_called)):
            with connect(self.server, self.lab, self._host.meter) as client:
                _shut_down(client, signalled=False, grace=EXIT_GRACE + 2 * self._start.result())
            records.append(client.record)
        return records

    def _note_start(self, seconds: float) -> None:
        if not self._start.done():
            self._start.set_result(seconds)

    def _note_quick_tools(self, calls: list[Exchange]) -> None:
        if not self._quick_tools.done():
            quick = (call for call in calls if call.response and call.seconds < Stdio.prompt)
            self._quick_tools.set_result({call.params["name"] for call in quick})

    def _steps(self, record: Record, tools: list[Json], *, is_main: bool) -> Iterator[ProbeStep]:
        if is_main:
            return steps_for(record, tools, is_main=True)
        # One tool shows the form of a result in the second era.
        sample = sorted(tools, key=lambda tool: not member(tool, "annotations").get("readOnlyHint"))[:1]
        if record.transport == "http":
            sample = [*filter(mirrored_headers, tools)][:1] or sample
        again: list[Json] = []
        if self.server.url is None:
            # Whatever they leave running must not outlast the input. A second call turns a switch off again.
            again = 2 * [tool for tool in tools if tool["name"] in self._quick_tools.result()]
        return steps_for(record, again or sample, is_main=False) if record.is_stateless else calls_of(again)

    def _converse(self, *, is_main: bool) -> list[Record]:
        """A step that ends the server is followed by a new start, for the steps that remain."""
        records: list[Record] = []
        agenda: Agenda | None = None
        discovers, announces = not is_main, True
        # A stray `print` would wait in Python's buffer and die with it. The visit shows a missing flush.
        config = replace(self.server.config, env={"PYTHONUNBUFFERED": "1", **self.server.config.env})
        server = replace(self.server, config=config) if is_main else self.server
        try:
            while True:
                with connect(server, self.lab, self._host.meter) as client:
                    records.append(record := client.record)
                    client.announces = announces
                    is_open = client.open_stateless(self._start.result) if discovers else client.open()
                    if is_main:
                        self._note_start(record.exchanges[0].seconds if is_open else 0)
                    if not is_open:
                        _give_up(client)
                        # Some servers of the handshake era end at any other first message.
                        if not (discovers and record.closed and self._start.result()):
                            return records
                        discovers = False
                        continue
                    tools = list(filter(self.may_call, client.tools()))[:MOST_TOOLS]
                    if record.closed:
                        # Either the list or the notification before it did that.
                        if (
                            not announces
                            or record.is_stateless
                            or record.exchanges[-1].ending != ExchangeEnding.CLOSED
                        ):
                            return records
                        announces = False
                        continue
                    if not (agenda or announces):
                        records[-2].dies_of_initialized = True
                    agenda = agenda or Agenda(self._steps(record, tools, is_main=is_main))
                    if agenda.work_off(client):
                        if is_main:
                            self._note_quick_tools(record.made_for(Purpose.CALL))
                        _shut_down(client, signalled=is_main)
                        return records
        except Blocked:
            if not records or self.server.url is None:
                raise
            return records  # nothing starts a server at a URL again


def _shut_down(client: Client, *, signalled: bool, grace: float = EXIT_GRACE) -> None:
    if isinstance(client.line, Stdio):
        # A wrapper such as npx may keep the signal from the server behind it, which then gets its own.
        if signalled and client.line.terminate() and sign_of_life(client, "").response:
            client.line.terminate_group()
        client.record.shutdown = client.line.shut_down(signalled=signalled, grace=grace)
        client.rpc.hear_out()


def _give_up(client: Client) -> None:
    """An answer that lay in a buffer comes out when the server ends."""
    first = client.record.exchanges[0]
    if isinstance(client.line, Stdio) and first.ending == ExchangeEnding.SILENT and not client.record.closed:
        client.line.shut_down(signalled=False, grace=1)
        client.rpc.hear_out()
        client.record.held_back = first.response is not None
    elif isinstance(client.line, Stdio) and client.record.closed:
        client.rpc.hear_out()
