"""An `mcp_tool` handler: its call, told as the command that would have the same effect."""

import json
import re
from collections.abc import Mapping
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from hookproof.fakes import mcp as fake
from hookproof.hosts.claude_code.servers import launch_of
from hookproof.hosts.command_hooks.payloads import compact_json
from hookproof.hosts.command_hooks.plugin import Hook, LoadedPlugin
from hookproof.hosts.command_hooks.scenario import HookWorld
from hookproof.hosts.command_hooks.trace import WorldPaths
from hookproof.hosts.mcp.client import Client
from hookproof.hosts.mcp.record import Exchange, member
from hookproof.hosts.mcp.record import ExchangeEnding as Outcome
from hookproof.hosts.mcp.server import Launch
from hookproof.hosts.mcp.stdio import Stdio
from hookproof.model.activity import Completed, Ending
from hookproof.model.sandbox import Sandbox

EVERY_SERVER = ""
_FIELD = re.compile(r"\$\{([A-Za-z_][\w.]*)\}")


def filled_in(value: Any, payload: Mapping[str, Any]) -> Any:
    """`${a.b}` in any text becomes that field of the event as text, or nothing if there is none."""

    def field(found: re.Match[str]) -> str:
        *parents, name = found[1].split(".")
        table = dict(payload)
        for parent in parents:
            table = member(table, parent)
        got = table.get(name)
        return "" if got is None else got if isinstance(got, str) else compact_json(got).rstrip()

    if isinstance(value, dict):
        return {key: filled_in(item, payload) for key, item in value.items()}
    if isinstance(value, list):
        return [filled_in(item, payload) for item in value]
    return _FIELD.sub(field, value) if isinstance(value, str) else value


class McpTools:
    """The world's fake servers answer first, and the plugin's own answer for the rest."""

    def __init__(self, box: Sandbox, plugin: LoadedPlugin, places: WorldPaths, world: HookWorld) -> None:
        self._box, self._plugin, self._places, self._world = box, plugin, places, world
        self._fakes = world.mcp_fakes or {}
        self._own = {f"plugin:{plugin.name}:{server.name}": server for server in plugin.mcp_servers}

    def why_not_called(self, handler: Hook) -> str | None:
        name = handler.spec["server"]
        is_local = name in self._own and self._own[name].spec.get("type", "stdio") == "stdio"
        if is_local or self._fixture(name) or self._lacks_prefix(name):
            return None
        return f"the plugin starts no server `{name}`; stand in for it with --fake-mcp FIXTURE"

    def call(
        self, handler: Hook, payload: Mapping[str, Any], env: Mapping[str, str], limit: float
    ) -> Completed:
        name, tool = handler.spec["server"], handler.spec["tool"]
        if (handler.event, payload.get("source")) == ("SessionStart", "startup"):
            return _error("mcp_tool hooks are not available at startup, before servers are connected")
        # By the time that the host exits, it has let its servers go.
        if self._lacks_prefix(name) or (handler.event == "SessionEnd" and payload.get("reason") == "other"):
            return _error(f"MCP server '{name}' not connected")
        arguments = filled_in(handler.spec.get("input", {}), payload)
        with closing(Stdio(self._box, self._launch(name, env), sockets=True)) as line:
            client = Client(line, self._plugin.config.mcp)
            exchange = client.call(tool, arguments, seconds=limit) if client.open() else None
            line.kill()
        if exchange is None:
            return _error(f"MCP server '{name}' not connected\n{line.record.stderr}")
        with suppress(OSError):  # noted as a call to a fake program is
            note = Path(env["HOOKPROOF_NOTES"], "0.argv")
            note.write_text(f"{name}\0{tool}\0", errors="replace")
            note.with_suffix(".stdin").write_text(json.dumps(arguments))
        return replace(_completed(exchange), seconds=exchange.seconds)

    def _lacks_prefix(self, name: str) -> bool:
        return name not in self._fakes and any(server.name == name for server in self._own.values())

    def _fixture(self, name: str) -> Path | None:
        short = self._own[name].name if name in self._own else name
        return next((self._fakes[key] for key in (name, short, EVERY_SERVER) if key in self._fakes), None)

    def _launch(self, name: str, env: Mapping[str, str]) -> Launch:
        if fixture := self._fixture(name):
            return Launch(fake.command(fixture), env, self._places.project, fake.FOLDER)
        variables = {**self._plugin.config.mcp.env, **env}
        launch = launch_of(self._own[name], self._plugin, self._places, variables, self._world)
        return replace(launch, env={**variables, **launch.env})


def _error(message: str) -> Completed:
    return Completed(stderr=message, exit=1)


def _completed(exchange: Exchange) -> Completed:
    if exchange.ending == Outcome.SILENT:
        return Completed(exit=None, ending=Ending.OUT_OF_TIME)
    if exchange.response is None:
        return _error("Connection closed")
    if exchange.is_refused:
        return _error(exchange.text)  # even JSON in it is not read
    content = (exchange.result or {}).get("content")
    blocks = [block for block in content if isinstance(block, dict)] if isinstance(content, list) else []
    texts = (str(b.get("text")) if b.get("type") == "text" else f"[{b.get('type')}]" for b in blocks)
    return Completed(stdout="\n".join(texts))
