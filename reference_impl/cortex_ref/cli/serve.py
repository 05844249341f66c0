"""`cortex-ref serve`."""

import argparse
import os
import signal
import sys
from contextlib import closing, suppress

from cortex_ref.memory import Api, Store, settings


def add_commands(commands: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    commands.add_parser(
        "serve",
        help="run the memory server",
        description="Serve the HTTP API until interrupted. The settings are CORTEX_HTTP_HOST (127.0.0.1), "
        f"CORTEX_HTTP_PORT ({settings.DEFAULT_PORT}), CORTEX_HTTP_TOKEN (required off loopback) "
        "and CORTEX_DB (~/.cortex/cortex-ref.db).",
    ).set_defaults(run=_serve)


def _serve(arguments: argparse.Namespace) -> None:
    from cortex_ref.memory.server import Server

    listener = settings.listener(os.environ)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with (
        suppress(KeyboardInterrupt),
        closing(Store(settings.database_path(os.environ))) as store,
        Server(Api(store, listener.token), listener.host, listener.port) as server,
    ):
        print(f"cortex-ref: listening on {server.url}", file=sys.stderr, flush=True)
        server.serve_forever()
