"""The evidence: each server, with the records of its probe."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import wraps

from hookproof import Blocked, CouldNotTest, Finding, NotExercised, Target, UntestedPart
from hookproof.engine.lab import Lab
from hookproof.engine.server_targets import ServerTarget, mcp_config
from hookproof.hosts.mcp.given import given_server
from hookproof.hosts.mcp.server import Server
from hookproof.model.cost import Cost, Costs
from hookproof_contracts.mcp.probed_server import ProbedServer
from hookproof_contracts.mcp.untested import untested_parts

_MOST_FINDINGS = 10  # of one contract, for one server


class McpEvidence:
    """Give `target` where their files lie outside its folder."""

    def __init__(self, servers: Sequence[Server], lab: Lab, target: Target | None = None) -> None:
        self.subjects = [ProbedServer(server, lab, target) for server in servers]
        self.lab = lab
        self.reports_starts = False  # `mcp.start` was chosen, so no other contract repeats its finding

    def gather(self) -> Iterator[None]:
        """Every `mcp.*` contract reads both conversations of each probe, and the experiments that follow."""
        started = [subject for subject in self.subjects if subject.is_started]
        for subject in started:
            _ = subject.probe
        yield
        for subject in started:
            _ = subject.cause or subject.lacks

    def cost(self) -> Costs:
        """At a start: the first answer of each server, and its list of tools."""
        costs = []
        for subject in self.subjects:
            with suppress(Blocked, NotExercised):
                first = subject.opened[0].exchanges[0]
                listed = json.dumps(subject.listed, ensure_ascii=False) if subject.has_tools else ""
                costs.append(Cost(first.seconds, int(subject.server.url is None), len(listed)))
        return {"start": sum(costs, Cost())} if costs else {}

    def untested(self) -> Iterator[UntestedPart]:
        for subject in self.subjects:
            yield from untested_parts(subject)


def _command_of(target: Target) -> str | None:
    """Or its URL. None for a plugin, which declares its servers."""
    if not isinstance(target, ServerTarget):
        return None
    return target.path if target.is_given else target.command or None


def servers_of(target: Target, lab: Lab) -> list[Server]:
    if (command := _command_of(target)) is not None:
        return [given_server(command, target.root, mcp_config(target))]
    from hookproof.hosts.claude_code.loading import load
    from hookproof.hosts.claude_code.servers import declared_servers

    return declared_servers(load(target), mcp_config(target), lab)


def evidence_of(target: Target, lab: Lab) -> McpEvidence:
    return McpEvidence(servers_of(target, lab), lab, target if _command_of(target) else None)


def each_server(
    judge: Callable[[ProbedServer], Iterable[Finding]],
) -> Callable[[McpEvidence], Iterator[Finding]]:
    """A judge of all servers. It passes only if it could judge one."""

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
                if evidence.reports_starts:
                    reasons.append(CouldNotTest(f"{subject.title} did not start; see mcp.start."))
                    continue
                findings = [
                    Finding(str(blocked), *subject.places.declaration, blocked.hint, status="blocked")
                ]
            findings.sort(key=lambda finding: finding.status not in (None, "fail"))
            yield from findings[:_MOST_FINDINGS]
        if len(reasons) == len(evidence.subjects):
            reasons.sort(key=lambda reason: not isinstance(reason, CouldNotTest))
            raise reasons[0] if reasons else NotExercised("No MCP server loads.")

    return judge_all
