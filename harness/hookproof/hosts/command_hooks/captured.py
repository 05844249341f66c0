"""Input that was captured in a real session, moved into the scratch world."""

import os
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

_A_HOME = r"(?:/(?:var/)?home|/Users|[A-Za-z]:\\Users)[/\\][\w.@-]+|/root\b"
_HOME_OF_A_PROJECT = re.compile(r"(?:(?:/[^/]+){0,2}?/|[A-Za-z]:[/\\])(?:home|Users)[/\\](?P<user>[^/\\]+)")
# A path starts a word, or follows a flag such as `-I`, an escaped line break or a colour code.
_START = rf"(?:(?<![\w.])(?<!{PROJECT})|(?<=\s-[A-Za-z])|(?<=\\[nt])|(?<=\dm))"
_OF_THE_SESSION = ("session_id", "transcript_path", "agent_transcript_path", "cwd", "hook_event_name")


class UserPaths:
    """Puts stand-ins in place of the project and the home folder of the session that had this `cwd`."""

    def __init__(self, cwd: object) -> None:
        self._user: re.Pattern[str] | None = None
        project = cwd.rstrip("/\\") if isinstance(cwd, str) else ""
        home = _HOME_OF_A_PROJECT.match(project)
        own = os.path.expanduser("~").rstrip("/")  # a session is mostly replayed by its own user
        homes = [home[0]] if home else [own] * bool(own and f"{project}/".startswith(f"{own}/"))
        folders = {PROJECT: re.escape(project), HOME: re.escape(homes[0]) if homes else _A_HOME}
        below = r"((?:\\[^\\\s]+)*)" if "\\" in project else "()"
        self._patterns = {
            name: re.compile(rf"{_START}(?:{folder})(?![\w-]|\.\w){below}")
            for name, folder in folders.items()
            if project
        }
        if home:  # in any other spelling: a URL, JSON, another mount, or the host's folder for a project
            user = ".{1,3}".join(map(re.escape, re.findall(r"[^\W_]+", home["user"]) or [home["user"]]))
            gap = r"(?:[/\\-]+|%2F|%5C)"
            self._user = re.compile(
                rf"(?i)((?:(?<=[/\\-])|(?<=%2F)|(?<=%5C))(?:home|Users){gap}){user}(?![^\W_])"
            )

    def moved(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {self.moved(key): self.moved(item) for key, item in value.items()}
        if isinstance(value, list):
            return [*map(self.moved, value)]
        if not isinstance(value, str):
            return value
        for name, pattern in self._patterns.items():
            value = pattern.sub(partial(_under, name), value)
        return self._user.sub(r"\1user", value) if self._user else value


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
