"""Authors' scenarios for an MCP server: one connection, and a call for each step."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from hookproof import Blocked, Target
from hookproof.common.words import excerpt
from hookproof.diagnosis.crashes import bug_in, last_words
from hookproof.engine.lab import Lab
from hookproof.engine.server_targets import ServerTarget
from hookproof.fakes.binaries import install_binaries
from hookproof.fakes.world_extras import Folders
from hookproof.hosts.mcp.connect import connect, copy_of
from hookproof.hosts.mcp.host import McpHost, McpRun
from hookproof.hosts.mcp.measuring import ServerMeter
from hookproof.hosts.mcp.record import Exchange, Listing, Record, member
from hookproof.hosts.mcp.server import Launch, Server
from hookproof.model.scenario import Conversation
from hookproof.model.trace import Firing
from hookproof.sandbox.toolchain import Toolchain
from hookproof.scenarios.programs import SERVER_VARIABLE
from hookproof.scenarios.stage import Stage
from hookproof.scenarios.step_results import PluginFault, StepResult, listing, result_of, unplayed
from hookproof.scenarios.texts import each_text
from hookproof.scenarios.validation import hint
from hookproof.scenarios.written import Table, WrittenScenario, WrittenStep
from hookproof_contracts.mcp.evidence import servers_of
from hookproof_contracts.mcp.no_start import excuse_for
from hookproof_contracts.mcp.probed_server import what_happened

_EITHER = "mend the step, or the plugin"


@dataclass(frozen=True)
class McpPlayer:
    """A surface that starts servers in its own way gives `servers`, and `skills` if it has any."""

    target: Target
    host: str = "MCP wire probe"
    servers: Callable[[Target, Lab], Sequence[Server]] = servers_of
    skills: Callable[[Target], StepResult] | None = None
    world_keys: Collection[str] = ("env", "server")
    kinds: Collection[str] = ("call", "list", "wait")

    @property
    def _lists(self) -> Sequence[str]:
        return ("skills", "tools") if self.skills else ("tools",)

    def refuse_mistakes(self, script: WrittenScenario) -> None:
        for step in script.steps:
            if step.kind == "list" and step.subject not in self._lists:
                raise script.refusal(step.at, f"{self.host} lists no `{step.subject}`")
        if "://" in self.target.path.partition(" ")[0]:
            raise script.refusal(("mcp",), "`mcp` takes a command, since a scenario runs offline")

    def play(self, script: WrittenScenario, stage: Stage, lab: Lab) -> list[StepResult]:
        if len(offline := [*filter(None, map(self._offline, script.steps))]) == len(script.steps):
            return offline
        servers = {server.name: server for server in self.servers(with_env(self.target, stage), lab)}
        if len(servers) > 1 and not script.server:
            raise script.refusal(script.at, f"set `server` to one of: {', '.join(servers)}")
        if not (server := servers.get(script.server or next(iter(servers), ""))):
            named = f" `{script.server}` ({hint(script.server, servers)})" if script.server else ""
            return unplayed(
                script, PluginFault(f"The plugin loads no MCP server{named}.", is_of_loading=True)
            )
        host = McpHost(server, lab, None if server.is_declared else self.target.root)
        trace = host.play(Conversation(script.id, partial(_converse, server, script, stage, lab, host.meter)))
        [record] = trace.records
        if not record.version:
            return unplayed(script, _no_start(server, record, lab))
        return [
            self._offline(step)
            or _result(record, step, [f for f in trace.firings if f.step == number], stage)
            for number, step in enumerate(script.steps)
        ]

    def _offline(self, step: WrittenStep) -> StepResult | None:
        """The result of a step that asks no server."""
        if self.skills and (step.kind, step.subject) == ("list", "skills"):
            return self.skills(self.target)
        return StepResult() if step.kind == "wait" else None

    def starters(self) -> Iterator[Table]:
        yield from ({"list": what} for what in self._lists)


def with_env(target: Target, stage: Stage) -> Target:
    """The scenario's variables stand for the user's, and reach the plugin only as the host passes them on."""
    assert isinstance(target, ServerTarget)
    return replace(target, env=tuple(stage.given_env.items()))


def staged(server: Server, stage: Stage) -> Server:
    """The server in the scenario's world."""

    def lay_out(world: Path) -> Launch:
        launch = server.lay_out(world) if server.lay_out else copy_of(server, world)
        (world / "bin").mkdir(exist_ok=True)
        stage.furnish(Folders(world, world / "home", launch.cwd, launch.install, launch.data))
        install_binaries(world / "bin", Toolchain((), frozenset()), stage.programs())
        env = each_text({**server.config.env, **launch.env}, stage.stand_ins.fill_variable)
        env |= {"PATH": f"{world / 'bin'}:{env['PATH']}"} if "PATH" in env else {}
        argv = each_text(list(launch.argv), stage.stand_ins.fill)
        return replace(launch, argv=argv, env={**env, **stage.clock_environment, SERVER_VARIABLE: "1"})

    return replace(server, lay_out=lay_out, extras=stage, responder=stage.responder, ports=stage.ports)


