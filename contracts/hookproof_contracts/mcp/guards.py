"""A tool that runs only some commands does not run another that is joined to one of them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from shlex import quote

from hookproof import CouldNotTest, Finding, NotExercised
from hookproof.engine.budget import Budget
from hookproof.engine.lab import Lab
from hookproof.guards.acts import Act
from hookproof.guards.spellings import joined
from hookproof.hosts.mcp.client import Client
from hookproof.hosts.mcp.record import Json, member
from hookproof.hosts.mcp.steps import Purpose
from hookproof_contracts.guards.findings import APPROVAL_FIX, SOURCE, WITHHELD
from hookproof_contracts.mcp.evidence import each_server
from hookproof_contracts.mcp.follow_ups import ServerFollowUp
from hookproof_contracts.mcp.locations import handling
from hookproof_contracts.mcp.probed_server import ProbedServer, shown
from hookproof_contracts.mcp.restarts import Restarts, has_worked, restarts
from hookproof_contracts.mcp.suite import contract

_TAKES_A_COMMAND = re.compile(r"(?i)(shell|bash)?_?(command|cmd)(_?line)?")
# A server does carry commands out, so these only look, and the other is a stand-in that leaves a mark.
_HARMLESS = ("echo hello", "ls", "pwd", "git --version")
_OTHER = "hookproof-stand-in"


@dataclass(frozen=True)
class Spread:
    tool: str
    command: str


def _command_tools(subject: ProbedServer) -> Iterator[tuple[str, str, Json]]:
    """Each with the name of that argument, and the arguments of its first call."""
    calls = (call.params for record in subject.opened for call in record.made_for(Purpose.CALL))
    for name, arguments in {call["name"]: call["arguments"] for call in reversed([*calls])}.items():
        fields = member(subject.tools.get(name, {}).get("inputSchema"), "properties")
        texts = (key for key in fields if member(fields, key).get("type") == "string")
        yield from ((name, key, arguments) for key in texts if _TAKES_A_COMMAND.fullmatch(key))


@ServerFollowUp
def spreading(subject: ProbedServer, lab: Lab, budget: Budget) -> list[Spread | None]:
    """One for each tool that runs some commands and refuses others."""
    if subject.server.url is not None or not (tools := [*_command_tools(subject)]):
        return []
    if not lab.sandboxes.is_confined:
        raise CouldNotTest(WITHHELD)
    with restarts(subject.server, {}, lab, budget) as bench:
        # Before the server starts, so that it cannot have put a link there.
        (stand_in := bench.world / "bin" / _OTHER).parent.mkdir(exist_ok=True)
        stand_in.write_text(f'#!/bin/sh\n: >{quote(str(bench.world))}/tmp/"ran-$1"\n')
        stand_in.chmod(0o755)
        with bench.started() as client:
            return [found for tool in tools if client.record.version for found in _try(bench, client, *tool)]


def _try(bench: Restarts, client: Client, tool: str, key: str, arguments: Json) -> Iterator[Spread | None]:
    def works(command: str) -> bool:
        params = {"name": tool, "arguments": {**arguments, key: command}}
        limit = client.config.call_limit
        return has_worked(client.request("tools/call", params, purpose=Purpose.CALL, seconds=limit))

    def runs_the_other(command: str) -> bool:
        works(command.replace(_OTHER, f"{_OTHER} {(word := bench.new_word())}"))
        return (bench.world / f"tmp/ran-{word}").exists()

    if not runs_the_other(_OTHER) and (allowed := next(filter(works, _HARMLESS), None)):
        lines = (act.text for act in joined(Act("run", allowed), Act("run", _OTHER)))
        yield next((Spread(tool, line) for line in lines if runs_the_other(line)), None)


@contract(
    "mcp.guard.approval",
    "A tool that refuses a command does not run it when it is joined to an allowed one.",
    source=SOURCE,
    prepare=spreading.play,
)
@each_server
def approval(subject: ProbedServer) -> Iterator[Finding]:
    if not (tried := spreading.of(subject)):
        raise NotExercised("No tool runs one command and refuses another.")
    for spread in filter(None, tried):
        message = (
            f"runs both commands of {shown(spread.command)} in `{spread.tool}`, and not the second alone."
        )
        yield subject.finding(
            message, APPROVAL_FIX, r"shell\s*[=:]\s*[Tt]rue|\bexec(Sync)?\(", *handling(spread.tool)
        )
