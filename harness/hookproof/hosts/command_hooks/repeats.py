"""Leave out a run whose input the handler could not tell from one that it has had."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from hookproof.hosts.command_hooks.plugin import Hook
from hookproof.hosts.command_hooks.supplied import lookup
from hookproof.model.scenario import Event
from hookproof.source.jq import KeyPath

_LONG = 65536  # characters


@dataclass(frozen=True)
class Interest:
    """What a handler looks at in an event."""

    handler: Hook
    fields: tuple[KeyPath, ...] = ()
    reads_transcript: bool = False  # which holds the text of every probe


class Repeats:
    def __init__(self, interests: Iterable[Interest]) -> None:
        self._interests = {interest.handler: interest for interest in interests}
        self._had: set[object] = set()

    def is_repeat(self, handler: Hook, event: Event, payload: Mapping[str, Any]) -> bool:
        """Every hook parses its whole input, so each gets one unusual event, and one that is long."""
        if not (interest := self._interests.get(handler)):
            return False
        values = repr([lookup(payload, path) for path in interest.fields])
        is_long = any(len(str(value)) > _LONG for value in event.fields.values())
        key = handler, hash(values), event.probe if interest.reads_transcript else bool(event.probe), is_long
        had = key in self._had
        self._had.add(key)
        return had