def wrong_call(step: WrittenStep, schemas: Table) -> PluginFault | None:
    """Even a call that is meant to fail must not fail for a slip of the pen."""
    if step.subject not in schemas:
        return PluginFault(
            f"There is no tool `{step.subject}` ({hint(step.subject, schemas)}).",
            fix=_EITHER,
            is_of_loading=True,
        )
    schema = schemas[step.subject]
    known = member(schema, "properties")
    is_open = (
        not known
        or schema.get("additionalProperties")
        or schema.keys() & {"patternProperties", "allOf", "anyOf", "oneOf"}
    )
    for name in () if is_open else step.fields:
        if name not in known:
            return PluginFault(
                f"`{step.subject}` has no argument `{name}` ({hint(name, known)}).",
                fix=_EITHER,
                is_of_loading=True,
            )
    return None


def _no_start(server: Server, record: Record, lab: Lab) -> PluginFault:
    if cause := excuse_for(server, record, lab):
        raise Blocked(f"The server {cause.message}", cause.fix)
    said = last_words(record.stderr) or record.closed or "it gives no answer"
    return PluginFault(f"The server does not start: {said}", server.file, server.line, is_of_loading=True)


def _converse(
    server: Server, script: WrittenScenario, stage: Stage, lab: Lab, meter: ServerMeter
) -> list[Record]:
    with connect(staged(server, stage), lab, meter) as client:
        if client.open():
            client.tools()
            for number, step in enumerate(script.steps):
                client.step = number
                stage.enter_step(number)
                if client.record.closed:
                    continue
                if step.kind == "call" and not wrong_call(step, _schemas(client.record)):
                    client.call(step.subject, each_text(step.fields, stage.stand_ins.fill))
                elif (step.kind, step.subject) == ("list", "tools"):
                    client.tools()
    return [client.record]


def _tools(listed: Listing) -> dict[str, Table]:
    return {
        tool["name"]: tool
        for tool in listed.items
        if isinstance(tool, dict) and isinstance(tool.get("name"), str)
    }


def _schemas(record: Record) -> Table:
    return {name: member(tool, "inputSchema") for name, tool in _tools(record.listings[0]).items()}


def _result(record: Record, step: WrittenStep, firings: Sequence[Firing], stage: Stage) -> StepResult:
    exchanges = [run.exchange for firing in firings for run in firing.runs if isinstance(run, McpRun)]
    # A server that died of listing its tools at the start would have died of this step.
    first_page = record.listings[0].pages[-1]
    last = (
        exchanges[-1]
        if exchanges
        else first_page
        if step.kind == "list" and not first_page.response
        else None
    )
    if last is None:
        slip = wrong_call(step, _schemas(record)) if first_page.response or not record.closed else None
        if step.kind == "call" and slip:
            return StepResult(faults=[slip])
        return StepResult(("crashes",), faults=[PluginFault(f"The server {record.closed} before this.")])
    if last.result is not None and not last.is_refused and step.kind == "list":
        listed = next(each for each in record.listings if each.pages[-1] is last)
        return listing({name: tool.get("description") for name, tool in _tools(listed).items()})
    happened = result_of(firings, _faults(record, last), has_routes=stage.is_up)
    happened.json = (last.result or {}).get("structuredContent", happened.json)
    return happened


def _faults(record: Record, exchange: Exchange) -> Iterator[PluginFault]:
    bug = bug_in(f"{exchange.text}\n{exchange.stderr}")
    if exchange.response is None or (exchange.is_refused and bug):
        how = "has a bug" if exchange.response else what_happened(record, exchange)
        said = excerpt(bug or last_words(exchange.stderr), 300)
        yield PluginFault(f"The server {how}{f': {said}' if said else '.'}")
