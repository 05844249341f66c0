"""Runs in the sandbox, and lets the harness call the reference host there, by JSON-RPC on stdio."""

import json
import os
import resource
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

from cortex_ref.sdk.errors import BrokenPlugin
from cortex_ref.sdk.manifest import ProcessTool
from cortex_ref.sdk.native import ABI_VERSION, Library, entry_point
from cortex_ref.sdk.process import run_tool
from cortex_ref.sdk.protocol import result_of
from cortex_ref.sdk.wire_types import Invocation, ToolResult, parse_json
from hookproof_contracts.bridge import DriverChannel

Json = dict[str, Any]
_KEPT = 2000  # characters of any text
_KEPT_OUTPUT = 1_000_000 if "--whole" in sys.argv else _KEPT
_LINE = 1000  # characters of a line of stderr
_THREADS, _ROUNDS, _RACE_SECONDS = 8, 100, 0.5
_OVERREAD_CALLS = 24
_CALLER = Invocation(session_id="session-1", actor="user:hookproof", source="cli")


def _described(result: ToolResult) -> Json:
    return {"output": result.output[:_KEPT_OUTPUT], "is_error": result.is_error, "media": len(result.media)}


class HostCalls:
    def __init__(self, root: Path) -> None:
        self._root = root

    def environment(self) -> dict[str, str]:
        return dict(os.environ)

    def run(self, tool: Json, tool_input: Json) -> Json:
        """The input is not held to the schema, since upstream does not hold it either."""
        declared = ProcessTool.model_validate(tool)
        run = run_tool(declared, self._root, tool_input, os.environ)
        seen: Json = {key: value for key, value in vars(run).items() if key not in ("stdout", "stderr")}
        # A runtime may quote all of a large input before it names the error.
        stderr = "\n".join(line[:_LINE] for line in run.stderr.decode(errors="replace").split("\n"))
        seen |= {
            "stdout": run.stdout[:_KEPT].decode(errors="replace"),
            "stderr": stderr if len(stderr) < 2 * _KEPT else f"{stderr[:_KEPT]}\n{stderr[-_KEPT:]}",
            "longest_stream": max(len(run.stdout), len(run.stderr)),
        }
        with suppress(ValueError):
            if isinstance(answer := parse_json(run.stdout.decode(errors="replace")), dict):
                seen["answer"] = {key[:40]: json.dumps(answer[key])[:80] for key in list(answer)[:20]}
        try:
            return seen | _described(result_of(run, declared))
        except BrokenPlugin as fault:
            return seen | {"fault": fault.code, "message": str(fault)}

    def symbol(self, path: str) -> None:
        self._init = entry_point(self._root / path)

    def init(self) -> None:
        self._library = Library(self._init)

    def init_for_another_version(self) -> None:
        Library(self._init, ABI_VERSION + 1)

    def describe(self) -> Json:
        info, tools = self._library.info(), self._library.descriptors()
        return {"name": info.name, "tools": [tool.model_dump() for tool in tools]}

    def descriptor(self, index: int) -> None:
        self._library.descriptor(index)

    def execute(self, name: str, tool_input: Json) -> Json:
        started, worked = time.monotonic(), time.thread_time()
        result = self._library.execute(name, tool_input, _CALLER)
        return _described(result) | {
            "seconds": time.monotonic() - started,
            "cpu_seconds": time.thread_time() - worked,
        }

    def overreads(self, name: str, tool_input: Json) -> list[str] | None:
        """What a call gives, and what it gives when a NUL follows each buffer, if only that decides."""
        seen: dict[bytes, ToolResult] = {}
        # In an order with no period, so that neither chance nor a tool's own state looks like it.
        for padding in (b"" if turn.bit_count() % 2 else b"?" for turn in range(_OVERREAD_CALLS)):
            result = self._library.execute(name, tool_input, _CALLER, padding)
            if seen.setdefault(padding, result) != result or seen.get(b"") == seen[b"?"]:
                return None
        return [result.output[:80] for result in seen.values()]

    def together(self, name: str, inputs: list[Json]) -> list[str] | None:
        """What a call gives alone and what it gave among others, if a steady tool differs so."""

        def call(index: int) -> ToolResult:
            return self._library.execute(name, inputs[index], _CALLER)

        def race(thread: int) -> list[tuple[int, ToolResult]]:
            start.wait()
            due, seen = time.monotonic() + _RACE_SECONDS, list[tuple[int, ToolResult]]()
            while len(seen) < _ROUNDS and (not seen or time.monotonic() < due):
                index = (thread + len(seen)) % len(inputs)
                seen.append((index, call(index)))
            return seen

        order, start = range(len(inputs)), threading.Barrier(_THREADS)
        alone = [(index, call(index)) for index in (*order, *reversed(order))]
        with ThreadPoolExecutor(_THREADS) as pool:
            raced = [pair for seen in pool.map(race, range(_THREADS)) for pair in seen]
        usual = dict(alone)
        if any(
            result != usual[index] for index, result in (*alone, *((index, call(index)) for index in order))
        ):
            return None
        odd = ((usual[index], result) for index, result in raced if result != usual[index])
        return next(([a.output[:80], b.output[:80]] for a, b in odd if not b.is_error), None)

    def drop(self) -> None:
        self._library.drop()


def main() -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    channel, driver = DriverChannel(), HostCalls(Path(sys.argv[1]))
    for method, params in iter(channel.read, None):
        try:
            channel.answer(value=getattr(driver, method)(**params))
        except BrokenPlugin as fault:
            channel.answer(fault=fault.code, message=str(fault))


if __name__ == "__main__":
    main()
