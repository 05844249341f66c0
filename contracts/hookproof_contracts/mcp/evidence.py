"""The evidence: each server, with the records of its probe."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import wraps
from typing import Any, TypeVar

from hookproof import Blocked, Finding, NotExercised, Target
from hookproof.common.lazy import lazy
from hookproof.common.words import excerpt
from hookproof.diagnosis.crashes import last_words
from hookproof.engine.lab import Lab
from hookproof.engine.server_targets import ServerTarget, mcp_config
from hookproof.hosts.mcp.given import given_server
from hookproof.hosts.mcp.probe import Probe
from hookproof.hosts.mcp.record import Exchange, ExchangeEnding, Json, Record
from hookproof.hosts.mcp.server import Server
from hookproof.model.results import Status
from hookproof_contracts.mcp.causes import Diagnosis, cause_of_no_start, is_old_sdk, masked
from hookproof_contracts.mcp.locations import CodeLocator, Place

Item = TypeVar("Item")

NOT_REACHED = "The conversation ended before this."
_MOST_FINDINGS = 10  # of one contract, for one server


class ProbedServer:
    """One server."""

    def __init__(self, server: Server, lab: Lab, target: Target | None) -> None:
        self.server, self.places = server, CodeLocator(server, target.root if target else None)
        self.is_started = not server.untested and not (server.url is not None and server.is_declared)
        self.title = f"The server `{server.name}`" if server.is_declared else "The server"
        self._lab, self._root = lab, target.root if target else None

    @lazy
    def probe(self) -> Probe:
        return Probe(self.server, self._lab, self._root)

    @lazy
    def cause(self) -> Diagnosis | None:
        """Why it gave no first answer, where this machine may be to blame."""
        first = self.probe.work[0]
        return None if first.version else cause_of_no_start(self.server, first)

    @lazy
    def records(self) -> list[Record]:
        if not self.is_started:
            raise NotExercised(
                f"`{self.server.name}` was not {'contacted' if self.server.url else 'started'}."
            )
        if self.cause and self.cause.status == "blocked":
            raise Blocked(f"{self.title} {self.cause.message}", self.cause.fix)
        if self.cause and self.cause.status == "skip":
            raise NotExercised(f"{self.title} {self.cause.message}")
        return self.probe.work + (self.probe.visit if self.probe.work[0].version else [])

    @property
    def opened(self) -> list[Record]:
        return needing([record for record in self.records if record.version], "No connection opened.")

    @property
    def listed(self) -> list[Any]:
        """The entries of `tools/list`, whatever they are."""
        lists = (listing.items for r in self.opened for listing in r.listings if listing.key == "tools")
        return needing(next(filter(None, lists), []), "The server lists no tool.")

    @property
    def tools(self) -> dict[str, Json]:
        named = (tool for tool in self.listed if isinstance(tool, dict) and isinstance(tool.get("name"), str))
        return {tool["name"]: tool for tool in named}

    def made_for(self, purpose: str, otherwise: str) -> list[tuple[Record, Exchange]]:
        return needing([(r, exchange) for r in self.opened for exchange in r.made_for(purpose)], otherwise)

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
            yield self.finding_at(place, message, fix, status)


class McpEvidence:
    """Give `target` where their files lie outside its folder."""

    def __init__(self, servers: Sequence[Server], lab: Lab, target: Target | None = None) -> None:
        self.subjects = [ProbedServer(server, lab, target) for server in servers]

    def start(self) -> list[Probe]:
        """Every `mcp.*` contract reads both conversations of each probe."""
        return [subject.probe for subject in self.subjects if subject.is_started]


def servers_of(target: Target, lab: Lab) -> list[Server]:
    if isinstance(target, ServerTarget) and target.is_given:
        return [given_server(target.path, target.root, mcp_config(target))]
    from hookproof.hosts.claude_code.loading import load
    from hookproof.hosts.claude_code.servers import declared_servers

    return declared_servers(load(target), mcp_config(target), lab)


def evidence_of(target: Target, lab: Lab) -> McpEvidence:
    is_given = isinstance(target, ServerTarget) and target.is_given
    return McpEvidence(servers_of(target, lab), lab, target if is_given else None)


def each_server(
    judge: Callable[[ProbedServer], Iterable[Finding]],
) -> Callable[[McpEvidence], Iterator[Finding]]:
    """A judge of all servers. It passes only if it could judge one, and none is blocked."""

    @wraps(judge)
    def judge_all(evidence: McpEvidence) -> Iterator[Finding]:
        reasons: list[NotExercised] = []
        for subject in evidence.subjects:
            try:
                findings = list(dict.fromkeys(judge(subject)))
            except NotExercised as reason:
                reasons.append(reason)
                continue
            except Blocked as blocked:
                findings = [
                    Finding(str(blocked), *subject.places.declaration, blocked.hint, status="blocked")
                ]
            findings.sort(key=lambda finding: finding.status not in (None, "fail"))
            yield from findings[:_MOST_FINDINGS]
        if len(reasons) == len(evidence.subjects):
            raise reasons[0] if reasons else NotExercised("No MCP server loads.")

    return judge_all


def needing(items: list[Item], otherwise: str) -> list[Item]:
    if not items:
        raise NotExercised(otherwise)
    return items


def shown(value: object, limit: int = 100) -> str:
    return excerpt(json.dumps(value, ensure_ascii=False), limit)


def what_happened(record: Record, exchange: Exchange) -> str:
    if exchange.ending in (ExchangeEnding.CLOSED, ExchangeEnding.RUNAWAY):
        return record.closed
    if exchange.ending == ExchangeEnding.EMPTY and exchange.http:
        return f"gave HTTP {exchange.http.status} and no JSON-RPC answer"
    return f"gave no answer in {exchange.seconds:.0f} s"
