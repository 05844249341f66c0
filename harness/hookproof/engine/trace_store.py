"""Keep traces in a file, and judge them later without playing their scenarios again."""

import hashlib
import io
import json
import lzma
import pickle
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields, is_dataclass
from enum import Enum
from pathlib import Path, PurePath
from typing import Any, cast

from hookproof.model.host import OwnScenario, OwnTrace
from hookproof.model.scenario import Scenario
from hookproof.model.trace import Handler, Trace


class TraceStore:
    """It suits only the hookproof that wrote it. `folders` names those that will lie elsewhere by then."""

    def __init__(self, folders: Mapping[str, Path], stored: bytes | None = None) -> None:
        self._markers = {str(folder): f"\0{name}\0" for name, folder in folders.items()}
        self._traces: dict[str, list[bytes]] = defaultdict(list)
        self._is_reading = stored is not None
        self.plays = 0  # of scenarios that it had no trace of
        if stored is not None:
            self._traces.update(unpacked(lzma.decompress(stored), {}, ()))

    def as_bytes(self) -> bytes:
        return lzma.compress(pickle.dumps(dict(sorted(self._traces.items())), protocol=5))

    def trace_of(
        self, scenario: OwnScenario, play: Callable[[OwnScenario], OwnTrace], handlers: Sequence[Handler]
    ) -> OwnTrace:
        """A scenario that was played twice, to see whether it varies, has both of its traces."""
        traces, shared = self._traces[key_of(scenario, handlers)], (scenario, *handlers)
        if self._is_reading and traces:
            return cast(OwnTrace, unpacked(traces.pop(0), self._markers, shared))
        self.plays += 1
        trace = play(scenario)
        if not self._is_reading:
            traces.append(packed(trace, self._markers, shared))
        return trace


def key_of(scenario: Scenario, handlers: Sequence[Handler]) -> str:
    def as_data(value: Any) -> object:
        if isinstance(value, Handler):
            return handlers.index(value)
        if isinstance(value, frozenset):
            return sorted(json.dumps(item, default=as_data) for item in value)
        if is_dataclass(value):
            return [type(value).__name__, *(getattr(value, key.name) for key in fields(value) if key.repr)]
        return repr(value)

    return hashlib.sha256(json.dumps(scenario, default=as_data).encode()).hexdigest()


def packed(trace: Trace, markers: Mapping[str, str], shared: Sequence[object]) -> bytes:
    """What is `shared` with the loaded plugin is written as its number."""
    numbers = {id(each): number for number, each in enumerate(shared)}

    class Writer(pickle.Pickler):
        def persistent_id(self, value: object) -> object:
            if isinstance(value, PurePath) or (type(value) is str and any(path in value for path in markers)):
                text = str(value)
                for path, marker in markers.items():
                    text = text.replace(path, marker)
                return isinstance(value, PurePath), text
            return numbers.get(id(value))

    Writer(file := io.BytesIO(), protocol=5).dump(trace)
    return file.getvalue()


def unpacked(data: bytes, markers: Mapping[str, str], shared: Sequence[object]) -> Any:
    return _Reader(data, markers, shared).load()


class _Reader(pickle.Unpickler):
    def __init__(self, data: bytes, markers: Mapping[str, str], shared: Sequence[object]) -> None:
        super().__init__(io.BytesIO(data))
        self._markers, self._shared = markers, shared

    def persistent_load(self, reference: Any) -> object:
        if isinstance(reference, int):
            return self._shared[reference]
        is_path, text = reference
        for path, marker in self._markers.items():
            text = text.replace(marker, path)
        return Path(text) if is_path else text

    def find_class(self, module: str, name: str) -> Any:
        """Only our own records, so that a file cannot make code run."""
        if module.startswith(
            ("hookproof.model.", "hookproof.hosts.", "hookproof.sandbox.", "hookproof.fakes.")
        ):
            found = super().find_class(module, name)
            if isinstance(found, type) and (is_dataclass(found) or issubclass(found, Enum)):
                return found
        raise pickle.UnpicklingError(f"{module}.{name} is no part of a trace")
