"""The `cortex-ref` command. Each module here adds its own subcommands."""

import argparse
import sys
from collections.abc import Sequence
from importlib import import_module
from pkgutil import iter_modules

from cortex_ref.cli.plugin import scaffold
from cortex_ref.memory.errors import CortexError, Invalid


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="cortex-ref", description="The reference implementation of Cortex.", allow_abbrev=False
    )
    parser.add_argument(
        "--verbose", action="store_true", help="with `prism` and `plugin list`: show the JSON-RPC on stderr"
    )
    parser.add_argument("--new-process-plugin", metavar="NAME", help="create cortex-plugin-NAME/ here")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for module in iter_modules(__path__):
        import_module(f"{__name__}.{module.name}").add_commands(commands)
    arguments = parser.parse_args(argv)
    if ("run" in arguments) == (arguments.new_process_plugin is not None):
        parser.error("give either a COMMAND or --new-process-plugin")
    try:
        getattr(arguments, "run", scaffold)(arguments)
    except CortexError as error:
        print(f"cortex-ref: {error}", file=sys.stderr)
        return 2 if isinstance(error, Invalid) else 127 if error.code == "blocked" else 1
    return 0
