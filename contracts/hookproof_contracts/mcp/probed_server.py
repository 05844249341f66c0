"""One server, with the records of its probe."""

import json
from collections.abc import Iterator
from concurrent.futures import Future
from dataclasses import replace
from typing import Any, TypeVar

from hookproof import Blocked, CouldNotTest, Finding, NotExercised, Target
from hookproof.common.lazy import lazy, played_once
from hookproof.common.words import excerpt
from hookproof.diagnosis.crashes import last_words
from hookproof.engine.lab import Lab
from hookproof.hosts.mcp.probe import Probe
from hookproof.hosts.mcp.record import Exchange, ExchangeEnding, Json, Record, member
from hookproof.hosts.mcp.server import Server
from hookproof.hosts.mcp.steps import Purpose
from hookproof.model.results import Status
from hookproof_contracts.mcp.causes import (
    Diagnosis,
    cause_of_no_answer,
    is_old_sdk,
    masked,
    wanting,
)
from hookproof_contracts.mcp.locations import CodeLocator, Place
from hookproof_contracts.mcp.no_start import excuse_for
from hookproof_contracts.mcp.variables import has_failed, lacked_for
from hookproof_contracts.mcp.violations import ResultFault, Topic, result_faults

Item = TypeVar("Item")

NOT_REACHED = "The conversation ended before this."
NOT_CALLED = "No tool was called. Unconfined, only read-only tools and those of --mcp-call are."
_MOST_EXPERIMENTS = 8


