"""Who got what a hook printed: each of its texts is looked for in what the host sent and showed."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any

from hookproof.common.documents import BOM
from hookproof.model.activity import Completed
from hookproof.model.outcome import Delivery

Place = tuple[float, tuple[int, int]]

_END = 60  # characters by which the start and the end of a long text are found
_REASONS = ("reason", "permissionDecisionReason", "message")
_NOT_TEXTS = ("hookEventName", "decision", "permissionDecision", "behavior")
_INPUTS = ("updatedInput", "modifiedArgs", "tool_input")


def texts_of(done: Completed) -> Iterator[tuple[str, str]]:
    """Each text that the host might pass on, with its channel. It assumes nothing about which it will."""
    stdout = done.stdout.strip().strip(BOM).strip()
    yield stdout, "stdout"
    for start in (stdout, stdout.partition("\n")[2]):  # the first line may only detach the hook
        with suppress(ValueError, RecursionError):
            yield from _leaves(json.loads(start), "")
    yield done.stderr.strip(), "stderr"
    with suppress(ValueError, RecursionError):
        yield from _leaves(json.loads(done.stderr), "")


def _leaves(value: Any, key: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, str) and key and key not in (*_NOT_TEXTS, *_INPUTS):
        yield value.strip(), "reason" if key in _REASONS else key
    elif isinstance(value, list) and key == "updatedToolOutput":
        for block in value:
            yield from _leaves(block.get("text") if isinstance(block, dict) else block, key)
    elif isinstance(value, dict) and key not in _INPUTS:
        for name, item in value.items():
            yield from _leaves(item, key if key == "updatedToolOutput" else name)


class HeardTexts:
    """Texts that one audience got. Each stretch counts for one hook at most."""

    before = r"^|(?<=: )|(?<=>)"  # where a hook's text can start
    after = re.compile(r"$|[\n<)\]]|\.( |$)| \[", re.MULTILINE)

    def __init__(self, audience: str, at: float, texts: Iterable[str]) -> None:
        self.audience, self.at, self._texts = audience, at, list(texts)
        self._whole = tuple(self._texts)

    def has(self, text: str) -> bool:
        return any(text in own for own in self._whole)

    def is_for(self, event: str, label: str) -> bool:
        """Given the start of the line that a text stands in."""
        return True

    def take(self, said: str, event: str) -> tuple[tuple[int, int], str] | None:
        """Where `said` stands, and as much of it as arrived."""
        pattern = re.compile(rf"(?:{self.before}){re.escape(said[:_END])}", re.MULTILINE)
        for number, text in enumerate(self._texts):
            for found in pattern.finditer(text):
                line = text[text.rfind("\n", 0, found.start()) + 1 : found.start()]
                end = _end_of(said, text, found.start(), self.after)
                if end and self.is_for(event, line):
                    self._texts[number] = text[: found.start()] + "\0" * (end - found.start()) + text[end:]
                    return (number, found.start()), text[found.start() : end]
        return None


def _end_of(said: str, text: str, start: int, after: re.Pattern[str]) -> int | None:
    if text.startswith(said, start):
        end = start + len(said)
        return end if after.match(text, end) else None
    if len(said) <= _END:
        return None
    common = next(
        (n for n, pair in enumerate(zip(said, text[start:], strict=False)) if pair[0] != pair[1]), None
    )
    end = start + (len(text) - start if common is None else common)
    tail = text.find(said[-_END:], end)  # the host may have cut or escaped the middle
    return tail + _END if tail >= 0 else end


def deliveries(
    texts: Sequence[tuple[str, str]], event: str, windows: Sequence[Sequence[HeardTexts]]
) -> list[tuple[Place, Delivery]]:
    """Each with its place in the order of arrival. A text counts once in each of the `windows`."""
    found = []
    for window in windows:
        for said, channel in texts:
            forms = [*filter(None, dict.fromkeys((said, said.rstrip("."))))]  # Codex takes a full stop off
            takes = ((heard, heard.take(form, event)) for form in forms for heard in window)
            heard, taken = next((pair for pair in takes if pair[1]), (None, None))
            if heard and taken:
                found.append(((heard.at, taken[0]), Delivery(heard.audience, taken[1], channel)))
    return found
