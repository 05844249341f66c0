"""`cortex-ref daemon`."""

import argparse
import os
import sys
from contextlib import closing, suppress
from functools import partial

from cortex_ref.cli.plugin import guarded


def add_commands(commands: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    commands.add_parser(
        "daemon",
        help="serve the installed cortex-sdk plugins over MCP on stdio",
        description="Serve the tools, skills and prompts of the plugins in CORTEX_SDK_HOME "
        "(~/.cortex/sdk-ref), until the input ends. Notices go to stderr.",
        allow_abbrev=False,
    ).set_defaults(run=partial(guarded, _serve))


def _serve(_: argparse.Namespace) -> None:
    import anyio

    from cortex_ref.daemon.catalogue import Catalogue
    from cortex_ref.daemon.server import Daemon

    with closing(Catalogue(os.environ, _say)) as catalogue:
        if not catalogue.latest.tools and not catalogue.latest.prompts:
            _say(
                f"nothing in {catalogue.folder} is served yet; add a plugin with `cortex-ref plugin install`"
            )
        try:
            anyio.run(Daemon(catalogue, _say).serve)
        except* BrokenPipeError:
            pass  # the client has gone


def _say(notice: str) -> None:
    with suppress(OSError):
        print(f"cortex-ref: {notice}", file=sys.stderr, flush=True)
