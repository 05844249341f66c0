"""The code behind a server's variables, files and programs holds too."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial, reduce
from operator import or_
from pathlib import Path
from shlex import join

from hookproof import Finding, NotExercised
from hookproof.engine.follow_up import FollowUp
from hookproof.engine.lab import Lab
from hookproof.exploration.faults import HOW_TO_DEFINE, undefined_name
from hookproof.exploration.faults_found import Explored, explore
from hookproof.exploration.made_up import MadeUpWorld
from hookproof.exploration.subject import Subject, Visit
from hookproof.fakes.binaries import install_fakes
from hookproof.fakes.planted_files import plant, plantable
from hookproof.fakes.world_extras import Folders
from hookproof.hosts.mcp.connect import connect, copy_of, toolchain_of
from hookproof.hosts.mcp.host import McpHost
from hookproof.hosts.mcp.measuring import named
from hookproof.hosts.mcp.record import Record
from hookproof.hosts.mcp.server import Launch
from hookproof.hosts.mcp.steps import Purpose
from hookproof.hosts.world import World
from hookproof.model.scenario import Conversation
from hookproof.sandbox import lookups
from hookproof.sandbox.notes import read_notes
from hookproof.source.reach import Code
from hookproof.source.shell import command_script
from hookproof_contracts.mcp.evidence import McpEvidence
from hookproof_contracts.mcp.probed_server import ProbedServer
from hookproof_contracts.mcp.suite import contract

_RUNS_IN_A_START = 10  # that cost about as much


class _OwnServer(Subject[Record]):
    """Its one input is the first call of each tool."""

    def __init__(self, probed: ProbedServer, lab: Lab, root: Path | None) -> None:
        self.server, self._lab, self._host = probed.server, lab, McpHost(probed.server, lab, root)
        files = self.server.files
        assert files
        reached = Code(files).reachable_from(command_script(join(self.server.argv)))
        self.scripts = [replace(s, file=named(files.root, root, s.file)) for s in reached if not s.inline]
        self.coverage = reduce(or_, (record.coverage for record in probed.records))
        self.visits = [Visit(probed.records[0], self.coverage.covered)]
        calls = (
            (r, e) for r in reversed(probed.records) for e in reversed(r.made_for(Purpose.CALL)) if e.response
        )
        self._calls = {
            call.params["name"]: json.dumps(call.params.get("arguments", {})).replace(
                str(record.world), "<scratch>"
            )
            for record, call in calls
        }

    def cost(self, like: Visit[Record], world: MadeUpWorld) -> int:
        return _RUNS_IN_A_START

    def has_program(self, name: str) -> bool:
        return bool(toolchain_of(self.server).which(name))

    def is_the_hosts(self, variable: str) -> bool:
        return bool(self.server.env.get(variable)) or bool(
            re.search(r"PLUGIN_(ROOT|DATA)|PROJECT_DIR", variable)
        )

    def play(self, like: Visit[Record], world: MadeUpWorld) -> Visit[Record]:
        sought: list[str] = []
        name = f"MCP server {self.server.name}: a made-up world {join(world.arguments)}"
        talk = Conversation(
            name, partial(self._converse, world.laid_over(World(env=lookups.TRACING)), sought)
        )
        [record] = self._host.play(talk).records
        is_stuck = any(call.response is None for call in record.made_for(Purpose.CALL)) and not record.closed
        return Visit(record, record.coverage.covered, world, sought=sought, is_stuck=is_stuck)

    def _converse(self, world: World, sought: list[str]) -> Sequence[Record]:
        laid_out: list[Folders] = []

        def lay_out(folder: Path) -> Launch:
            launch = self.server.lay_out(folder) if self.server.lay_out else copy_of(self.server, folder)
            laid_out.append(Folders(folder, folder / "home", launch.cwd, launch.install, launch.data))
            plant(world.files, laid_out[0])
            install_fakes(folder / "bin", world.binaries)
            return replace(launch, env={**launch.env, **world.env})

        with connect(replace(self.server, lay_out=lay_out), self._lab, self._host.meter) as client:
            for tool, given in self._calls.items() if client.open() else ():
                params = {
                    "name": tool,
                    "arguments": json.loads(given.replace("<scratch>", str(laid_out[0].world))),
                }
                limit = self.server.config.call_limit
                if not client.request("tools/call", params, purpose=Purpose.CALL, seconds=limit).response:
                    break
            missing = read_notes(laid_out[0].world / "notes").sought
            sought += filter(None, (plantable(path, laid_out[0]) for path in missing))
        return [client.record]


def _undefined_in(server: _OwnServer, record: Record, world: MadeUpWorld) -> list[str]:
    errors = [record.stderr, *(exchange.text for exchange in record.exchanges if exchange.is_refused)]
    lines = (line for text in errors for line in text[-20_000:].splitlines())
    return [name for line in lines if (name := undefined_name(line, world, server.scripts))]


def _explored(probed: ProbedServer) -> Explored[str, Record]:
    if not probed.opened or not probed.server.files or probed.server.url is not None:
        raise NotExercised("None of the server's own code is run.")
    server = _OwnServer(probed, probed.lab, probed.root)
    # Other contracts report these.
    known = {name for record in probed.records for name in _undefined_in(server, record, MadeUpWorld())}

    def new_name(visit: Visit[Record]) -> str | None:
        names = _undefined_in(server, visit.played, visit.world)
        return next((name for name in names if name not in known and _uses(server, visit, name)), None)

    return explore(probed.lab, [server], server.coverage, new_name)


def _uses(server: Subject[Record], visit: Visit[Record], name: str) -> list[tuple[str, int]]:
    """The lines that ran only in this world and use that name. Without one, the words are no proof."""
    plain = server.visits[0].covered
    return [
        (script.file, line)
        for script in server.scripts
        for line in sorted(visit.covered.get(script.file, frozenset()) - plain.get(script.file, frozenset()))
        if re.search(rf"""(?<![\w"'$.]){re.escape(name)}\b""", "".join(script.lines[line - 1 : line]))
    ]


@FollowUp
def exploration(evidence: McpEvidence) -> list[Explored[str, Record]]:
    found, reasons = [], [NotExercised("No MCP server loads.")]
    for probed in evidence.subjects:
        try:
            found += [] if probed.is_blocked else [_explored(probed)]
        except NotExercised as reason:
            reasons.append(reason)
    if not found:
        raise reasons[-1]
    return [explored for explored in found if explored.runs] or found


def _prepare(evidence: McpEvidence) -> Iterator[None]:
    yield from evidence.gather()
    exploration.play(evidence)


@contract(
    "mcp.world.undefined-name",
    "Code behind a file, a variable or a program uses only names that are defined.",
    source="Faults that plugin authors have reported. Fault kind: deep-branch.",
    prepare=_prepare,
)
def undefined(evidence: McpEvidence) -> Iterator[Finding]:
    for explored in exploration.of(evidence):
        for name, visit in explored.faults.items():
            files = "".join(
                f" {path} holds {held.text.strip()!r}." for path, held in visit.world.named("file").items()
            )
            message = f"The server fails{visit.world.condition}: `{name}` is not defined.{files}"
            place = _uses(explored.found[name][0], visit, name)[0]
            yield Finding(message, *place, HOW_TO_DEFINE)
