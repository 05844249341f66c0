"""`hookproof hosts`"""

import re
from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path

from hookproof.cli.options import AddCommand
from hookproof.engine import host_recordings
from hookproof.engine.lab import REAL, Lab
from hookproof.engine.registry import real_programs
from hookproof.model.errors import Exit, UsageError
from hookproof_fixtures import ROOT


def register(add_command: AddCommand) -> None:
    add_command("hosts", help="look after the real hosts that `--host real` runs", fill=_add_arguments)


def _add_arguments(parser: ArgumentParser) -> None:
    names = list(real_programs())
    actions = parser.add_subparsers(title="actions", metavar="ACTION", required=True)
    action = actions.add_parser("install", help="install the pinned versions with npm, and print their paths")
    action.add_argument(
        "host", nargs="?", choices=names, help=f"default: {'both' if len(names) == 2 else 'all'}"
    )
    action.set_defaults(run=install)
    action = actions.add_parser("record", help="record a version into fixtures, and print what changed")
    action.add_argument("host", choices=names)
    action.add_argument("--version", metavar="V", help="install this one with npm; default: the pinned one")
    action.add_argument("--output", metavar="DIR", type=Path, help="default: that version's fixtures")
    action.add_argument("--jobs", type=int, metavar="N", help="sessions at once")
    action.set_defaults(run=record)


def install(arguments: Namespace) -> int:
    for name in [arguments.host] if arguments.host else real_programs():
        print(real_programs()[name].pinned.install())
    return Exit.PASS


def record(arguments: Namespace) -> int:
    real = real_programs()[arguments.host]
    pinned, package = real.pinned, arguments.host.replace("-", "_")
    if arguments.version and not re.fullmatch(r"\d+\.\d+\.\d+[\w.-]*", arguments.version):
        raise UsageError(f"--version takes an exact version, such as {pinned.version}")
    with Lab(jobs=arguments.jobs, host=REAL) as lab:
        program = replace(pinned, version=arguments.version).install() if arguments.version else pinned.find()
        version = pinned.version_in(program)
        recordings = real.record(program, lab)
    found = list(host_recordings.changes(recordings, ROOT / package / pinned.version))
    print(*found, f"{arguments.host} {version}: {len(found)} changes from {pinned.version}.", sep="\n")
    folder = arguments.output or ROOT / package / version
    if written := host_recordings.write(recordings, folder):
        print(f"Wrote {written} of {len(recordings)} files in {folder}.")
    return Exit.PASS
