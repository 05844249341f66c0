"""The hooks that the host starts: whose each is, and when all of an event's have ended."""

import os
import time
from collections.abc import Callable
from pathlib import Path

from hookproof.fakes.network import Network
from hookproof.hosts.claude_code.discover import HOOKS
from hookproof.hosts.claude_code.dispatch import why_host_refuses
from hookproof.hosts.claude_code.real.journal import Sighting, is_async
from hookproof.hosts.claude_code.real.options import EXEC_FORM, HostOptions, is_the_hosts
from hookproof.hosts.command_hooks import launch
from hookproof.hosts.command_hooks.matching import why_not_selected
from hookproof.hosts.command_hooks.plugin import Hook
from hookproof.hosts.command_hooks.real.running import RunningHooks
from hookproof.hosts.command_hooks.real.sightings import Started
from hookproof.hosts.command_hooks.real.taps import Tap
from hookproof.model.sandbox import Sandbox
from hookproof.sandbox.clock import stretched

_START = 3.0  # seconds within which the host has started a hook, if it is going to


class Hooks(RunningHooks):
    def __init__(self, box: Sandbox, setting: HostOptions, network: Network) -> None:
        super().__init__(box, setting, network)
        self._setting = setting

    def is_the_hosts(self, path: Path) -> bool:
        return is_the_hosts(path, self._places)

    def is_async(self, started: Started) -> bool:
        return is_async(started)

    def begin(self, tap: Tap, sighting: Sighting) -> None:
        if not (started := self.admit(self._whose(tap, sighting), tap, sighting)):
            return
        argv = tap.words[2:] if tap.words[0] == EXEC_FORM else ["/bin/sh", "-c", tap.words[0]]
        if self._plugin.scope == "user":
            argv = [word.replace(f"{Path.home()}/", f"{self._places.home}/") for word in argv]
        tap.run(argv, {**self._setting.for_the_plugin, "HOOKPROOF_NOTES": str(started.notes)})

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

        return min(alike, key=doubt) if alike else self.stranger(sighting.name, command, HOOKS)


def _is_sure_to_start(handler: Hook) -> bool:
    is_plain = handler.type == "command" and handler.spec.get("shell") != "powershell"
    return is_plain and handler.origin in ("plugin", "settings") and not why_host_refuses(handler)
