"""`cortex-ref serve`."""

import argparse
import os
import signal
import sys
from contextlib import ExitStack, closing, suppress
from pathlib import Path

from cortex_ref.cli.mcp import add_tool_options, chosen_tools
from cortex_ref.memory import Api, Store, settings
from cortex_ref.memory.errors import Invalid


def add_commands(commands: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    parser = commands.add_parser(
        "serve",
        help="run the memory server",
        description="Serve the HTTP API until interrupted; in server mode, also the tools at /mcp. "
        f"The settings are CORTEX_HTTP_HOST (127.0.0.1), CORTEX_HTTP_PORT ({settings.DEFAULT_PORT}), "
        "CORTEX_HTTP_TOKEN (required off loopback and in server mode) "
        "and CORTEX_DB (~/.cortex/cortex-ref.db).",
        allow_abbrev=False,
    )
    add_tool_options(parser)
    parser.set_defaults(run=_serve)


def _serve(arguments: argparse.Namespace) -> None:
    from cortex_ref.memory.server import HttpServer
    from cortex_ref.tools.endpoint import Endpoint

    mode = settings.mode(os.environ, arguments.mode)
    listener = settings.listener(os.environ, mode)
    if arguments.tools and mode != settings.SERVER:
        raise Invalid("only server mode serves tools: add --mode server, or run `cortex-ref mcp`")
    tools = chosen_tools(arguments) if mode == settings.SERVER else ()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), ExitStack() as opened:
        store = opened.enter_context(closing(Store(settings.database_path(os.environ), mode=mode)))
        mcp = opened.enter_context(closing(Endpoint(store, tools, Path.cwd()))) if tools else None
        with HttpServer(Api(store, listener.token, mcp=mcp), listener.host, listener.port) as server:
            print(f"cortex-ref: listening on {server.url}", file=sys.stderr, flush=True)
            server.serve_forever()
