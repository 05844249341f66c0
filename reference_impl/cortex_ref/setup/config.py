"""A host's settings file, which belongs to the user."""

from codecs import BOM_UTF8
from pathlib import Path
from typing import Any, TypeVar

from cortex_ref.memory.errors import CortexError
from cortex_ref.setup import jsonc
from cortex_ref.setup.pending_writes import PendingWrites, read

Container = TypeVar("Container", dict[str, Any], list[Any])


class SettingsFile:
    def __init__(self, path: Path, comments: bool) -> None:
        self.path = path
        self._comments = comments
        content = self._original = read(path) or b""
        self._overwritten: list[str] = []
        self._bom = BOM_UTF8 if content.startswith(BOM_UTF8) else b""
        try:
            self._load(content.decode("utf-8-sig"))
        except UnicodeDecodeError:
            raise self._refusal("it is not UTF-8 text") from None
        except (ValueError, RecursionError) as error:
            raise self._refusal(f"it does not parse: {error}") from None
        if not isinstance(self._data, dict):
            raise self._refusal("it must hold a JSON object")

    def get(self, keys: tuple[str, ...], empty: Container) -> Container:
        """The value there, which must be of the same kind as `empty`, or `empty` if there is none."""
        parent = self.get(keys[:-1], {}) if len(keys) > 1 else self._data
        value = parent.get(keys[-1], empty)
        if not isinstance(value, type(empty)):
            raise self._refusal(f"`{'.'.join(keys)}` must be {'a list' if empty == [] else 'an object'}")
        return value

    def update(self, keys: tuple[str, ...], values: dict[str, Any]) -> None:
        """Sets these members of the object at `keys`, and keeps its others."""
        for name, value in values.items():
            if self.get(keys, {}).get(name) != value:
                self._load(jsonc.with_value(self._text, (*keys, name), value))

    def overwrites(self, *keys: str) -> None:
        """Setup is about to replace something of the user's there, so `save` keeps a copy of the file."""
        self._overwritten.append(f"`{'.'.join(keys)}`")

    def save(self, plan: PendingWrites) -> None:
        if self._overwritten:
            plan.back_up(self.path, self._original, f"you had changed {', '.join(self._overwritten)}")
        # Such files come to hold keys. An unpaired surrogate can only be written as a JSON escape.
        plan.write(self.path, self._bom + self._text.encode(errors="backslashreplace"), mode=0o600)

    def _load(self, text: str) -> None:
        self._text, self._data = text, jsonc.parse(text, self._comments)

    def _refusal(self, reason: str) -> CortexError:
        return CortexError(f"{self.path}: {reason}. Nothing was changed; fix the file and run setup again")
