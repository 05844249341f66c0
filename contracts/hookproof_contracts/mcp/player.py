"""Authors' scenarios for an MCP server: one connection, and a call for each step."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from hookproof import Blocked, Target
from hookproof.common.words import excerpt
from hookproof.diagnosis.crashes import bug_in, last_words
from hookproof.engine.lab import Lab
from hookproof.engine.server_targets import ServerTarget
from hookproof.fakes.binaries import install_binaries
from hookproof.fakes.world_extras import Folders
from hookproof.hosts.mcp.client import Client
from hookproof.hosts.mcp.connect import connect, copy_of
from hookproof.hosts.mcp.record import Exchange, Record, member
from hookproof.hosts.mcp.server import Launch, Server
from hookproof.hosts.mcp.timeline import timeline_of
from hookproof.sandbox.toolchain import Toolchain
from hookproof.scenarios.player import PluginFault, StepResult
from hookproof.scenarios.programs import SERVER_VARIABLE
from hookproof.scenarios.routes import json_of
from hookproof.scenarios.stage import Stage
from hookproof.scenarios.texts import each_text
from hookproof.scenarios.validation import hint
from hookproof.scenarios.written import Table, WrittenScenario, WrittenStep
from hookproof_contracts.mcp.causes import cause_of_no_start
from hookproof_contracts.mcp.evidence import servers_of, what_happened

_EITHER = "mend the step, or the plugin"


class McpPlayer:
    host = "MCP wire probe"
    kinds = ("call", "list", "wait")
    world_keys: Sequence[str] = ("env", "server")
    lists: Sequence[str] = ("tools",)

    def __init__(self, target: Target) -> None:
        self.target = target

    def servers(self, target: Target, lab: Lab) -> Sequence[Server]:
        return servers_of(target, lab)

    def skills(self) -> StepResult:
        """A server alone has none."""
        return listing({})

    def refuse_mistakes(self, script: WrittenScenario) -> None:
        for step in script.steps:
            if step.kind == "list" and step.subject not in self.lists:
                raise script.refusal(step.at, f"{self.host} lists no `{step.subject}`")
        if "://" in self.target.path.partition(" ")[0]:
            raise script.refusal(("mcp",), "`mcp` takes a command, since a scenario runs offline")

    def play(self, script: WrittenScenario, stage: Stage, lab: Lab) -> list[StepResult]:
        if all(
            step.kind == "wait" or (step.kind, step.subject) == ("list", "skills") for step in script.steps
        ):
            return [self.skills() if step.kind == "list" else StepResult() for step in script.steps]
        servers = {server.name: server for server in self.servers(with_env(self.target, stage), lab)}
        if len(servers) > 1 and not script.server:
            raise script.refusal(script.at, f"set `server` to one of: {', '.join(servers)}")
        if not (server := servers.get(script.server or next(iter(servers), ""))):
            named = f" `{script.server}` ({hint(script.server, servers)})" if script.server else ""
            return unplayed(
                script, PluginFault(f"The plugin loads no MCP server{named}.", is_of_loading=True)
            )
        with connect(staged(server, stage), lab) as client:
            found = self._converse(script, stage, client) if client.open() else None
        lab.timelines.keep(lambda: timeline_of(script.id, [client.record]))
        return found or unplayed(script, _no_start(server, client.record))

    def _converse(self, script: WrittenScenario, stage: Stage, client: Client) -> list[StepResult]:
        tools, found = {tool["name"]: tool for tool in client.tools()}, []
        for number, step in enumerate(script.steps):
            stage.enter_step(number)
            if step.kind == "call":
                found.append(_call(client, stage, step, tools))
            elif step.subject == "tools":
                found.append(_list_tools(client))
            else:
                found.append(self.skills() if step.kind == "list" else StepResult())
        return found

    def starters(self) -> Iterator[Table]:
        yield from ({"list": what} for what in self.lists)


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
        env = each_text({**server.config.env, **launch.env}, stage.stand_ins.fill)
        env |= {"PATH": f"{world / 'bin'}:{env['PATH']}"} if "PATH" in env else {}
        argv = each_text(list(launch.argv), stage.stand_ins.fill)
        return replace(launch, argv=argv, env={**env, **stage.clock_environment, SERVER_VARIABLE: "1"})

    return replace(server, lay_out=lay_out, extras=stage, responder=stage.responder, ports=stage.ports)


def unplayed(script: WrittenScenario, fault: PluginFault) -> list[StepResult]:
    return [StepResult(faults=[] if number else [fault]) for number in range(len(script.steps))]


def listing(descriptions: Table) -> StepResult:
    lines = [f"{name}: {text or ''}".rstrip() for name, text in sorted(descriptions.items())]
    return StepResult(("succeeds",), True, model=lines)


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


def _no_start(server: Server, record: Record) -> PluginFault:
    cause = cause_of_no_start(server, record)
    if cause and cause.status in ("blocked", "skip"):
        raise Blocked(f"The server {cause.message}", cause.fix)
    said = last_words(record.stderr) or record.closed or "it gives no answer"
    return PluginFault(f"The server does not start: {said}", server.file, server.line, is_of_loading=True)


def _list_tools(client: Client) -> StepResult:
    tools = None if client.record.closed else client.tools()
    last_page = client.record.listings[-1].pages[-1]
    if last_page.response is None or last_page.is_refused:
        return _answer(client.record, last_page)
    if tools is None:
        return _gone(client.record)
    return listing({tool["name"]: tool.get("description") for tool in tools})


def _call(client: Client, stage: Stage, step: WrittenStep, tools: Table) -> StepResult:
    if client.record.closed:
        return _gone(client.record)
    if fault := wrong_call(step, {name: member(tool, "inputSchema") for name, tool in tools.items()}):
        return StepResult(faults=[fault])
    return _answer(client.record, client.call(step.subject, each_text(step.fields, stage.stand_ins.fill)))


def _gone(record: Record) -> StepResult:
    return StepResult(("crashes",), faults=[PluginFault(f"The server {record.closed} before this.")])


def _answer(record: Record, exchange: Exchange) -> StepResult:
    if exchange.response is None or (exchange.is_refused and bug_in(f"{exchange.text}\n{exchange.stderr}")):
        how = "has a bug" if exchange.response else what_happened(record, exchange)
        said = excerpt(bug_in(f"{exchange.text}\n{exchange.stderr}") or last_words(exchange.stderr), 300)
        return StepResult(
            ("crashes",), True, faults=[PluginFault(f"The server {how}{f': {said}' if said else '.'}")]
        )
    return StepResult(
        ("fails" if exchange.is_refused else "succeeds",),
        True,
        model=[exchange.text],
        result=exchange.text,
        json=(exchange.result or {}).get("structuredContent", json_of(exchange.text)),
        clues=[f'It answered "{excerpt(exchange.text, 200)}".'] if exchange.is_refused else [],
    )
