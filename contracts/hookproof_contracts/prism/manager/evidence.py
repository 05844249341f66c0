"""A manager under test, and the fake plugins that its contracts install in it."""

import json
import os
import shlex
import shutil
import sys
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import psutil

from hookproof import Blocked, Target
from hookproof.common.words import excerpt
from hookproof.engine.lab import Lab
from hookproof.fakes import mcp as fake
from hookproof.sandbox.clock import Stopwatch
from hookproof.sandbox.isolation import require_posix
from hookproof.sandbox.usage import crowding
from hookproof_contracts.prism.names import REFERENCE
from hookproof_contracts.promises import BrokenPromise, expect

Json = dict[str, Any]
Scenario = Callable[["FakePlugin"], None]

PATIENCE = 10  # seconds for what should happen by itself
_COMMAND_LIMIT = 60
_CROWDED = 4  # threads that want each core
_MAIN = "import sys; from cortex_ref.cli import main; sys.exit(main())"


def soon(condition: Callable[[], object]) -> bool:
    stopwatch = Stopwatch()
    while not (holds := bool(condition())) and stopwatch.read() < PATIENCE:
        time.sleep(0.05)
    return holds


@dataclass(frozen=True)
class Output:
    exit: int
    stdout: str
    stderr: str

    @property
    def json(self) -> Any:
        try:
            return json.loads(self.stdout)
        except ValueError:
            raise BrokenPromise(f"The command printed no JSON, and {self}.") from None

    def __str__(self) -> str:
        return f"exited {self.exit}: {excerpt(self.stderr or self.stdout)}"


class ManagerEvidence:
    """All scenarios share one manager, as plugins do."""

    def __init__(self, target: Target, lab: Lab) -> None:
        self._lab = lab
        self.folder = lab.sandboxes.folder()
        self.home = self.folder / "home"
        self._env = {**os.environ, "CORTEX_PRISM_HOME": str(self.home)}
        if target.path != REFERENCE:
            if lab.sandboxes.is_confined:
                raise Blocked(
                    "A changed manager cannot be confined, since it makes sandboxes of its own.",
                    "to run it with your own rights, pass --isolation portable",
                )
            shutil.copytree(target.root / "cortex_ref", (changed := lab.sandboxes.folder()) / "cortex_ref")
            self._env["PYTHONPATH"] = str(changed)
        lab.on_close(self._end_processes)

    def run(self, scenario: Scenario) -> Future[None]:
        require_posix()
        return self._lab.start(
            scenario.__name__, partial(self._play, scenario), key=scenario, mostly_waits=True
        )

    def _play(self, scenario: Scenario) -> None:
        """A manager keeps wall-clock time, so on a crowded machine a broken promise must be confirmed."""
        try:
            scenario(FakePlugin(self, scenario.__name__))
        except BrokenPromise:
            if crowding() < _CROWDED:
                raise
            scenario(FakePlugin(self, f"{scenario.__name__}_again"))

    def command(self, *words: str) -> Output:
        argv = [sys.executable, "-P", "-c", _MAIN, "prism", *words]
        with self._lab.sandboxes.unconfined.running(argv, self._env) as done:
            done.wait(_COMMAND_LIMIT)
            if done.exit is None:
                raise BrokenPromise(f"`prism {words[0]}` had not returned after {_COMMAND_LIMIT} s.")
            return Output(done.exit, *(text.decode(errors="replace") for text in (done.stdout, done.stderr)))

    def processes_in(self, folder: os.PathLike[str]) -> list[psutil.Process]:
        """By working folder, which finds them whatever a faulty manager believes."""
        found = []
        for pid in psutil.pids():
            with suppress(psutil.Error, OSError):
                if f"{(process := psutil.Process(pid)).cwd()}/".startswith(f"{folder}/"):
                    found.append(process)
        return found

    def _end_processes(self) -> None:
        for process in self.processes_in(self.folder):
            with suppress(psutil.Error):
                process.kill()


class FakePlugin:
    """A fake server whose tool `echo` answers with its arguments."""

    def __init__(self, manager: ManagerEvidence, name: str) -> None:
        self.manager, self.name, self.folder = manager, name, manager.folder / name
        self.folder.mkdir()
        self._record = self.folder / "record.jsonl"
        self.server = fake.command("server.json", self._record)

    def write(self, *, replies: Json | None = None, faults: Json | None = None, **fields: Any) -> str:
        tools = [{"name": name, "reply": reply} for name, reply in {"echo": {}, **(replies or {})}.items()]
        manifest = {
            "name": self.name,
            "version": "1.0.0",
            "type": "mcp",
            "entryPoint": shlex.join(self.server),
        }
        (self.folder / "server.json").write_text(json.dumps({"tools": tools, "faults": faults or {}}))
        (self.folder / "manifest.json").write_text(json.dumps(manifest | fields))
        return str(self.folder)

    def install(self, *, confined: bool = False, **parts: Any) -> None:
        """The fake server is hookproof's own, so most scenarios trust it, and need no bubblewrap."""
        installed = self.manager.command(
            "install", self.write(**parts), *([] if confined else ["--unconfined"])
        )
        expect(installed.exit == 0, f"`prism install` {installed}")

    def do(self, action: str) -> None:
        done = self.manager.command(action, self.name)
        expect(done.exit == 0, f"`prism {action}` {done}")

    def call(self, tool: str, *more: str) -> Output:
        return self.manager.command("call", self.name, tool, *more)

    def echo(self, when: str) -> None:
        arguments = {"said": f"{when}: 'é' \"🙂\" $HOME\n"}
        answer = self.call("echo", json.dumps(arguments))
        expect(answer.exit == 0, f"A call {when} {answer}")
        expect(
            answer.json["content"][0]["text"] == json.dumps(arguments), f"A call {when} got another's answer."
        )

    def status(self) -> Json:
        return next((row for row in self.manager.command("list").json if row["name"] == self.name), {})

    def events(self, kind: str) -> list[Json]:
        return [event for event in fake.recorded(self._record) if event["event"] == kind]

    def processes(self) -> list[psutil.Process]:
        return self.manager.processes_in(self.folder)
