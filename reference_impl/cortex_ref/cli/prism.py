"""`cortex-ref prism`: the manager of CortexPrism's MCP plugins."""

import argparse
import json
import os
import sys
from typing import Any

from cortex_ref.memory.errors import CortexError, Invalid

_VERBOSE = "show the raw JSON-RPC messages and other audit records on stderr"


def add_commands(commands: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    prism = commands.add_parser(
        "prism",
        help="manage CortexPrism MCP plugins",
        description="Plugins are registered in CORTEX_PRISM_HOME (~/.cortex/prism-ref).",
        allow_abbrev=False,
    )
    prism.add_argument("--verbose", action="store_true", default=argparse.SUPPRESS, help=_VERBOSE)
    actions = prism.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def add(name: str, help: str, *positional: str, method: str = "") -> argparse.ArgumentParser:
        parser = actions.add_parser(name, help=help, description=help, allow_abbrev=False)
        for argument in positional:
            parser.add_argument(argument, metavar=argument.upper())
        parser.add_argument("--verbose", action="store_true", default=argparse.SUPPRESS, help=_VERBOSE)
        parser.set_defaults(run=_run, method=method or name)
        return parser

    add("install", "register a plugin's folder, without starting it", "path").add_argument(
        "--unconfined",
        action="store_true",
        help="run it with all of your rights, not only those that it declares",
    )
    add("enable", "allow calls again", "name")
    add("disable", "send the server SIGTERM, and refuse calls", "name")
    add("uninstall", "kill the server, and delete the plugin's entry and data", "name")
    add("list", "show the plugins, and what their servers use", method="plugins")
    add("tools", "list a plugin's tools, starting its server if need be", "name")
    add("call", "call a tool, starting the server if need be", "name", "tool").add_argument(
        "json", metavar="JSON", nargs="?", default="{}", help="the arguments; - reads them from stdin"
    )


def _run(given: argparse.Namespace) -> None:
    if os.name != "posix":
        raise CortexError("the plugin manager needs a POSIX system; on Windows, use WSL")
    from cortex_ref.prism.home import PrismHome
    from cortex_ref.prism.supervisor_client import run_command

    arguments = {key: getattr(given, key) for key in ("name", "tool", "unconfined") if key in given}
    if given.method in ("install", "tools", "call"):
        arguments["env"] = dict(os.environ)
    if "path" in given:
        arguments["path"] = os.path.abspath(given.path)
    if "json" in given:
        arguments["arguments"] = tool_arguments(given.json)
    show = show_record if given.verbose else None
    result = run_command(PrismHome.at(None, os.environ), given.method, arguments, show)
    sys.stdout.buffer.write(json.dumps(result, indent=2, ensure_ascii=False).encode(errors="replace") + b"\n")
    if given.method == "call" and result["isError"]:
        raise CortexError(f"{given.tool} reported an error")


def tool_arguments(text: str) -> Any:
    from cortex_ref.prism.output_allowance import MOST_BYTES

    try:
        arguments = json.loads(sys.stdin.buffer.read() if text == "-" else text)
    except (ValueError, RecursionError) as error:
        raise Invalid(f"the arguments are not JSON: {error}") from None
    try:
        size = len(json.dumps(arguments, allow_nan=False))
    except ValueError:
        raise Invalid("the arguments hold NaN or Infinity, which JSON does not have") from None
    if size > MOST_BYTES:
        raise Invalid(f"the arguments are longer than {MOST_BYTES >> 20} MiB")
    return arguments


def show_record(record: dict[str, Any]) -> None:
    details = {
        key: value for key, value in record.items() if key not in ("format", "time", "plugin", "event")
    }
    said = record["raw"] if record["event"] in ("sent", "received") else json.dumps(details)
    print(record["time"], record["plugin"], record["event"], said, file=sys.stderr)
