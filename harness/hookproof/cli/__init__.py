"""The `hookproof` command."""

import argparse
import errno
import signal
import sys
import traceback
from collections.abc import Sequence
from typing import NoReturn

from hookproof.cli.named_reports import files_named
from hookproof.cli.streams import guarded_streams
from hookproof.model.errors import Blocked, Exit, UsageError
from hookproof.report.old_reports import void
from hookproof.report.terminal import visible, visible_lines
from hookproof.sandbox.disk_space import disk_full, met_a_full_disk

_CLOSED_PIPE = 128 + 13  # as a shell reports SIGPIPE
_CLOSED = {errno.EBADF: "it is closed", errno.EPIPE: "its reader closed the pipe"}


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> NoReturn:
        from importlib.metadata import version

        print(f"hookproof {version('hookproof')}")
        parser.exit()


def _parser() -> argparse.ArgumentParser:
    # Late, so that a run which is killed while they load has voided its old reports.
    from hookproof.cli import catalogue, check, doctor, fire, hosts, init, prepare, record, replay, waive
    from hookproof.cli.options import Subcommand

    parser = argparse.ArgumentParser(
        prog="hookproof",
        description="Run an agent plugin offline, as its host would, and say what would break.",
        epilog="Exit codes: 0 pass, 1 fail, 2 bad usage, 3 a bug in hookproof, 127 a needed tool is missing.",
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="print the version")
    commands = parser.add_subparsers(
        title="commands", dest="command", metavar="COMMAND", required=True, parser_class=Subcommand
    )
    for module in (check, prepare, waive, fire, replay, init, record, catalogue, doctor, hosts):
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
    for number in (signal.SIGINT, signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)):
        signal.signal(number, _stop)
    with guarded_streams() as stdout:
        code = _run(sys.argv[1:] if argv is None else argv)
        stdout.flush()
        if not (error := stdout.error):
            return code
        cause = _CLOSED.get(error.errno or 0, error.strerror)
        print(f"hookproof: cannot write to stdout: {cause}", file=sys.stderr)
    if code not in (Exit.PASS, Exit.FAIL):
        return code
    return _CLOSED_PIPE if error.errno == errno.EPIPE else Exit.USAGE


def _dispatch(argv: Sequence[str]) -> int:
    if "check" in argv[:1]:
        void(files_named(argv))
    arguments = argparse.Namespace()
    try:
        _parser().parse_args(argv, arguments)
    except SystemExit as ending:  # after --help or a mistake, which argparse has printed
        if ending.code == Exit.USAGE and arguments.command not in argv[:1]:  # `check` may have been meant
            void(files_named(argv))
        return int(ending.code or 0)
    return int(arguments.run(arguments))


def _run(argv: Sequence[str]) -> int:
    try:
        return _dispatch(argv)
    except UsageError as error:
        print(f"hookproof: {visible(str(error))}", file=sys.stderr)
        return Exit.USAGE
    except Blocked as blocked:
        return _blocked(blocked)
    except Exception as error:
        if met_a_full_disk(error):
            where = getattr(error, "filename", None) or "hookproof's output or scratch files"
            return _blocked(disk_full(where))
        print(visible_lines(traceback.format_exc()), end="", file=sys.stderr)
        print("hookproof: this is a bug in hookproof, and says nothing about the plugin.", file=sys.stderr)
        return Exit.BUG
