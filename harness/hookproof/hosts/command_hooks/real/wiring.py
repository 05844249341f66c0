"""Put the tap before each hook of a host that has no setting for that.

In the sandbox's copy of the files, each command gains a first line. The host still loads and matches the
hook, fills in its placeholders and chooses its shell. That line hands the shell's arguments to the tap.
"""

import json
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from pathlib import Path
from shlex import quote
from typing import Any, NamedTuple

from hookproof.common.documents import BOM, without_comments
from hookproof.hosts.command_hooks.plugin import Hook
from hookproof.hosts.command_hooks.real.taps import Tap

START = "exec "
_KEYS = ("command", "bash")
_GAP = "\x01"  # a shell's word cannot hold the null bytes that separate arguments
_LARGEST = 1_000_000


class Wire(NamedTuple):
    event: str
    command: str  # empty for the harness's own hook, which only notes the event
    file: str


class Wiring:
    def __init__(self, tap: Path, events: Collection[str], as_loaded: Callable[[str], str]) -> None:
        self._tap, self._events, self._as_loaded = tap, events, as_loaded
        self._wires: list[Wire] = []
        self.copies: Counter[Wire] = Counter()

    def command(self, event: str, command: str = "", file: str = "") -> str:
        """Equal commands stay equal, since some hosts run those once."""
        wire = next((w for w in self._wires if w[:2] == (event, command)), Wire(event, command, file))
        if wire not in self._wires:
            self._wires.append(wire)
        self.copies[wire] += 1
        arguments = r''' "$(command -p tr '\0' '\1' </proc/$$/cmdline)"''' * bool(command)
        return f"{START}{quote(str(self._tap))} --hook {self._wires.index(wire)}{arguments}\n{command}"

    def witnesses(self, events: Iterable[str]) -> str:
        """A hooks file that notes these events."""
        handlers = {event: [{"type": "command", "command": self.command(event)}] for event in events}
        return json.dumps({"hooks": {event: [{"hooks": own}] for event, own in handlers.items()}})

    def leads_to(self, wire: Wire, hook: Hook) -> bool:
        return wire.event == hook.event and self._as_loaded(wire.command) == self._as_loaded(hook.command)

    def has(self, hook: Hook) -> bool:
        return any(self.leads_to(wire, hook) for wire in self._wires)

    def add_to(self, root: Path, names: Iterable[str]) -> None:
        """Whichever of these JSON files declare hooks. It does not rely on hookproof's own loader."""
        for name in names:
            with suppress(OSError, ValueError, RecursionError):
                if name.endswith(".json") and (root / name).stat().st_size < _LARGEST:
                    text, before = (root / name).read_text(encoding="utf-8"), self.copies.total()
                    tapped = self._tapped(
                        json.loads(bare := without_comments(text.removeprefix(BOM))), "", name
                    )
                    if self.copies.total() > before:
                        (root / name).unlink()  # it may be a link
                        # A mark or a comment stays, since the host may refuse the file for it.
                        start = BOM * text.startswith(BOM) + "//\n" * (bare != text.removeprefix(BOM))
                        (root / name).write_text(start + json.dumps(tapped), "utf-8")

    def _tapped(self, value: Any, event: str, file: str) -> Any:
        if isinstance(value, list):
            return [self._tapped(item, event, file) for item in value]
        if not isinstance(value, dict):
            return value
        return {
            key: self.command(event, item, file)
            if event and key in _KEYS and isinstance(item, str) and item.strip()
            else self._tapped(item, event or key * (key in self._events), file)
            for key, item in value.items()
        }

    def wire_of(self, tap: Tap) -> Wire:
        return self._wires[int(tap.words[1])]


def command_line(tap: Tap) -> list[str]:
    """As the host gave it, without the first line."""
    return [
        re.sub(rf"{START}.* --hook \d+ .*\n", "", word, count=1) for word in tap.words[2].split(_GAP)[:-1]
    ]
