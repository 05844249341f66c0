"""How the host starts the MCP servers that a plugin declares."""

import os
import re
import shutil
import sys
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from hookproof.engine.config import McpConfig
from hookproof.engine.lab import Lab
from hookproof.hosts.claude_code.facts import FACTS
from hookproof.hosts.command_hooks.plugin import LoadedPlugin, McpServer
from hookproof.hosts.command_hooks.scenario import HookWorld
from hookproof.hosts.command_hooks.stage import lay_out
from hookproof.hosts.command_hooks.trace import WorldPaths
from hookproof.hosts.command_hooks.user_config import filled_in, options_named, server_values
from hookproof.hosts.mcp.server import Launch, Server
from hookproof.sandbox.project import Projects
from hookproof.sandbox.toolchain import find_toolchain, runtime_of

_VARIABLE = re.compile(r"\$\{([A-Za-z_]\w*)(?::-([^}]*))?\}")
_OWN_CODE = Path(__file__).parents[4]  # outside the virtualenv, if it is installed as editable
_ALWAYS_SET = (*FACTS.variables.placeholders, "HOME", "PATH")


def declared_servers(plugin: LoadedPlugin, config: McpConfig, lab: Lab) -> list[Server]:
    projects = Projects(lab.sandboxes, find_toolchain().which("git"))
    by_name = {server.name: server for server in plugin.mcp_servers}
    return [_describe(server, plugin, config, projects) for server in by_name.values()]


def _describe(server: McpServer, plugin: LoadedPlugin, config: McpConfig, projects: Projects) -> Server:
    described = partial(Server, server.name, server.file, server.line, config)
    known = {key: option["default"] for key, option in plugin.options.items() if "default" in option}
    known |= plugin.config.user_config
    if server.spec.get("type", "stdio") != "stdio":
        return described(url=_expand(server.spec["url"], known, config.env))
    readable = list(plugin.packages.readable)
    if stand_in := config.programs.get(server.spec["command"]):
        # hookproof's own virtualenv need not be on PATH, and often lies where the sandbox hides it.
        own = Path(sys.executable).parent
        found = shutil.which(stand_in, path=os.pathsep.join([*os.get_exec_path(), str(own)])) or stand_in
        server = replace(server, spec={**server.spec, "command": found})
        readable += (*runtime_of(own), _OWN_CODE) if Path(found).parent == own else ()
    argv, env = _command(server, config.env)
    text = "\n".join([*argv, *env.values()])
    undeclared = [key for key in options_named(text) if key not in plugin.options]
    named = (found[1] for found in _VARIABLE.finditer(text) if found[2] is None)

    def laid_out(world: Path) -> Launch:
        places = lay_out(world, plugin, HookWorld(), projects)
        variables = {"HOME": str(places.home), "PATH": ":".join(find_toolchain(argv).folders), **config.env}
        return launch_of(server, plugin, places, variables, HookWorld())

    return described(
        argv=argv,
        env=env,
        files=plugin.shipment,
        lay_out=laid_out,
        readable=readable,
        sockets=True,
        unset=[name for name in named if name not in (*_ALWAYS_SET, *config.env) and "PLUGIN" not in name],
        set_up_by="a SessionStart or Setup hook" if plugin.sets_itself_up else None,
        unset_options=[key for key in options_named(text) if known.get(key, "") == ""],
        untested=f"it names the option `{undeclared[0]}`, which is not declared" if undeclared else None,
    )


def _command(server: McpServer, variables: Mapping[str, str]) -> tuple[list[str], dict[str, str]]:
    """A variable that the author supplies takes the place of an option that the user would set."""
    declared = server.spec.get("env", {}).items()
    env = {name: value for name, value in declared if not (name in variables and options_named(value))}
    return [server.spec["command"], *server.spec.get("args", ())], env


def launch_of(
    server: McpServer,
    plugin: LoadedPlugin,
    places: WorldPaths,
    variables: Mapping[str, str],
    world: HookWorld,
) -> Launch:
    own = dict(
        zip(
            plugin.facts.variables.placeholders,
            map(str, (places.install, places.data, places.project)),
            strict=True,
        )
    )

    options = server_values(plugin, world, places)

    def expand(text: str) -> str:
        # The host fills in its own names only where they have no default.
        for name, value in own.items():
            text = text.replace(f"${{{name}}}", value)
        return _expand(text, options, {name: value for name, value in variables.items() if name not in own})

    argv, env = _command(server, variables)
    env = {**own, "CLAUDECODE": "1", **{name: expand(value) for name, value in env.items()}}
    return Launch(list(map(expand, argv)), env, places.project, places.install, places.data)


def _expand(text: str, options: Mapping[str, Any], variables: Mapping[str, str]) -> str:
    """An unset variable with no default stays as it is."""
    text = filled_in(text, options)
    return _VARIABLE.sub(
        lambda found: variables.get(found[1], found[0] if found[2] is None else found[2]), text
    )
