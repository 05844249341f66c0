"""`cortex-ref plugin` and `--new-process-plugin`: plugins of the cortex-sdk."""

import argparse
import json
import os
import signal
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from cortex_ref.cli.prism import show_record
from cortex_ref.memory.errors import CortexError, Invalid

if TYPE_CHECKING:
    from cortex_ref.sdk.host import Host


def add_commands(commands: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    plugin = commands.add_parser(
        "plugin",
        help="pack, install and call cortex-sdk plugins",
        description="Plugins are installed in CORTEX_SDK_HOME (~/.cortex/sdk-ref). "
        "CORTEX_SDK_HOST_VERSION (1.5) is the version that they must fit.",
    )
    actions = plugin.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def add(
        run: Callable[[argparse.Namespace], None], help: str, *positional: str
    ) -> argparse.ArgumentParser:
        parser = actions.add_parser(run.__name__.lstrip("_"), help=help, description=help, allow_abbrev=False)
        for argument in positional:
            parser.add_argument(argument, metavar=argument.upper())
        parser.set_defaults(run=partial(guarded, run))
        return parser

    add(_pack, "write a plugin's .cpx archive into the current folder", "dir")
    add(_install, "install or replace a plugin, from a .cpx archive or a folder", "path")
    add(_uninstall, "delete an installed plugin", "name")
    add(_list, "show the installed plugins, and those of `prism`, without running any").add_argument(
        "--verbose",
        action="store_true",
        default=argparse.SUPPRESS,
        help="start each enabled MCP plugin, list its tools, and show the JSON-RPC on stderr",
    )
    add(_tools, "show a plugin's tools and their effects", "name")
    call = add(_call, "call a tool", "name", "tool")
    call.add_argument(
        "json", metavar="JSON", nargs="?", default="{}", help="the input; - reads it from stdin"
    )
    for option in ("--session-id", "--actor", "--source"):
        call.add_argument(option, metavar="TEXT", help="for a native tool's invocation context")
    call.add_argument("--background", action="store_true", help="tell a native tool that nobody is waiting")


def scaffold(given: argparse.Namespace) -> None:
    guarded(_scaffold, given)


def guarded(run: Callable[[argparse.Namespace], None], given: argparse.Namespace) -> None:
    if os.name != "posix":
        raise CortexError("plugins need a POSIX system; on Windows, use WSL")
    # An orderly exit ends the tool's processes, and removes a half-made install.
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda number, _: sys.exit(128 + number))
    try:
        run(given)
    except OSError as error:
        raise CortexError(f"{error.filename or 'cannot go on'}: {error.strerror or error}") from None
    except UnicodeError:
        raise Invalid("a name or an option is not in UTF-8") from None


def _scaffold(given: argparse.Namespace) -> None:
    from cortex_ref.sdk.scaffold import new_process_plugin

    root = new_process_plugin(given.new_process_plugin, Path())
    print(f"Created {root}. Next: hookproof check {root}")


def _pack(given: argparse.Namespace) -> None:
    from cortex_ref.sdk.packing import pack

    print(pack(Path(given.dir), Path()))


def _install(given: argparse.Namespace) -> None:
    from cortex_ref.sdk.home import SdkHome

    home = SdkHome.at(None, os.environ)
    manifest = home.install(Path(given.path))
    print(f"Installed {manifest.name} {manifest.version} in {home.folder(manifest.name)}")
    if manifest.is_native:
        print("A running daemon needs a restart to load the library.")


def _uninstall(given: argparse.Namespace) -> None:
    from cortex_ref.sdk.home import SdkHome

    SdkHome.at(None, os.environ).uninstall(given.name)
    print(f"Uninstalled {given.name}")


def _list(given: argparse.Namespace) -> None:
    from cortex_ref.plugin_list import mcp_plugins, sdk_plugins

    _show([*sdk_plugins(os.environ), *mcp_plugins(os.environ, show_record if given.verbose else None)])


def _tools(given: argparse.Namespace) -> None:
    with _host() as host:
        _show([tool.model_dump() for tool in host.tools(given.name)])


def _call(given: argparse.Namespace) -> None:
    from cortex_ref.sdk.wire_types import InvalidInput, Invocation, parse_json

    try:
        tool_input = parse_json(sys.stdin.buffer.read() if given.json == "-" else given.json)
    except ValueError as error:
        raise Invalid(f"the input is not JSON: {error}") from None
    context = {key: getattr(given, key) for key in ("session_id", "actor", "source")}
    invocation = Invocation(**context, execution_scope="background" if given.background else "foreground")

    with _host() as host:
        result = host.call(given.name, given.tool, tool_input, invocation)
        _show(result.model_dump(exclude_none=True))
        if isinstance(result, InvalidInput):
            raise CortexError(f"{given.tool} was not called, since the input does not fit its schema")
        if result.is_error:
            raise CortexError(f"the call of {given.tool} ended in an error")


def _host() -> "Host":
    from cortex_ref.sdk.host import Host
    from cortex_ref.sdk.library_process import load_in_child

    return Host(load_library=load_in_child)


def _show(value: object) -> None:
    sys.stdout.buffer.write(json.dumps(value, indent=2, ensure_ascii=False).encode(errors="replace") + b"\n")
    sys.stdout.flush()
