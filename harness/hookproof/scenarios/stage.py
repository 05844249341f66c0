"""The world of one play of a scenario: it furnishes the sandbox, and keeps what left the plugin."""

import os
import re
import shutil
import stat
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from itertools import accumulate
from typing import TYPE_CHECKING, Any

from hookproof.common.install_hints import install_hint
from hookproof.engine.lab import Lab
from hookproof.fakes.http import REFUSE, Reply, Responder, is_local
from hookproof.fakes.world_extras import STEP_FILE, Folders
from hookproof.model.activity import Request
from hookproof.model.errors import Blocked, CouldNotTest
from hookproof.sandbox.files import Snapshot, changes
from hookproof.sandbox.notes import read_note
from hookproof.sandbox.project import SAMPLE_FILES, write_inside
from hookproof.sandbox.toolchain import find_toolchain
from hookproof.scenarios import clock
from hookproof.scenarios.named_services import Stored, programs_in
from hookproof.scenarios.programs import CALLS, Spawn, WatchedProgram, answers_of, noted_spawns
from hookproof.scenarios.routes import Aim, Recording, Service
from hookproof.scenarios.shorthand import expected_spawns
from hookproof.scenarios.texts import each_text, fits_glob
from hookproof.scenarios.workspace import StandIns, refuse_absent_folders
from hookproof.scenarios.world_files import WorldFiles
from hookproof.scenarios.world_git import set_git
from hookproof.scenarios.writable_files import WritableFiles
from hookproof.scenarios.written import Table, WrittenScenario, seconds_in
from hookproof.scenarios.yaml_file import as_text

if TYPE_CHECKING:
    from hookproof.fakes.tls import Authority

BEFORE = -1  # the step number of what a host does first, unasked
_NOT_THE_PLUGINS = ("~/.claude", "~/.jq")
_TRUE_TMP = re.compile(r"(?<![-\w./])/tmp\b")  # and not as in ${TMPDIR:-/tmp}
_LARGEST_FILE = 16 * 1024**2
_MOST_KEPT = 256 * 1024**2


