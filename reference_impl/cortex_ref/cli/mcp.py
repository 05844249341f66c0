"""`cortex-ref mcp`."""

import argparse
import os
import signal
from contextlib import closing

from cortex_ref import profiles
from cortex_ref.memory import Store, settings


def add_commands(commands: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    parser = commands.add_parser(
        "mcp",
        help="serve the memory tools over stdio",
        description="Serve MCP on stdin and stdout, on the database that `serve` uses (CORTEX_DB).",
        allow_abbrev=False,
    )
    add_tool_options(parser)
    parser.set_defaults(run=_serve)


def add_tool_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--tools",
        "--profile",
        metavar="PROFILE",
        help=f"{', '.join(profiles.PROFILES)}, or a comma-separated list of these and of tool names "
        f"(CORTEX_MCP_PROFILE, else {profiles.DEFAULT_PROFILE})",
    )
    parser.add_argument("--mode", help=f"{', '.join(settings.MODES)} (CORTEX_MODE, else {settings.LOCAL})")


def chosen_tools(arguments: argparse.Namespace) -> tuple[str, ...]:
    return profiles.selected(arguments.tools or os.environ.get("CORTEX_MCP_PROFILE", ""))


def _serve(arguments: argparse.Namespace) -> None:
    tools, mode = chosen_tools(arguments), settings.mode(os.environ, arguments.mode)
    # A thread waits on stdin, and would hold up an orderly exit. Every write is atomic, so none is needed.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    with closing(Store(settings.database_path(os.environ), mode=mode)) as store:
        from cortex_ref.tools.server import serve_stdio
        from cortex_ref.tools.toolbox import Toolbox

        serve_stdio(Toolbox(store, tools))
