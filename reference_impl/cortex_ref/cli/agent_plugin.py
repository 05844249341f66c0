"""`cortex-ref agent-plugin`: the loader of Agent Plugins 1.0.0 packages."""

import argparse
import json
import os
import sys
from typing import Any

from cortex_ref.cli.prism import tool_arguments
from cortex_ref.memory.errors import CortexError, Invalid


def add_commands(commands: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    actions = commands.add_parser(
        "agent-plugin",
        help="inspect and load Agent Plugins packages",
        description="Data is kept in CORTEX_AGENT_PLUGINS_HOME (~/.hivemindos/agent-plugins).",
        allow_abbrev=False,
    ).add_subparsers(title="commands", metavar="COMMAND", required=True)

    def add(name: str, help: str, run: Any, *positional: str) -> argparse.ArgumentParser:
        parser = actions.add_parser(name, help=help, description=help, allow_abbrev=False)
        for argument in positional:
            parser.add_argument(argument, metavar=argument.upper())
        parser.set_defaults(run=run)
        return parser

    inspect = add("inspect", "check a package, and start, write and fetch nothing", _inspect, "dir")
    inspect.add_argument("--format", choices=("text", "json", "apconform"), default="text")
    load = add("load", "import a package's skills, and connect its MCP servers", _load, "dir")
    load.add_argument("--format", choices=("text", "json"), default="text")
    load.add_argument("--no-skills", dest="skills", action="store_false", help="import no skill")
    load.add_argument("--no-mcp", dest="mcp", action="store_false", help="connect no server")
    load.add_argument("--brain", metavar="DIR", help="the Shared Brain; default: brain/ in the loader's home")
    load.add_argument(
        "--timeout", type=float, default=30, metavar="SECONDS", help="to connect, and for a call; default 30"
    )
    add("unload", "disconnect a package's servers; its skills and data stay", _unload, "name")
    add("list", "show the connections", lambda _: _print_json(_carry_out("connections")))
    add("call", "call a tool of a connected server", _call, "name", "server", "tool").add_argument(
        "json", metavar="JSON", nargs="?", default="{}", help="the arguments; - reads them from stdin"
    )


def _inspect(given: argparse.Namespace) -> None:
    from cortex_ref.agent_plugins.package import inspect
    from cortex_ref.agent_plugins.reports import adapter_report, describe

    if given.format == "apconform":
        _print_json(adapter_report(inspect(given.dir)))
    else:
        _show(describe(inspect(given.dir)), given.format)


def _load(given: argparse.Namespace) -> None:
    from cortex_ref.agent_plugins.launch import INHERITED
    from cortex_ref.agent_plugins.package import inspect
    from cortex_ref.agent_plugins.reports import describe

    if not 0 < given.timeout <= 3600:
        raise Invalid("--timeout must be more than 0 seconds, and at most 3600")
    package = inspect(given.dir)
    if not package.manifest:
        return _show(describe(package), given.format)
    report = _carry_out(
        "load",
        connects=given.mcp and bool(package.servers),
        path=str(package.root),
        skills=given.skills,
        mcp=given.mcp,
        brain=given.brain and os.path.abspath(given.brain),
        timeout=given.timeout,
        env={name: os.environ[name] for name in INHERITED if name in os.environ},
    )
    return _show(report, given.format)


def _unload(given: argparse.Namespace) -> None:
    servers = _carry_out("unload", name=given.name)
    _print(f"{given.name}: disconnected {json.dumps(servers)[1:-1] or 'no server'}; skills and data stay")


def _call(given: argparse.Namespace) -> None:
    arguments = tool_arguments(given.json)
    result = _carry_out("call", name=given.name, server=given.server, tool=given.tool, arguments=arguments)
    _print_json(result)
    if result["isError"]:
        raise CortexError(f"{given.tool} reported an error")


def _carry_out(method: str, *, connects: bool = False, **arguments: Any) -> Any:
    if os.name != "posix":
        raise CortexError("loading needs a POSIX system; on Windows, use WSL")
    from cortex_ref.agent_plugins.supervisor import run_command

    return run_command(method, arguments, connects=connects)


def _show(report: dict[str, Any], format: str) -> None:
    from cortex_ref.agent_plugins.reports import as_text

    _print(as_text(report) if format == "text" else json.dumps(report, indent=2))
    if report["rejected"]:
        raise CortexError(f"the package is rejected: {report['rejected']}")


def _print_json(value: object) -> None:
    _print(json.dumps(value, indent=2))


def _print(text: str) -> None:
    sys.stdout.buffer.write(text.encode(errors="replace") + b"\n")
    sys.stdout.flush()