class ProbedServer:
    """One server."""

    def __init__(self, server: Server, lab: Lab, target: Target | None) -> None:
        self.server, self.places = server, CodeLocator(server, target.root if target else None)
        self.is_started = not server.untested and not (server.url is not None and server.is_declared)
        self.title = f"The server `{server.name}`" if server.is_declared else "The server"
        self.variables_are_reported = False  # a contract of the adopting suite fails it for lacking one
        self.follow_ups: dict[object, Future[Any]] = {}
        self.lab, self.root = lab, target.root if target else None

    @lazy
    def probe(self) -> Probe:
        return Probe(self.server, self.lab, self.root)

    @played_once
    def cause(self) -> Diagnosis | None:
        """Why it gave no first answer, as a whole sentence, unless that is its own fault."""
        try:
            first, *_ = self.probe.work + self.probe.visit
            cause = None if first.version else excuse_for(self.server, first, self.lab)
        except Blocked as blocked:
            return Diagnosis(str(blocked), blocked.hint, "blocked")
        return cause and replace(cause, message=f"{self.title} {cause.message}")

    @property
    def is_blocked(self) -> bool:
        cause = self.cause if self.is_started else None
        return bool(cause and cause.status == "blocked" and not self.is_faulted_elsewhere)

    @property
    def is_faulted_elsewhere(self) -> bool:
        return bool(self.variables_are_reported and self.cause and self.cause.variables)

    @played_once
    def lacks(self) -> dict[tuple[str, object], list[str]]:
        """By method and tool, the variables for want of which a request failed."""
        failed = {
            _topic(exchange): (record, exchange)
            for record in (reversed(self.records) if self.server.url is None else ())
            for exchange in (*record.made_for(Purpose.CALL), *_first_pages_of_tools(record))
            if has_failed(exchange) and not cause_of_no_answer(exchange)
        }
        tried = list(failed.items())[:_MOST_EXPERIMENTS]
        lacks = {topic: lacked_for(self.server, *pair, self.lab) for topic, pair in tried}
        # Many tools may fail in the same words as one that was tried.
        by_words = {pair[1].text: lacks[topic] for topic, pair in tried if pair[1].text}
        return {topic: by_words.get(exchange.text, []) for topic, (_, exchange) in failed.items()} | lacks

    def excuse(self, exchange: Exchange) -> Diagnosis | None:
        """Why a request that failed here may work for a user."""
        names = self.lacks.get(_topic(exchange))
        return wanting(names, "needs {}.") if names else cause_of_no_answer(exchange)

    @lazy
    def records(self) -> list[Record]:
        if not self.is_started:
            raise CouldNotTest(
                f"`{self.server.name}` was not {'contacted' if self.server.url else 'started'}."
            )
        if self.cause and self.is_blocked:
            raise Blocked(self.cause.message, self.cause.fix)
        if self.cause:
            raise CouldNotTest(self.cause.message)
        return self.probe.work + (self.probe.visit if self.probe.work[0].version else [])

    @property
    def opened(self) -> list[Record]:
        return needing(
            [record for record in self.records if record.version], "No connection opened.", CouldNotTest
        )

    @property
    def has_tools(self) -> bool:
        return any(listing.items for r in self.opened for listing in r.listings if listing.key == "tools")

    @property
    def listed(self) -> list[Any]:
        """The entries of `tools/list`, whatever they are."""
        lists = (listing.items for r in self.opened for listing in r.listings if listing.key == "tools")
        return needing(next(filter(None, lists), []), "The server lists no tool.")

    @property
    def tools(self) -> dict[str, Json]:
        named = (tool for tool in self.listed if isinstance(tool, dict) and isinstance(tool.get("name"), str))
        return {tool["name"]: tool for tool in named}

    def require_all_calls(self) -> None:
        """For a contract that found no write, where the tools that would write may not have been called."""
        if self.has_tools and not all(map(self.probe.may_call, self.tools.values())):
            raise CouldNotTest("Unconfined, a tool that may write is called only with --mcp-call.")

    def is_read_only(self, tool: str) -> bool:
        return member(self.tools.get(tool), "annotations").get("readOnlyHint") is True

    @lazy
    def _result_faults(self) -> list[ResultFault]:
        return [fault for record in self.records for fault in result_faults(record)]

    def faults_in(self, topic: Topic) -> list[ResultFault]:
        """What the official clients refuse in its results."""
        return [fault for fault in self._result_faults if fault.topic == topic]

    def made_for(self, purpose: str, otherwise: str) -> list[tuple[Record, Exchange]]:
        made = [(record, exchange) for record in self.opened for exchange in record.made_for(purpose)]
        return needing(
            made, otherwise, CouldNotTest if otherwise in (NOT_REACHED, NOT_CALLED) else NotExercised
        )

    def finding(self, message: str, fix: str, *near: str, status: Status | None = None) -> Finding:
        """`message` completes "The server ...". It points at the first of the patterns `near` in the code."""
        return self.finding_at(self.places.of_pattern(*near), message, fix, status)

    def finding_at(self, place: Place, message: str, fix: str, status: Status | None = None) -> Finding:
        return Finding(f"{self.title} {message}", *place, fix, status=status)

    def unanswered(
        self,
        record: Record,
        exchange: Exchange,
        occasion: str,
        fix: str,
        *near: str,
        status: Status | None = None,
    ) -> Iterator[Finding]:
        """The finding for a request that got no answer. A runaway or a spoilt answer has its own contract."""
        is_spoilt = any(stray.flaw and stray.during is exchange for stray in record.strays)
        if exchange.response is None and exchange.ending != ExchangeEnding.RUNAWAY and not is_spoilt:
            said = last_words(masked(exchange.stderr, record))
            message = f"{what_happened(record, exchange)} {occasion}{f': {said}' if said else '.'}"
            place = self.places.of_error(exchange.stderr, record) or self.places.of_pattern(*near)
            if is_old_sdk(record, exchange):
                fix, status = "upgrade the `mcp` package, whose early releases do this by themselves", "warn"
            # The same crash in several tools has one cause.
            yield replace(
                self.finding_at(place, message, fix, status), group=f"{place} {said}" if said else None
            )


def _topic(exchange: Exchange) -> tuple[str, object]:
    return exchange.method, exchange.params.get("name")


def _first_pages_of_tools(record: Record) -> list[Exchange]:
    return [
        each.pages[0] for each in record.listings if each.key == "tools" and "tools" in record.capabilities
    ]


def needing(items: list[Item], otherwise: str, kind: type[NotExercised] = NotExercised) -> list[Item]:
    if not items:
        raise kind(otherwise)
    return items


def shown(value: object, limit: int = 100) -> str:
    return excerpt(json.dumps(value, ensure_ascii=False), limit)


def what_happened(record: Record, exchange: Exchange) -> str:
    if exchange.ending in (ExchangeEnding.CLOSED, ExchangeEnding.RUNAWAY):
        return record.closed
    if exchange.ending == ExchangeEnding.EMPTY and exchange.http:
        return f"gave HTTP {exchange.http.status} and no JSON-RPC answer"
    return f"gave no answer in {exchange.seconds:.0f} s"
