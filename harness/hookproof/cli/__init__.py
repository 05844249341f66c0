"""The `hookproof` command."""

import argparse
import gc
import os
import signal
import sys
import traceback
from collections.abc import Sequence
from typing import NoReturn

from hookproof.cli import catalogue, check, doctor, fire, hosts, init, record, waive
from hookproof.cli.options import Command
from hookproof.core.errors import Blocked, Exit, UsageError
from hookproof.report.terminal import visible, visible_lines
from hookproof.sandbox.disk import disk_full, met_a_full_disk


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> NoReturn:
        from importlib.metadata import version

        print(f"hookproof {version('hookproof')}")
        parser.exit()


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="hookproof",
        description="Run an agent plugin offline, as its host would, and say what would break.",
        epilog="Exit codes: 0 pass, 1 fail, 2 bad usage, 3 a bug in hookproof, 127 a needed tool is missing.",
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="print the version")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True, parser_class=Command)
    for module in (check, waive, fire, init, record, catalogue, doctor, hosts):
        module.register(commands.add_parser)
    return parser


def _stop(number: int, _: object) -> NoReturn:
    # A second signal must not cut the clean-up short.
    for stopping in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stopping, signal.SIG_IGN)
    raise SystemExit(128 + number)


def _blocked(blocked: Blocked) -> Exit:
    print(f"BLOCKED: {visible(str(blocked))}\n  fix    {blocked.hint}", file=sys.stderr)
    return Exit.BLOCKED


def main(argv: Sequence[str] | None = None) -> int:
    arguments = _parser().parse_args(argv)
    gc.freeze()  # the modules loaded so far need no collecting, during the run or at its end
    for number in (signal.SIGINT, signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)):
        signal.signal(number, _stop)
    if reconfigure := getattr(sys.stdout, "reconfigure", None):
        reconfigure(errors="backslashreplace")
    try:
        code = int(arguments.run(arguments))
        sys.stdout.flush()
    except UsageError as error:
        print(f"hookproof: {visible(str(error))}", file=sys.stderr)
        return Exit.USAGE
    except Blocked as blocked:
        return _blocked(blocked)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + 13
    except Exception as error:
        if met_a_full_disk(error):
            where = getattr(error, "filename", None) or "hookproof's output or scratch files"
            return _blocked(disk_full(where))
        print(visible_lines(traceback.format_exc()), end="", file=sys.stderr)
        print("hookproof: this is a bug in hookproof, and says nothing about the plugin.", file=sys.stderr)
        return Exit.BUG
    return code
