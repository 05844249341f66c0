"""What `hookproof fire` and `replay` give a host, and get back."""

import os
from argparse import Namespace
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from hookproof.fakes.binaries import FakeBinary
from hookproof.fakes.http import REFUSE, Behaviour
from hookproof.fakes.planted_files import PlantedFile
from hookproof.model.errors import UsageError
from hookproof.model.trace import Firing
from hookproof.sandbox.project import ProjectKind
from hookproof.source.programs import PROGRAM_NAME


@dataclass(frozen=True)
class Surroundings:
    service: Behaviour
    binaries: Sequence[FakeBinary]
    env: Mapping[str, str]
    project: ProjectKind
    files: Sequence[PlantedFile]

    @classmethod
    def parse(cls, arguments: Namespace) -> Self:
        how, _, after = arguments.service.partition("@")
        if after and not (after.isascii() and after.isdigit()):
            raise UsageError(
                f"--service {arguments.service}: after @ comes the number of requests that succeed"
            )
        if arguments.service_body is not None and how == REFUSE:
            how = "ok"
        fakes = [FakeBinary(*fake.split("=", 1)) for fake in arguments.fake]
        for fake in fakes:
            if not PROGRAM_NAME.fullmatch(fake.name):
                raise UsageError(f"--fake needs the name of a program, not {fake.name!r}")
        for setting in arguments.env:
            if "=" not in setting[1:]:
                raise UsageError(f"--env needs NAME=VALUE, not {setting!r}")
        service = Behaviour(how, int(after or 0), arguments.service_body)
        env = dict(setting.split("=", 1) for setting in arguments.env)
        return cls(service, fakes, env, ProjectKind(arguments.project), [*map(_file, arguments.file)])


def _file(given: str) -> PlantedFile:
    path, equals, text = given.partition("=")
    file = PlantedFile.at(path, text and f"{text}\n")
    if not equals or not file.path or file.path.startswith("/") or ".." in Path(file.path).parts:
        raise UsageError(
            f"--file needs PATH=TEXT, in the project, ~/, <data>/, <plugin>/ or /tmp/, not {given!r}"
        )
    return file


@dataclass(frozen=True)
class Fired:
    firing: Firing
    problems: Sequence[tuple[str, int, str]]  # the file, line and reason of what did not load
    needs: Sequence[tuple[str, str, str]]  # the kind and name of each thing that is missing here, and a hint


@dataclass(frozen=True)
class Replayed:
    """One thing that a transcript holds, and what the hooks did about it."""

    turn: int | None  # None for the session's start and end
    firings: Sequence[Firing]
    stand_ins: Mapping[str, str]
    steps: Sequence[Mapping[str, Any]]  # the same, as a scenario file says it
    texts: Sequence[str]  # all that it holds, in which a secret may be named
    needs: Sequence[tuple[str, str, str]]
    notes: Sequence[str] = ()  # for the user


def mcp_fakes(arguments: Namespace) -> dict[str, Path]:
    """Fixture files by the name of their server, which is empty for every server."""
    fakes = {}
    for given in arguments.fake_mcp:
        from hookproof.fakes.mcp.fixture import FixtureError, read_fixture

        server, file = given.split("=", 1) if "=" in given and not os.path.exists(given) else ("", given)
        try:
            read_fixture(file)
        except FixtureError as error:
            raise UsageError(f"--fake-mcp {error}") from None
        fakes[server] = Path(file).resolve()
    return fakes
