"""The hooks that a real host starts: whether each may run, its limits, and what it touches."""

import signal
import time
from abc import ABC, abstractmethod
from functools import partial
from pathlib import Path

from hookproof.fakes.network import Network, client_deadline
from hookproof.hosts.command_hooks.dispatch import DECLARED_TIMEOUT_WAITED, STALL_PATIENCE
from hookproof.hosts.command_hooks.plugin import Hook
from hookproof.hosts.command_hooks.real.setting import Setting
from hookproof.hosts.command_hooks.real.sightings import SeenEvent, Started
from hookproof.hosts.command_hooks.real.taps import Tap
from hookproof.model.activity import Change, Ending
from hookproof.model.errors import Disturbed
from hookproof.model.sandbox import Process, Sandbox
from hookproof.sandbox.clock import Stopwatch
from hookproof.sandbox.files import changes, snapshot
from hookproof.sandbox.notes import read_note, read_notes
from hookproof.sandbox.supervise import OUTPUT_LIMIT, PROCESS_LIMIT

_CATCHING_UP = 0.5  # seconds for the fake to hear out the clients that it has


class RunningHooks(ABC):
    def __init__(self, box: Sandbox, setting: Setting, network: Network) -> None:
        self.step = 0
        self.running: dict[Tap, tuple[Started, SeenEvent]] = {}
        self._box, self._network = box, network
        self._plugin, self._places, self._scenario = setting.plugin, setting.places, setting.scenario
        self._left_out = set(self._scenario.left_out)
        self._strangers: dict[tuple[str, str], Hook] = {}
        self._count = self._requests_seen = 0
        self._files = snapshot(self._places.home)

    @abstractmethod
    def is_the_hosts(self, path: Path) -> bool:
        """Whether the host itself writes this file or folder."""

    def is_async(self, started: Started) -> bool:
        return started.handler.is_async

    def stop(self, tap: Tap) -> None:
        self._box.signal(tap.group, signal.SIGKILL)

    @property
    def in_last_step(self) -> bool:
        return self.step == len(self._scenario.steps) - 1

    def admit(self, handler: Hook, tap: Tap, sighting: SeenEvent) -> Started | None:
        """None for one that sits this event out. Otherwise the caller tells the tap what to run."""
        not_the_subject = self.in_last_step and self._scenario.subject not in (None, handler)
        if sighting.event is None or handler in self._left_out or not_the_subject:
            sighting.sat_out.append(handler)
            tap.dismiss()
            return None
        if not self.running:
            self.look_at_files()  # whatever changed until now, the host or a tool changed
        self._count += 1
        notes = self._places.world / "notes" / str(self._count)
        notes.mkdir(exist_ok=True)
        sighting.started.append(
            started := Started(handler, tap, notes, Stopwatch(partial(self._box.usage, tap.group)))
        )
        self.running[tap] = started, sighting
        return started

    def stranger(self, event: str, command: str, file: str) -> Hook:
        """A hook that the host has loaded, and hookproof's own loader has not."""
        spec, facts = {"type": "command", "command": command}, self._plugin.facts
        made = Hook(event=event, matcher="", spec=spec, file=file, line=1, matcher_line=1, host_facts=facts)
        return self._strangers.setdefault((event, command), made)

    def survivors(self) -> list[Process]:
        """What the hooks have started, and still runs."""
        own = str(self._places.world / "notes/host")
        return [process for process in self._box.processes() if process.notes != own]

    def end(self, tap: Tap) -> None:
        if tap not in self.running:
            return
        started, sighting = self.running.pop(tap)
        started.exports = (
            (read_note(Path(tap.env_file)) or "") if tap.env_file.startswith(f"{self._places.world}/") else ""
        )
        done = tap.completed(started.handler.timeout)
        if (
            done.ending == Ending.OUT_OF_TIME
            and not tap.stopped
            and started.stopwatch.lost > done.seconds / 2
        ):
            raise Disturbed("the real host timed a hook out while it waited for a core")
        if done.ending not in (Ending.EXITED, Ending.NOT_STARTED):
            self._left_out.add(started.handler)  # once is enough, and each time costs its whole limit
        if not self.running:
            self.charge(sighting)

    def charge(self, sighting: SeenEvent) -> None:
        """Put the requests and file changes since the last look down to this event's hooks."""
        stopwatch = Stopwatch()
        while self._network.service.is_behind() and stopwatch.read() < _CATCHING_UP:
            time.sleep(0.001)
        requests = self._network.service.requests[self._requests_seen :]
        self._requests_seen += len(requests)
        sighting.requests += tuple(requests)
        sighting.changes += self.look_at_files()

    def look_at_files(self) -> tuple[Change, ...]:
        before, self._files = self._files, snapshot(self._places.home)
        return tuple(c for c in changes(before, self._files) if not self.is_the_hosts(c.path))

    def time_limit(self, started: Started) -> float:
        handler, own_limit = started.handler, self._plugin.config.hook_limit
        if self.is_async(started):
            return own_limit
        return min(handler.timeout, max(own_limit, DECLARED_TIMEOUT_WAITED * ("timeout" in handler.spec)))

    def enforce_limits(self) -> None:
        """hookproof's own limits. A hook's `timeout` is left to the host."""
        if not self.running:
            return
        crowd = [process.notes for process in self._box.processes(if_more_than=PROCESS_LIMIT)]
        for tap, (started, _) in self.running.items():
            limit, seconds = self.time_limit(started), started.stopwatch.read()
            is_ours = self.is_async(started) or limit < started.handler.timeout
            if tap.stopped or tap.ended_at:
                continue
            if max(len(tap.stdout), len(tap.stderr)) > OUTPUT_LIMIT:
                tap.stopped = Ending.FLOODED
            elif crowd.count(str(started.notes)) > PROCESS_LIMIT:
                tap.stopped = Ending.FORKED
            elif is_ours and seconds > limit:
                tap.stopped = Ending.OUT_OF_TIME
            elif self._hangs(started):
                tap.stopped = Ending.ABANDONED
            if tap.stopped:
                self.stop(tap)

    def _hangs(self, started: Started) -> bool:
        waited = self._network.service.stalled_for()
        if waited < STALL_PATIENCE:
            return False
        notes, processes = read_notes(started.notes), self._box.processes()
        deadline = client_deadline(notes, processes, within=started.handler.timeout)
        return deadline is None or (deadline > 0 and waited > deadline + 2 * STALL_PATIENCE)
