"""What a plugin adds to a start, a prompt and a tool call."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

MOMENTS = {"start": "a start", "prompt": "a prompt", "tool_call": "a tool call"}
MEASURES = ("seconds", "processes", "characters", "tokens")
_CHARACTERS_A_TOKEN = 4


@dataclass(frozen=True)
class Cost:
    seconds: float = 0  # that the session waits, without any wait for a core
    processes: int = 0
    characters: int = 0  # of context

    @property
    def tokens(self) -> int:
        """An estimate."""
        return math.ceil(self.characters / _CHARACTERS_A_TOKEN)

    def __add__(self, other: "Cost") -> "Cost":
        return Cost(
            self.seconds + other.seconds, self.processes + other.processes, self.characters + other.characters
        )


Costs = Mapping[str, Cost]  # by moment; empty where nothing was measured
