"""The hooks that the host starts: whose each is, whether it may run, its limits, and what it touches."""

import os
import signal
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from hookproof.fakes.network import Network, client_deadline
from hookproof.hosts.claude_code.discover import HOOKS
from hookproof.hosts.claude_code.dispatch import why_host_refuses
from hookproof.hosts.claude_code.real.journal import Sighting, Started
from hookproof.hosts.claude_code.real.options import EXEC_FORM, HostOptions, is_the_hosts
from hookproof.hosts.claude_code.real.taps import Tap
from hookproof.hosts.command_hooks import launch
from hookproof.hosts.command_hooks.dispatch import DECLARED_TIMEOUT_WAITED, STALL_PATIENCE
from hookproof.hosts.command_hooks.matching import why_not_selected
from hookproof.hosts.command_hooks.plugin import Hook
from hookproof.model.activity import Change, Ending
from hookproof.model.errors import Disturbed
from hookproof.model.sandbox import Sandbox
from hookproof.sandbox.clock import Stopwatch, stretched
from hookproof.sandbox.files import changes, snapshot
from hookproof.sandbox.notes import read_note, read_notes
from hookproof.sandbox.supervise import OUTPUT_LIMIT, PROCESS_LIMIT

_CATCHING_UP = 0.5  # seconds for the fake to hear out the clients that it has
_START = 3.0  # seconds within which the host has started a hook, if it is going to


class Hooks:
    def __init__(self, box: Sandbox, setting: HostOptions, network: Network) -> None:
        self.step = 0
        self.running: dict[Tap, tuple[Started, Sighting]] = {}
        self._box, self._setting, self._network = box, setting, network
        self._plugin, self._places, self._scenario = setting.plugin, setting.places, setting.scenario
        self._left_out = set(self._scenario.left_out)
        self._strangers: dict[tuple[str, str], Hook] = {}
        self._count = self._requests_seen = 0
        self._files = snapshot(self._places.home)

    @property
    def in_last_step(self) -> bool:
        return self.step == len(self._scenario.steps) - 1

    def begin(self, tap: Tap, sighting: Sighting) -> None:
        handler = self._whose(tap, sighting)
        not_the_subject = self.in_last_step and self._scenario.subject not in (None, handler)
        if sighting.event is None or handler in self._left_out or not_the_subject:
            sighting.sat_out.append(handler)
            tap.dismiss()
            return
        if not self.running:
            self.look_at_files()  # whatever changed until now, the host or a tool changed
        self._count += 1
        notes = self._places.world / "notes" / str(self._count)
        notes.mkdir(exist_ok=True)
        sighting.started.append(
            started := Started(handler, tap, notes, Stopwatch(partial(self._box.usage, tap.group)))
        )
        self.running[tap] = started, sighting
        argv = tap.words[2:] if tap.words[0] == EXEC_FORM else ["/bin/sh", "-c", tap.words[0]]
        if self._plugin.scope == "user":
            argv = [word.replace(f"{Path.home()}/", f"{self._places.home}/") for word in argv]
        tap.run(argv, {**self._setting.for_the_plugin, "HOOKPROOF_NOTES": str(notes)})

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

    def charge(self, sighting: Sighting) -> None:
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
        return tuple(c for c in changes(before, self._files) if not is_the_hosts(c.path, self._places))

    def settled(self, sighting: Sighting | None) -> Callable[[], bool]:
        """True once no hook runs. Some may not have begun yet, since the host does not wait for all."""
        selected = [h for h in self.selected(sighting) if sighting.event or h.is_async] if sighting else []
        expected = {handler.command for handler in selected if _is_sure_to_start(handler)}
        deadline = time.monotonic() + stretched(_START)

        def is_settled() -> bool:
            begun = [*sighting.sat_out, *(s.handler for s in sighting.started)] if sighting else []
            is_awaited = expected - {handler.command for handler in begun} and time.monotonic() < deadline
            return not self.running and not is_awaited

        return is_settled

    def selected(self, sighting: Sighting) -> list[Hook]:
        """As the simulator would select. It only breaks ties and bounds waits."""
        folders = str(self._places.project), str(self._places.home)
        on_event = (handler for handler in self._plugin.handlers if handler.event == sighting.name)
        return [handler for handler in on_event if not why_not_selected(handler, sighting.payload, *folders)]

    def untapped(self, sighting: Sighting) -> list[Hook]:
        handlers = self.selected(sighting) if sighting.event else []
        kinds = ("http", "mcp_tool") if self._scenario.world.mcp_fakes is not None else ("http",)
        return [
            h
            for h in handlers
            if h not in self._left_out and (h.type in kinds or (h.exec_form and not h.file.endswith(".json")))
        ]

    def _whose(self, tap: Tap, sighting: Sighting) -> Hook:
        is_exec = tap.words[0] == EXEC_FORM
        command = self._plugin.handlers[int(tap.words[1])].command if is_exec else tap.words[0]
        alike = [h for h in self._plugin.handlers if (h.event, h.command) == (sighting.name, command)]
        taken = [*sighting.sat_out, *(started.handler for started in sighting.started)]
        likely = self.selected(sighting) if len(alike) > 1 else alike

        def doubt(handler: Hook) -> tuple[bool, ...]:
            root = launch.plugin_environment(handler, self._places).get("CLAUDE_PLUGIN_ROOT", "")
            return (
                handler in taken,
                os.path.normpath(root) != os.path.normpath(tap.root),
                handler not in likely,
            )

        if alike:
            return min(alike, key=doubt)
        # The host has loaded a hook that hookproof's own loader did not.
        spec = {"type": "command", "command": command}
        stranger = Hook(
            event=sighting.name,
            matcher="",
            spec=spec,
            file=HOOKS,
            line=1,
            matcher_line=1,
            host_facts=self._plugin.facts,
        )
        return self._strangers.setdefault((sighting.name, command), stranger)

    def time_limit(self, started: Started) -> float:
        handler, own_limit = started.handler, self._plugin.config.hook_limit
        if started.is_async:
            return own_limit
        return min(handler.timeout, max(own_limit, DECLARED_TIMEOUT_WAITED * ("timeout" in handler.spec)))

    def enforce_limits(self) -> None:
        """hookproof's own limits. A hook's `timeout` is left to the host."""
        if not self.running:
            return
        crowd = [process.notes for process in self._box.processes(if_more_than=PROCESS_LIMIT)]
        for tap, (started, _) in self.running.items():
            limit, seconds = self.time_limit(started), started.stopwatch.read()
            is_ours = started.is_async or limit < started.handler.timeout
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
                self._box.signal(tap.group, signal.SIGKILL)

    def _hangs(self, started: Started) -> bool:
        waited = self._network.service.stalled_for()
        if waited < STALL_PATIENCE:
            return False
        notes, processes = read_notes(started.notes), self._box.processes()
        deadline = client_deadline(notes, processes, within=started.handler.timeout)
        return deadline is None or (deadline > 0 and waited > deadline + 2 * STALL_PATIENCE)


def _is_sure_to_start(handler: Hook) -> bool:
    is_plain = handler.type == "command" and handler.spec.get("shell") != "powershell"
    return is_plain and handler.origin in ("plugin", "settings") and not why_host_refuses(handler)
