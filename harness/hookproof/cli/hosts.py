"""`hookproof hosts`"""

import re
from argparse import ArgumentParser, Namespace
from dataclasses import replace
from importlib import import_module
from pathlib import Path

from hookproof.cli.options import AddCommand
from hookproof.model.errors import Exit, UsageError


def register(add_command: AddCommand) -> None:
    add_command("hosts", help="look after the real hosts that `--host real` runs", fill=_add_arguments)


def _add_arguments(parser: ArgumentParser) -> None:
    from hookproof.hosts.pinned import PROGRAMS

    actions = parser.add_subparsers(title="actions", metavar="ACTION", required=True)
    action = actions.add_parser("install", help="install the pinned versions with npm, and print their paths")
    action.add_argument("host", nargs="?", choices=PROGRAMS, help="default: both")
    action.set_defaults(run=install)
    action = actions.add_parser("record", help="record a version into fixtures, and print what changed")
    action.add_argument("host", choices=PROGRAMS)
    action.add_argument("--version", metavar="V", help="install this one with npm; default: the pinned one")
    action.add_argument("--output", metavar="DIR", type=Path, help="default: that version's fixtures")
    action.add_argument("--jobs", type=int, metavar="N", help="sessions at once")
    action.set_defaults(run=record)


def install(arguments: Namespace) -> int:
    from hookproof.hosts.pinned import PROGRAMS

    for name in [arguments.host] if arguments.host else PROGRAMS:
        print(PROGRAMS[name].install())
    return Exit.PASS


def record(arguments: Namespace) -> int:
    """Each host has a module `record`, whose `record(program, lab)` gives the `Recordings`."""
    from hookproof.engine.lab import REAL, Lab
    from hookproof.hosts.pinned import PROGRAMS
    from hookproof.hosts.real import recording
    from hookproof.hosts.real.programs import version_of
    from hookproof_fixtures import ROOT

    pinned, package = PROGRAMS[arguments.host], arguments.host.replace("-", "_")
    if arguments.version and not re.fullmatch(r"\d+\.\d+\.\d+[\w.-]*", arguments.version):
        raise UsageError(f"--version takes an exact version, such as {pinned.version}")
    with Lab(jobs=arguments.jobs, host=REAL) as lab:
        program = replace(pinned, version=arguments.version).install() if arguments.version else pinned.find()
        version = version_of(program)
        recordings = import_module(f"hookproof.hosts.{package}.record").record(program, lab)
    found = list(recording.changes(recordings, ROOT / package / pinned.version))
    print(*found, f"{arguments.host} {version}: {len(found)} changes from {pinned.version}.", sep="\n")
    folder = arguments.output or ROOT / package / version
    if written := recording.write(recordings, folder):
        print(f"Wrote {written} of {len(recordings)} files in {folder}.")
    return Exit.PASS
