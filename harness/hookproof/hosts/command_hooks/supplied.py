"""A field or a variable that the host never sends, given to a hook to learn whether it depends on it."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from hookproof.hosts.command_hooks.plugin import Hook
from hookproof.source.jq import KeyPath

ARGUMENT = "HOOKPROOF_ARGUMENT"  # a variable whose value also becomes the command's last argument


@dataclass(frozen=True)
class SameAs:
    """The value of a field that the host does send."""

    path: KeyPath


@dataclass(frozen=True)
class SharedInput:
    """A shared field that the host has under no name, such as the file of a patch."""

    name: str


@dataclass(frozen=True)
class Supplied:
    """With neither name it adds nothing, and the files that the hook writes are still kept."""

    handler: Hook
    field: KeyPath = ()
    variable: str = ""
    values: Sequence[Any] = (None,)  # taken in turn, one for each step

    def value(self, payload: Mapping[str, Any], step: int, stand_ins: Mapping[str, str]) -> Any:
        """None where there is nothing to give. A text may start with a stand-in, such as <project>."""
        value = self.values[step % len(self.values)]
        if isinstance(value, SameAs):
            return lookup(payload, value.path)[1]
        if isinstance(value, SharedInput):
            event, host = self.handler.facts, self.handler.host_facts
            _, given = host.shared_call(event.tool_in(payload) or "", event.value_in(payload, "tool_input"))
            return given.get(value.name)
        for path, stand_in in stand_ins.items():
            if isinstance(value, str) and value.startswith(stand_in):
                return path + value.removeprefix(stand_in)
        return value

    def payload(self, event: str, sent: Mapping[str, Any], value: Any) -> Mapping[str, Any]:
        is_due = self.field and event == self.handler.event and value is not None
        return _with(sent, self.field, value) if is_due else sent

    def environment(self, handler: Hook, value: Any) -> dict[str, str]:
        if not self.variable or handler is not self.handler or value is None:
            return {}
        return {self.variable: (value if isinstance(value, str) else json.dumps(value)).replace("\0", "")}


def with_argument(handler: Hook, argv: list[str], env: Mapping[str, str]) -> list[str]:
    if ARGUMENT not in env:
        return argv
    if handler.exec_form:
        return [*argv, env[ARGUMENT]]
    if re.search(r"\$\{?1", handler.command):
        return [*argv, "sh", env[ARGUMENT]]
    return [*argv[:-1], f'{argv[-1].rstrip()} "${ARGUMENT}"']


def lookup(payload: Any, path: KeyPath) -> tuple[bool, Any]:
    for key in path:
        if not isinstance(payload, Mapping) or key not in payload:
            return False, None
        payload = payload[key]
    return True, payload


def _with(holder: Any, path: KeyPath, value: Any) -> dict[str, Any]:
    own = dict(holder) if isinstance(holder, Mapping) else {}
    return {**own, path[0]: _with(own.get(path[0]), path[1:], value) if path[1:] else value}
