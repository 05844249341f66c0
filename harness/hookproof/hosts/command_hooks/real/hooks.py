"""The hooks that reach the harness through their wiring: which event each is for, and whose it is."""

import json
import os
import re
from collections.abc import Mapping
from pathlib import Path

from hookproof.fakes.network import Network
from hookproof.hosts.command_hooks.launch import project_variables
from hookproof.hosts.command_hooks.matching import why_not_selected
from hookproof.hosts.command_hooks.plugin import Hook
from hookproof.hosts.command_hooks.real.journal import Action, HostEvent
from hookproof.hosts.command_hooks.real.model import ModelScript
from hookproof.hosts.command_hooks.real.running import RunningHooks
from hookproof.hosts.command_hooks.real.setting import Setting
from hookproof.hosts.command_hooks.real.sightings import Payload
from hookproof.hosts.command_hooks.real.taps import Tap
from hookproof.hosts.command_hooks.real.wiring import Wire, Wiring, command_line
from hookproof.model.sandbox import Sandbox

_GO_ON = ["/bin/sh", "-c", """echo '{"decision": "block", "reason": "Go on."}'"""]
_FOR_EVER = 1e6  # seconds


class WiredHooks(RunningHooks):
    def __init__(
        self, box: Sandbox, setting: Setting, network: Network, wiring: Wiring, script: ModelScript
    ) -> None:
        super().__init__(box, setting, network)
        self._wiring, self._script, self._facts = wiring, script, setting.plugin.facts
        the_hosts = {*self._facts.environment, *project_variables(self._facts.variables, self._places)}
        own = {name: value for name, value in setting.env.items() if name not in the_hosts}
        self._env = {**own, **self._scenario.world.env, **network.environment}

    def is_the_hosts(self, path: Path) -> bool:
        places = self._places
        if (
            any(map(path.is_relative_to, (places.install, places.data.parent)))
            and places.install != places.project
        ):
            return False
        return bool(
            re.match(
                rf"({re.escape(self._facts.folders.own)}|\.cache)(/|$)", os.path.relpath(path, places.home)
            )
        )

    def begin(self, tap: Tap, action: Action) -> None:
        wire = self._wiring.wire_of(tap)
        sighting = self._sight(wire, json.loads(tap.stdin), action)
        sighting.wires.append(wire)
        if not wire.command:
            goes_on = wire.event == action.continues and not sighting.payload.get("stop_hook_active")
            tap.run(_GO_ON, {}) if goes_on else tap.dismiss()
        elif started := self.admit(self._whose(wire, sighting), tap, sighting):
            env = {**self._env, **started.handler.spec.get("env", {}), "HOOKPROOF_NOTES": str(started.notes)}
            tap.run(command_line(tap), env, _FOR_EVER)

    def _sight(self, wire: Wire, payload: Payload, action: Action) -> HostEvent:
        """The harness's own hook and each of the plugin's report the same event."""
        facts = self._facts.events[wire.event]
        for known in reversed(action.sightings):
            has_room = known.is_open and known.wires.count(wire) < self._wiring.copies[wire]
            is_alike = _timeless(known.payloads.get(wire.event, payload)) == _timeless(payload)
            if known.facts.role == facts.role and has_room and is_alike:
                known.payloads.setdefault(wire.event, payload)
                return known
        self._script.look_at_shell()
        is_inside = facts.role.startswith("Subagent") or bool(
            payload.get("agent_id") or payload.get("agentId")
        )
        calls = {audience: self._script.call_of(audience) for audience in ("subagent", "model")}
        # Some hosts do not mark the events of a subagent.
        is_inside |= bool(calls["subagent"] and calls["subagent"].tool == facts.tool_in(payload))
        audience = "subagent" if is_inside else "model"
        is_endless = sum(s.facts.role == facts.role for s in action.sightings) >= self._facts.most_stop_blocks
        event = action.cast(facts, payload, calls[audience])
        sighting = HostEvent(
            payload=payload,
            event=None if is_endless and facts.role.endswith("Stop") else event,
            had_transcript=os.path.exists(str(facts.value_in(payload, "transcript_path"))),
            step=self.step,
            facts=facts,
            call=calls[audience],
            action=action,
            audience=audience,
            payloads={wire.event: payload},
        )
        action.sightings.append(sighting)
        return sighting

    def _whose(self, wire: Wire, sighting: HostEvent) -> Hook:
        alike = [h for h in self._plugin.handlers if self._wiring.leads_to(wire, h)]
        taken = [*sighting.sat_out, *(started.handler for started in sighting.started)]
        folders = str(self._places.project), str(self._places.home)

        def doubt(handler: Hook) -> tuple[bool, bool]:
            return handler in taken, bool(why_not_selected(handler, sighting.payloads[wire.event], *folders))

        return min(alike, key=doubt) if alike else self.stranger(*wire)


def _timeless(payload: Payload) -> Mapping[str, object]:
    return {**payload, "timestamp": None}
