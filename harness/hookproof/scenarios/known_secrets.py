"""The secrets that are known by their value, and what takes their place."""

import json
from collections.abc import Iterator, Mapping
from itertools import groupby
from urllib.parse import quote, quote_plus

from hookproof.scenarios.encodings import bytes_of

SCRUBBED = "SCRUBBED"
SHORTEST = 6  # a shorter secret would be found inside ordinary words
_PIECE = 8  # characters of a secret that give it away, where a message has cut it short


class Secrets:
    def __init__(self, real_values: Mapping[str, str], made_up: Mapping[str, str]) -> None:
        """Both by variable: the author's own values, and those that a replay has in their place."""
        self.real_values = {
            name: value.strip()
            for name, value in real_values.items()
            if value.strip() not in made_up[name]  # what the scenario file shows is no secret
        }
        self.learned: set[str] = set()
        self._stand_ins: dict[str, str] = {}
        for name, real in sorted(self.real_values.items(), key=lambda pair: -len(pair[1])):
            for value in (real_values[name], real):
                for spelling, stand_in in zip(_spellings(value), _spellings(made_up[name]), strict=True):
                    self._stand_ins.setdefault(spelling, stand_in)
        self._spellings: list[str] = []

    def __bool__(self) -> bool:
        return bool(self.real_values or self.learned)

    def learn(self, secret: str) -> str:
        """Gives what stands in its place."""
        secret = self.with_stand_ins(secret).strip()
        if len(secret) >= SHORTEST and secret not in SCRUBBED and secret not in self.learned:
            self.learned.add(secret)
            self._spellings = []
        return SCRUBBED

    def with_stand_ins(self, text: str, shortest: int = 0) -> str:
        for real, stand_in in self._stand_ins.items():
            text = text.replace(real, stand_in) if len(real) >= shortest else text
        return text

    def removed(self, text: str) -> str:
        if len(text) < SHORTEST:
            return text
        text = self.with_stand_ins(text, SHORTEST)
        if not self._spellings:
            spellings = {spelling for secret in self.learned for spelling in _spellings(secret)}
            self._spellings = sorted(spellings, key=lambda spelling: (-len(spelling), spelling))
        for spelling in self._spellings:
            text = text.replace(spelling, SCRUBBED)
        return text

    def blanked(self, data: bytes) -> bytes:
        """Each by a filler of its own length, since binary formats count their bytes."""
        for secret in sorted(map(bytes_of, {*self.real_values.values(), *self.learned}), key=len)[::-1]:
            if len(secret) >= len(SCRUBBED):
                data = data.replace(secret, SCRUBBED.encode().ljust(len(secret), b"_"))
        return data

    def without_pieces(self, message: str) -> str:
        pieces = {
            piece for secret in (*self.real_values.values(), *self.learned) for piece in _pieces(secret)
        }
        hidden = {
            place
            for start, piece in enumerate(_pieces(message))
            if piece in pieces
            for place in range(start, start + _PIECE)
        }
        runs = groupby(enumerate(message), key=lambda pair: pair[0] in hidden)
        return "".join(SCRUBBED if is_hidden else "".join(c for _, c in run) for is_hidden, run in runs)


def _pieces(text: str) -> Iterator[str]:
    return (text[start : start + _PIECE] for start in range(len(text) - _PIECE + 1))


def _spellings(secret: str) -> tuple[str, ...]:
    data = bytes_of(secret)
    return secret, json.dumps(secret)[1:-1], quote(data, safe=""), quote_plus(data)