class Stage:
    def __init__(
        self,
        script: WrittenScenario,
        lab: Lab,
        recording: Callable[[StandIns], Recording] | None,
        watched: Sequence[str] = (),
        real_values: Mapping[str, str] | None = None,
    ) -> None:
        self._script, self._lab, self._watched = script, lab, watched
        world = script.world
        self._real_values = real_values or {}
        self.stand_ins = StandIns()
        self.service = Service(world, recording(self.stand_ins) if recording else None, self.stand_ins.fill)
        has_answers = bool(recording or world.get("routes") or world.get("service", REFUSE) != REFUSE)
        self.is_up = has_answers or any("requests" in expect for _, expect in script.expectations)
        self.responder: Responder | None = self._respond if self.is_up else None
        self.authority: Authority | None = _authority() if self.is_up else None
        self.owners: Sequence[int] = range(len(script.steps))  # for each step of the host's, ours
        self.start_owner = BEFORE  # and for what the host does before any of them
        waits = (seconds_in(step.subject) if step.kind == "wait" else 0 for step in script.steps)
        self._elapsed = list(accumulate(waits))
        self.moves_clock = self._elapsed[-1] > 0  # a host with a clock of its own turns this off
        self.runner: Callable[[Any, Any], Any] | None = None  # for `HookWorld.runner`
        self.env: dict[str, str] = {}  # complete once the sandbox is furnished
        self.clock_environment: Mapping[str, str] = {}
        self.requests: list[tuple[int, Request]] = []
        self._stored = {BEFORE: self.service.stored()}  # as each step's last request left it
        self._answering = threading.Lock()
        self.spawns: list[Spawn] = []
        self.files: dict[str, str] = {}  # by masked path: those that were given, written or asked about
        self.paths: list[str] = []  # of every file and folder
        self.modes: dict[str, int] = {}  # by those paths
        self.written: list[str] = []

    @property
    def fakes(self) -> Table:
        return programs_in(self._script.world)

    @property
    def given_env(self) -> dict[str, str]:
        """With the author's own values while a cassette is recorded."""
        given = {
            **(self.service.named.env if self.service.named else {}),
            **self._script.world.get("env", {}),
        }
        return {name: as_text(value) for name, value in given.items()} | dict(self._real_values)

    @property
    def sees_spawns(self) -> bool:
        return bool(self.fakes or self._watched)

    def require_own_tmp(self, code: Iterable[str]) -> None:
        """Unconfined, /tmp is the machine's, where files are neither seen nor made older."""
        is_asked = self.moves_clock or "<tmp>" in repr(
            (self._script.world.get("files"), self._script.expectations)
        )
        if is_asked and not self._lab.sandboxes.is_confined and any(_TRUE_TMP.search(text) for text in code):
            raise CouldNotTest("The plugin writes in /tmp itself, which `portable` isolation cannot follow.")

    @property
    def ports(self) -> list[int]:
        aims = map(Aim.parse, self._script.world.get("routes", ()))
        own = self.service.named.ports if self.service.named else ()
        return [*own, *(aim.port for aim in aims if aim.port and is_local(aim.host))]

    def programs(self) -> list[WatchedProgram]:
        fakes, wishes = self.fakes, expected_spawns(self._script)
        fed = {wish["program"] for wish in wishes if "stdin" in wish}
        shifted, found = clock.PROGRAMS if self.moves_clock else (), []
        for name in {*fakes, *(wish["program"] for wish in wishes), *self._watched, *shifted}:
            real = find_toolchain([name]).which(name)
            program = WatchedProgram(name, reads_stdin=name in fed, fill=self.stand_ins.fill, installed=real)
            if name in fakes:
                found.append(replace(program, answers=answers_of(fakes[name])))
            elif real:
                found.append(replace(program, real=clock.shifted(real) if name in shifted else [real]))
            elif any(wish["program"] == name and wish.get("times") != 0 for wish in wishes):
                fix = f"fake it under `binaries`, or {install_hint(name)}"
                raise Blocked(f"The scenario expects a call of `{name}`, which is missing here.", fix)
        return found

    def furnish(self, folders: Folders) -> None:
        self._world = folders.world
        self.stand_ins.set(folders)
        refuse_absent_folders(self._script, self.stand_ins)
        (folders.world / CALLS).mkdir(parents=True)
        self._disk = WritableFiles(folders.world, self._lab)
        self._lab.sandboxes.before_removal(folders.world, self._disk.close)
        (files := WorldFiles(self._script, folders, self.stand_ins)).put()
        if self._disk.tmp and (folders.world / "tmp").exists():
            shutil.copytree(folders.world / "tmp", self._disk.tmp, symlinks=True, dirs_exist_ok=True)
        set_git(self._script, folders, self.stand_ins, self._lab)
        files.set_modes(self._disk.tmp)
        self.env |= {name: self.stand_ins.fill_variable(value) for name, value in self.given_env.items()}
        if self.moves_clock:
            self._clock = clock.Clock(folders, self._disk)
            self.clock_environment = self._clock.environment
        self.env |= {**self._real_values, **self.clock_environment}
        before = self._disk.snapshot()
        self._lab.sandboxes.before_removal(folders.world, lambda: self._keep(before))

    def enter_step(self, number: int) -> None:
        write_inside(self._world, self._world / STEP_FILE, str(number))
        if self.moves_clock:
            self._clock.set(self._elapsed[self.owners[number]])

    def _owner(self, number: int) -> int:
        return self.owners[number] if 0 <= number < len(self.owners) else self.start_owner

    def _respond(self, request: Request) -> Reply:
        number = read_note(self._world / STEP_FILE) or ""
        step = self._owner(int(number) if re.fullmatch(r"[0-9]{1,8}", number) else -1)
        self.requests.append((step, request))
        reply = self.service(request, 0 if step == BEFORE else self._elapsed[step])
        with self._answering:
            self._stored[step] = self.service.stored()
        return reply

    def stored_after(self, step: int | None) -> Stored:
        """None stands for all steps."""
        last = max(number for number in self._stored if step is None or number <= step)
        return {kind: each_text(records, self.stand_ins.mask) for kind, records in self._stored[last].items()}

    def _keep(self, before: Snapshot) -> None:
        self.spawns = [
            replace(
                spawn,
                argv=tuple(map(self.stand_ins.mask, spawn.argv)),
                stdin=self.stand_ins.mask(spawn.stdin),
                step=self._owner(spawn.step),
            )
            for spawn in noted_spawns(self._world)
        ]
        with closing(self._disk):
            self._keep_files(before, self._disk.snapshot())

    def _keep_files(self, before: Snapshot, after: Snapshot) -> None:
        changed = {str(change.path) for change in changes(before, after)}
        asked = [name for _, expect in self._script.expectations for name in expect.get("files", ())]
        wanted = [
            self.stand_ins.name(n) for n in (*asked, *self._script.world.get("files", ()), *SAMPLE_FILES)
        ]
        room = _MOST_KEPT
        for path, (_, _, mode) in sorted(after.items(), key=lambda item: (item[0] in changed, item[0])):
            if not (name := self.stand_ins.name(self._disk.as_if_in_tmpdir(path))).startswith("<scratch>"):
                self.paths.append(name)
                self.modes[name] = mode or _mode_of_folder(path)
                self.written += [name] if path in changed and not name.startswith(_NOT_THE_PLUGINS) else []
                if stat.S_ISREG(mode) and (path in changed or any(fits_glob(glob, name) for glob in wanted)):
                    with suppress(OSError), open(path, "rb") as file:
                        room -= len(data := file.read(max(0, min(_LARGEST_FILE, room))))
                        self.files[name] = self.stand_ins.mask(data.decode(errors="replace"))


def _mode_of_folder(path: str) -> int:
    with suppress(OSError):
        return os.stat(path).st_mode
    return 0


def _authority() -> "Authority":
    from hookproof.fakes.tls import Authority

    return Authority()
