"""What a server's code shows without running: what it needs of the system, and errors in unrun lines."""

from collections.abc import Iterator
from contextlib import suppress

from hookproof import Blocked, CouldNotTest, Finding, NotExercised
from hookproof.engine.follow_up import FollowUp
from hookproof.source.platforms.table import System
from hookproof_contracts.mcp.evidence import McpEvidence
from hookproof_contracts.mcp.probed_server import ProbedServer
from hookproof_contracts.mcp.suite import SUITE, contract
from hookproof_contracts.static import platforms, unrun_lines
from hookproof_contracts.static.code import Program


def _program(subject: ProbedServer) -> Program:
    return Program(subject.places.scripts, subject.places.named)


def _started(evidence: McpEvidence) -> list[Program]:
    """With none, no contract may pass."""
    if not evidence.subjects:
        raise NotExercised("No MCP server loads.")
    opened = []
    for subject in evidence.subjects:
        with suppress(Blocked, NotExercised):
            opened += [_program(subject)] if subject.opened else []
    if not opened:
        raise CouldNotTest("No server started.")
    return opened


def _errors_seen(evidence: McpEvidence) -> str:
    said: list[str] = []
    for subject in evidence.subjects:
        with suppress(Blocked, NotExercised):  # `mcp.start` reports that
            for record in subject.records:
                said += (record.stderr, *(exchange.text for exchange in record.exchanges))
    return "\n".join(said)


def _lacks(system: System, evidence: McpEvidence) -> Iterator[Finding]:
    no_start = " ".join(s.cause.message for s in evidence.subjects if s.is_started and s.cause)
    return platforms.lacks(
        system, map(_program, evidence.subjects), lambda use: f"`{use.program}`" in no_start
    )


@contract("mcp.env.macos", platforms.MACOS_RULE, source=platforms.SOURCE, level="warn")
def macos(evidence: McpEvidence) -> Iterator[Finding]:
    yield from _lacks("macos", evidence)
    for subject in evidence.subjects:
        # The MCP SDK needs a newer Python anyway, so its users have one.
        uses_the_sdk = subject.places.find(r"(?m)^\s*(from|import) (fast)?mcp\b")
        if subject.server.is_declared and [*subject.server.argv[:1]] == ["python3"] and not uses_the_sdk:
            yield from platforms.too_new_for_macos(_program(subject))
    _started(evidence)


@contract("mcp.env.linux", platforms.LINUX_RULE, source=platforms.SOURCE, level="warn")
def linux(evidence: McpEvidence) -> Iterator[Finding]:
    yield from _lacks("linux", evidence)
    _started(evidence)


@FollowUp
def analysis(evidence: McpEvidence) -> unrun_lines.Analysis:
    return unrun_lines.analyse(evidence.lab, _started(evidence), _errors_seen(evidence))


def _after_the_probes(evidence: McpEvidence) -> Iterator[None]:
    with suppress(Blocked, NotExercised):  # the analysis meets the same, and keeps it for the judge
        yield from evidence.gather()
    yield
    analysis.play(evidence)


@SUITE.contract("mcp.code.error", unrun_lines.RULE, source=unrun_lines.SOURCE, prepare=_after_the_probes)
def code_error(evidence: McpEvidence) -> Iterator[Finding]:
    return analysis.of(evidence).judge()
