"""Input that was captured in a real session, moved into the scratch world."""

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from hookproof.hosts.command_hooks.facts import HostFacts
from hookproof.hosts.command_hooks.matching import PATH_FIELDS
from hookproof.hosts.command_hooks.payloads import HOME, PROJECT
from hookproof.model.errors import UsageError
from hookproof.model.scenario import Event

_A_HOME = re.compile(r"(?:/(?:var/)?home|/Users|[A-Za-z]:\\Users)[/\\][\w.@-]+|/root\b")
_OF_THE_SESSION = ("session_id", "transcript_path", "agent_transcript_path", "cwd", "hook_event_name")


class UserPaths:
    """Puts stand-ins in place of the project and the home folder of the session that had this `cwd`."""

    def __init__(self, cwd: object) -> None:
        project = cwd.rstrip("/\\") if isinstance(cwd, str) else ""
        home = _A_HOME.match(project)
        folders = {PROJECT: re.escape(project), HOME: re.escape(home[0]) if home else _A_HOME.pattern}
        below = r"((?:\\[^\\\s]+)*)" if "\\" in project else "()"
        self._patterns = {
            name: re.compile(rf"(?<![\w.>])(?:{folder})(?![\w-]|\.\w){below}")
            for name, folder in folders.items()
            if project
        }
        if home:  # as in the name of the host's folder for a project
            flat = re.sub(r"[^A-Za-z0-9]", "-", home[0])
            self._patterns["-home-user"] = re.compile(rf"(?<=[/\\]){flat}\b()")

    def moved(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {self.moved(key): self.moved(item) for key, item in value.items()}
        if isinstance(value, list):
            return [*map(self.moved, value)]
        for name, pattern in self._patterns.items() if isinstance(value, str) else ():
            value = pattern.sub(partial(_under, name), value)
        return value


def _under(stand_in: str, found: re.Match[str]) -> str:
    return stand_in + found[1].replace("\\", "/")


def input_fields(tool_input: Mapping[str, Any]) -> dict[str, Any]:
    """Each field, so that a recorded response follows it. Then the whole, so that no recorded field stays."""
    whole = {
        key: f"{PROJECT}/{value}" if key in PATH_FIELDS and re.match(r"[^/<]", str(value)) else value
        for key, value in tool_input.items()
    }
    return {**{f"tool_input.{key}": value for key, value in whole.items()}, "tool_input": whole}


def event_name_in(payload: Any) -> str | None:
    name = payload.get("hook_event_name") if isinstance(payload, dict) else None
    return name if isinstance(name, str) else None


def with_payload(facts: HostFacts, event: Event, payload: Any) -> Event:
    """The event's own fields win. What the payload lacks comes from the recording."""
    if not isinstance(payload, dict):
        raise UsageError(f"--input: {facts.title} sends a JSON object")
    moved = UserPaths(payload.get("cwd")).moved(payload)
    given = {facts.events[event.name].usual(key): value for key, value in moved.items()}
    fields = {key: value for key, value in given.items() if key not in (*_OF_THE_SESSION, "tool_name")}
    if not payload.keys() & set(known := facts.events[event.name].all_fields):
        raise UsageError(f"--input has none of the fields of {event.name}: {', '.join(known)}")
    if isinstance(fields.get("tool_input"), dict):
        fields = input_fields(fields.pop("tool_input")) | fields
    kept = {key: value for key, value in fields.items() if key not in event.fields}
    return replace(event, fields={**kept, **event.fields})
