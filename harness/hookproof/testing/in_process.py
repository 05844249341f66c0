"""A world's fakes inside the test's own process, through responses and pytest-subprocess."""

import os
import re
import shlex
import subprocess
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from types import GenericAlias
from typing import Any
from unittest.mock import patch
from urllib.parse import urlsplit

from hookproof.common.documents import Document
from hookproof.fakes.binaries import install_binaries
from hookproof.model.activity import Request
from hookproof.sandbox.toolchain import Toolchain
from hookproof.scenarios.programs import CALLS, Spawn, WatchedProgram, answers_of, noted_spawns
from hookproof.scenarios.routes import Service, url_of
from hookproof.scenarios.workspace import StandIns
from hookproof.scenarios.written import Table, scripts_in
from hookproof.testing.played import Sent

_METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS")


@dataclass
class Traffic:
    requests: list[Sent] = field(default_factory=list)
    spawns: list[Spawn] = field(default_factory=list)  # complete when the block has ended


@contextmanager
def mounted(world: Table) -> Iterator[Traffic]:
    """Raises AssertionError at the end for a request or a call that had no answer."""
    from pytest_subprocess.fake_process import FakeProcess
    from responses import RequestsMock

    from hookproof.scenarios.replay import Replay

    data = {"scenarios": {"in process": {"world": world, "steps": [{"wait": "0s"}]}}}
    [script] = scripts_in(Document("", data, {}), Path.cwd())
    recording = Replay(script, "private", StandIns()) if "cassette" in world else None
    is_down = not (recording or world.keys() & {"routes", "service"})
    service, traffic = Service({"service": "refuse"} if is_down else world, recording, str), Traffic()
    with (
        RequestsMock(assert_all_requests_are_fired=False) as mock,
        FakeProcess() as processes,
        _with_real_shells(),
        _on_path(world) as folder,
    ):
        for method in _METHODS:
            mock.add_callback(method, re.compile(".*"), partial(_answer, service, traffic), content_type=None)
        fakes = _Fakes(processes, world.get("binaries", {}))
        try:
            yield traffic
        finally:
            traffic.spawns += [*fakes.spawns(), *noted_spawns(folder)]
    for request, why in service.unanswered:
        raise AssertionError(f"{request.method} {url_of(request)} was sent, {why}")
    for spawn in (spawn for spawn in traffic.spawns if not spawn.is_answered):
        raise AssertionError(f"`{shlex.join(spawn.argv)}` was run, which no answer of the fake fits.")


def _with_real_shells() -> AbstractContextManager[object]:
    """pytest-subprocess would take a whole pipeline for a call of its first word."""
    faking: Any = subprocess.Popen

    class Popen:
        __class_getitem__: Any = classmethod(GenericAlias)

        def __new__(cls, args: Any, *more: Any, shell: bool = False, **options: Any) -> Any:
            if shell:
                words = [args] if isinstance(args, str | bytes) else args
                args = [options.pop("executable", None) or "/bin/sh", "-c", *words]
            return faking(args, *more, **options)

    return patch("subprocess.Popen", Popen)


@contextmanager
def _on_path(world: Table) -> Iterator[Path]:
    """The fakes as files too, for a shell or another real program that calls one."""
    programs = [
        WatchedProgram(name, reads_stdin=False, answers=answers_of(spec))
        for name, spec in world.get("binaries", {}).items()
    ]
    with TemporaryDirectory(prefix="hookproof-") as name:
        for needed in ("bin", CALLS):
            Path(name, needed).mkdir(parents=True)
        install_binaries(Path(name, "bin"), Toolchain((), frozenset()), programs)
        with patch.dict(os.environ, PATH=os.pathsep.join([f"{name}/bin", *os.get_exec_path()])):
            yield Path(name)


def _answer(service: Service, traffic: Traffic, prepared: Any) -> tuple[int, dict[str, str], bytes]:
    from requests import ConnectionError, ReadTimeout

    aim, body = urlsplit(prepared.url), prepared.body or b""
    secure = aim.scheme == "https"
    headers = {name.lower(): value for name, value in prepared.headers.items()}
    data = body.encode() if isinstance(body, str) else body if isinstance(body, bytes) else b"".join(body)
    port = aim.port or (443 if secure else 80)
    request = Request(prepared.method, aim.hostname or "", port, prepared.path_url, headers, data, secure)
    traffic.requests.append(Sent.of(request, data.decode(errors="replace")))
    if (reply := service(request)).stall or reply.raw:
        raise (ReadTimeout if reply.stall else ConnectionError)(f"{prepared.url} gives no answer")
    return reply.status, {"content-type": reply.content_type, **reply.headers}, reply.body


class _Fakes:
    """Other programs really run."""

    def __init__(self, processes: Any, binaries: Table) -> None:
        self._processes = processes
        self._answers = {name: answers_of(spec) for name, spec in binaries.items()}
        self._fed: dict[int, str] = {}
        processes.allow_unregistered(True)
        processes.keep_last_process(True)
        for name, answers in self._answers.items():
            refusal = {
                "args": [],
                "stdout": "",
                "stderr": f"the fake {name} has no answer for this\n",
                "exit": 1,
            }
            for answer in (*answers, refusal):
                processes.register(
                    [processes.program(name), *answer["args"], processes.any(min=0)],
                    stdout=answer["stdout"],
                    stderr=answer["stderr"],
                    returncode=answer["exit"],
                    stdin_callable=self._feed,
                )

    def _feed(self, given: str | bytes) -> None:
        self._fed[len(self._processes.calls) - 1] = os.fsdecode(given)

    def spawns(self) -> Iterator[Spawn]:
        for number, command in enumerate(self._processes.calls):
            program, *words = shlex.split(command) if isinstance(command, str) else map(os.fsdecode, command)
            name = os.path.basename(program)
            starts = [answer["args"] for answer in self._answers[name]]
            is_answered = any(words[: len(start)] == start for start in starts)
            yield Spawn((name, *words), self._fed.get(number, ""), is_answered=is_answered)
