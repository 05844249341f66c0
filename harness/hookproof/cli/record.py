"""`hookproof record` and `hookproof schema`"""

import os
import re
import sys
from argparse import Namespace
from collections import Counter
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from hookproof.cli.options import AddCommand, add_isolation
from hookproof.model.errors import Exit, UsageError
from hookproof.report.terminal import Palette, is_fancy, visible

if TYPE_CHECKING:
    from hookproof.scenarios.binding import BoundScenario


def register(add_command: AddCommand) -> None:
    parser = add_command("record", help="play a scenario against a real service, and keep a cassette")
    parser.add_argument("file", metavar="FILE", help="a scenario file")
    parser.add_argument("name", nargs="?", metavar="SCENARIO", help="default: each that has a cassette")
    parser.add_argument("--service", required=True, metavar="URL", help="the only place that requests go to")
    parser.add_argument(
        "--env",
        action="append",
        default=[],
        metavar="NAME",
        help="use your own value of this variable, unrecorded",
    )
    add_isolation(parser)
    parser.set_defaults(run=run)
    add_command("schema", help="print the JSON Schema of scenario files").set_defaults(run=print_schema)


def print_schema(_: Namespace) -> int:
    from hookproof.scenarios.validation import SCHEMA_FILE

    sys.stdout.write(SCHEMA_FILE.read_text(encoding="utf-8"))
    return Exit.PASS


def run(arguments: Namespace) -> int:
    from hookproof.common.atomic_write import write_whole
    from hookproof.engine.lab import Lab
    from hookproof.report.text import render_text
    from hookproof.scenarios.cassette import cassette_of
    from hookproof.scenarios.recording import NotRecorded, record, refuse_unfit
    from hookproof.scenarios.renewal import destination, refuse_unfit_files, replayed

    real_values = {name: _value_of(name) for name in arguments.env}
    refuse_unfit(arguments.service, real_values)
    casts = _chosen(arguments.file, arguments.name)
    for cast in casts:
        refuse_unfit_files(cast.script, real_values)
    cassettes, counts = {}, {}
    with Lab(arguments.isolation) as lab:
        for cast in casts:
            path = cassette_of(cast.script)[0]
            try:
                work = partial(record, cast, arguments.service, real_values, lab)
                cassettes[path], counts[path] = lab.start(cast.script.id, work).result()
            except NotRecorded as error:
                said = f"no cassette was written, since `{cast.script.name}` did not record. {error}"
                print(visible(f"hookproof: {said}"), file=sys.stderr)
                return Exit.FAIL
        report = replayed(arguments.file, casts, cassettes, lab)
        places = {path: destination(path, has_passed=not report.exit_code) for path in cassettes}
        write_whole({places[path]: data for path, data in cassettes.items()})
    for path, count in counts.items():
        said = f"Recorded {count} request{'s' * (count > 1)} in {os.path.relpath(places[path])}."
        print(visible(f"{said} Read it before you commit it."))
    sys.stdout.write(f"\nReplayed:\n\n{render_text(report, Palette(is_fancy(sys.stdout)))}")
    for path in (path for path, place in places.items() if place != path):
        said = f"{os.path.relpath(path)} is unchanged, since the replay did not pass."
        print(visible(f"{said} If {places[path].name} is right, rename it to {path.name}."))
    return report.exit_code


def _value_of(name: str) -> str:
    if value := os.environ.get(name):
        return value
    # What was given may be the value itself, as in `--env $TOKEN`.
    name = name.partition("=")[0]
    is_a_name = re.fullmatch(r"[A-Z_]+\d?[A-Z_]*", name) and name not in os.environ.values()
    which = f"{name} is not" if is_a_name and not os.environ.get(name) else "takes no value"
    raise UsageError(f"--env takes the name of a variable that is set, and {which}")


def _chosen(file: str, name: str | None) -> "list[BoundScenario]":
    from hookproof.scenarios import SUFFIXES
    from hookproof.scenarios.binding import casts_in
    from hookproof.scenarios.cassette import cassette_of
    from hookproof.scenarios.validation import hint

    if not file.endswith(SUFFIXES):
        raise UsageError(f"{file} is no scenario file, whose name ends in {SUFFIXES[0]}")
    # One that names several hosts is recorded on the first.
    everyone = [*{cast.script.id: cast for cast in reversed(casts_in(file))}.values()][::-1]
    if not (named := [cast for cast in everyone if name in (None, cast.script.name, cast.script.id)]):
        raise UsageError(
            f"{file} has no scenario `{name}` ({hint(name or '', [c.script.name for c in everyone])})"
        )
    if not (casts := [cast for cast in named if "cassette" in cast.script.world]):
        raise named[0].script.refusal(
            named[0].script.at, "name the file to record in its `world`: `cassette: FILE`"
        )
    for path, users in Counter(Path(os.path.abspath(cassette_of(cast.script)[0])) for cast in casts).items():
        if users > 1:
            raise UsageError(f"{users} scenarios share {path.name}; name the one to record it from")
    return casts
