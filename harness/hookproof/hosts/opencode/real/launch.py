"""One start of the real host, in which it plays scenarios one after another."""

import json
import socket
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import quote

from hookproof.fakes.http import FakeService
from hookproof.hosts.opencode import stage
from hookproof.hosts.opencode.host import OpenCodeHost
from hookproof.hosts.opencode.measuring import under_the_real_host
from hookproof.hosts.opencode.ready_sandbox import (
    LONGEST_SCENARIO,
    ReadySandbox,
    records_in,
    setting_for,
    while_it_records,
)
from hookproof.hosts.opencode.real import configure
from hookproof.hosts.opencode.real.configure import HOST_PORT
from hookproof.hosts.opencode.real.model import ScriptedModel
from hookproof.hosts.opencode.real.observed import observed
from hookproof.hosts.opencode.runs import with_firings
from hookproof.hosts.opencode.scenario import OpenCodeScenario
from hookproof.hosts.opencode.trace import OpenCodeTrace
from hookproof.model.activity import Completed, Ending
from hookproof.sandbox.notes import read_notes

_MARK = "\0script\0"  # on both streams, before each scenario
_START_UP = 10  # seconds on top of `hook_limit`, for which the host may keep the driver from running


@dataclass(frozen=True)
class ScenarioInHost:
    host: OpenCodeHost
    scenario: OpenCodeScenario
    watches: bool = True  # if not, nothing stands between the host and the plugin, and no call is noted


class SharedStart:
    """The first case's world is that of all: each has a project of its own, and they share a home."""

    def __init__(self, cases: Sequence[ScenarioInHost]) -> None:
        self._cases = cases
        self._played: list[stage.WorldPaths] = []
        self._earlier_requests: list[int] = []

    def traces(self) -> list[OpenCodeTrace]:
        """One for each case, up to the one that the host ended in."""
        host, scenario = self._cases[0].host, self._cases[0].scenario
        world = replace(scenario.world, ports=[port for port in scenario.world.ports if port != HOST_PORT])
        readable = {path for case in self._cases for path in case.host.readable}
        model = FakeService(ScriptedModel(self._hear, self._next_script))
        with host.lab.sandboxes.open(readable) as (box, folder), closing(model):
            places = stage.lay_out(folder, host.plugin, world, host.projects, is_real=True)
            with setting_for(box, places, world, host.toolchain) as self._setting:
                self._model_port = model.listen(box.bind())
                providers = {name for case in self._cases for name in case.scenario.world.providers}
                own = configure.prepare_launch(places, host.program, self._model_port, providers)
                self._setting.env |= own | {"HOOKPROOF_SCRIPT": str(self._write_script(places))}
                completed, files = self._run(self._setting)
            return [self._trace(index, completed, files) for index in range(len(self._played))]

    def _run(self, setting: ReadySandbox) -> tuple[Completed, dict[str, bytes]]:
        first = self._cases[0]
        argv = [first.host.program, "serve", "--hostname", "127.0.0.1", "--port", str(HOST_PORT)]
        patience = max(case.host.plugin.config.hook_limit for case in self._cases) + _START_UP
        limit = while_it_records(self._own / "pulse", patience, LONGEST_SCENARIO * len(self._cases))
        lobby = self._own / "lobby"

        def limit_after(said: bytes) -> float:
            if b"listening" in said and not lobby.exists():
                _open_folder(line, lobby)
            return limit(said)

        with setting.box.bind() as line:
            return setting.run(argv, limit_after, keeps_files=first.scenario.keeps_files)

    @property
    def _own(self) -> Path:
        return self._setting.places.records.parent

    def _hear(self, request: dict[str, object]) -> None:
        with self._played[-1].records.open("a") as records:
            records.write(json.dumps({"kind": "request", **request}) + "\n")

    def _next_script(self) -> Path | None:
        if len(self._played) == len(self._cases):
            return None
        case, folder = self._cases[len(self._played)], self._setting.places.world / str(len(self._played))
        return self._write_script(
            stage.lay_out(folder, case.host.plugin, case.scenario.world, case.host.projects, is_real=True)
        )

    def _write_script(self, places: stage.WorldPaths) -> Path:
        case = self._cases[len(self._played)]
        plugin = case.host.plugin
        self._played.append(places)
        self._earlier_requests.append(len(self._setting.requests))
        return stage.write_script(
            plugin,
            case.scenario,
            places,
            config=configure.prepare_project(plugin, case.scenario, places),
            only=plugin.target.entry and plugin.name_of(plugin.modules[0].path),
            mayUseV2=plugin.may_use_v2,
            watches=case.watches,
            hostPort=HOST_PORT,
            modelPort=self._model_port,
            git=case.host.toolchain.which("git"),
            shell=str(self._own / "bash"),
            pulse=str(self._own / "pulse"),
            mark=_MARK,
        )

    def _trace(self, index: int, whole: Completed, files: dict[str, bytes]) -> OpenCodeTrace:
        places, is_last = self._played[index], index + 1 == len(self._played)
        stdout, stderr = (
            "".join(stream.split(_MARK)[index + 1 : index + 2]) if _MARK in stream else stream
            for stream in (whole.stdout, whole.stderr)
        )
        completed = replace(
            whole if is_last else replace(whole, exit=0, ending=Ending.EXITED), stdout=stdout, stderr=stderr
        )
        start, end = [*self._earlier_requests, None][index : index + 2]
        requests = self._setting.requests[start:end]
        case = self._cases[index]
        trace = OpenCodeTrace(
            case.scenario,
            (),
            requests,
            places.stand_ins(),
            completed=completed,
            install=places.install,
            programs=read_notes(places.notes),
            files=files,
            coverage=under_the_real_host(case.host.plugin),
        ).read(observed(records_in(places)))
        by_tools = {str(note["args"].get("filePath")) for note in trace.noted("ran")}
        hosts = {path for path in files if path in by_tools or configure.HOSTS_FILES.search(path)}
        own = {path: content for path, content in files.items() if path not in hosts}
        return with_firings(case.host.plugin, replace(trace, files=own))


def _open_folder(line: socket.socket, folder: Path) -> None:
    """The host loads no plugin, and so not the driver, until a request opens some folder."""
    folder.mkdir()
    with suppress(OSError):
        line.connect(("127.0.0.1", HOST_PORT))
        line.sendall(f"GET /path?directory={quote(str(folder))} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
