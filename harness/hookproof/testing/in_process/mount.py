"""A world's fakes, for code that a test calls directly."""

import os
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from hookproof.common.documents import Document
from hookproof.fakes.binaries import install_binaries
from hookproof.fakes.http import Reply
from hookproof.model.activity import Request
from hookproof.sandbox.toolchain import Toolchain
from hookproof.scenarios.named_services import Stored, programs_in
from hookproof.scenarios.programs import CALLS, Spawn, WatchedProgram, answers_of, noted_spawns
from hookproof.scenarios.routes import Service, url_of
from hookproof.scenarios.service_mistakes import service_mistakes
from hookproof.scenarios.workspace import StandIns
from hookproof.scenarios.written import Table, scripts_in
from hookproof.testing.in_process.http import fake_http
from hookproof.testing.in_process.programs import fake_programs
from hookproof.testing.played import Sent


@dataclass
class Traffic:
    requests: list[Sent] = field(default_factory=list)
    spawns: list[Spawn] = field(default_factory=list)  # complete when the block has ended
    stored: Stored = field(default_factory=dict)  # by a named service


@contextmanager
def mounted(world: Table) -> Iterator[Traffic]:
    """Raises AssertionError at the end for a request or a call that had no answer."""
    from hookproof.scenarios.replay import Replay

    data = {"scenarios": {"in process": {"world": world, "steps": [{"wait": "0s"}]}}}
    [script] = scripts_in(Document("", data, {}), Path.cwd())
    for at, message in service_mistakes(script):
        raise script.refusal(at, message)
    recording = Replay(script, "private", StandIns()) if "cassette" in world else None
    is_down = not (recording or world.keys() & {"routes", "service"})
    service = Service({"service": "refuse"} if is_down else world, recording, str)
    traffic = Traffic(stored=service.stored())

    def answer(request: Request) -> Reply:
        traffic.requests.append(Sent.of(request, request.body.decode(errors="replace")))
        reply = service(request)
        traffic.stored = service.stored()
        return reply

    answers = {name: answers_of(spec) for name, spec in programs_in(world).items()}
    with fake_http(answer), fake_programs(answers) as fakes, _on_path(answers) as folder:
        try:
            yield traffic
        finally:
            traffic.spawns += [*fakes.spawns(), *noted_spawns(folder)]
    for request, why in service.unanswered:
        raise AssertionError(f"{request.method} {url_of(request)} was sent, {why}")
    for spawn in (spawn for spawn in traffic.spawns if not spawn.is_answered):
        raise AssertionError(f"`{shlex.join(spawn.argv)}` was run, which no answer of the fake fits.")


@contextmanager
def _on_path(answers: Table) -> Iterator[Path]:
    """The fakes as files too, for a shell or another real program that calls one."""
    programs = [WatchedProgram(name, reads_stdin=False, answers=own) for name, own in answers.items()]
    with TemporaryDirectory(prefix="hookproof-") as name:
        for needed in ("bin", CALLS):
            Path(name, needed).mkdir(parents=True)
        install_binaries(Path(name, "bin"), Toolchain((), frozenset()), programs)
        with patch.dict(os.environ, PATH=os.pathsep.join([f"{name}/bin", *os.get_exec_path()])):
            yield Path(name)
