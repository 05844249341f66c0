"""Run a process tool once, within its limits. The pipes are served while it runs."""

import fcntl
import os
import selectors
import subprocess
import sys
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from threading import Event
from typing import IO, Any

from cortex_ref.process_tree import MeteredChild
from cortex_ref.sdk.errors import BrokenPlugin, Cancelled
from cortex_ref.sdk.manifest import ProcessTool
from cortex_ref.sdk.wire_types import compact_json

DEFAULT_TIMEOUT = 1800
_TICK = 0.02
_PIPE_GRACE = 0.5  # seconds that a child may hold the output open after the command exits
_CHUNK = 65536


@dataclass
class FinishedProcess:
    stdout: bytearray = field(default_factory=bytearray)
    stderr: bytearray = field(default_factory=bytearray)
    exit: int = 0  # negative for a signal
    exceeded: str | None = None  # the key of the limit that it passed
    seconds: float = 0
    starved_seconds: float = 0
    refused_request: bool = False
    held_output: bool = False


def run_tool(
    tool: ProcessTool,
    root: Path,
    tool_input: Any,
    environment: Mapping[str, str],
    cancelled: Event | None = None,
) -> FinishedProcess:
    request = compact_json({"tool": tool.name, "input": tool_input}) + b"\n"
    try:
        process = subprocess.Popen(
            [root / tool.command, *tool.args],
            cwd=root / tool.working_dir,
            env={name: environment[name] for name in tool.inherited if name in environment} | tool.env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            bufsize=0,
            start_new_session=True,
        )
    except OSError as error:
        hint = "check that it is executable and that its #! line names a program"
        raise BrokenPlugin("start", f"cannot start {tool.command}: {error.strerror}; {hint}") from None
    run, child = FinishedProcess(), MeteredChild(process.pid)
    with process:
        try:
            _serve_pipes(tool, process, memoryview(request), child, run, cancelled)
        finally:
            child.kill()
            process.returncode = run.exit = child.exit or 0
    run.starved_seconds = child.starved_seconds
    return run


def _serve_pipes(
    tool: ProcessTool,
    process: "subprocess.Popen[bytes]",
    unsent: memoryview,
    child: MeteredChild,
    run: FinishedProcess,
    cancelled: Event | None,
) -> None:
    stdin, stdout, stderr = process.stdin, process.stdout, process.stderr
    assert stdin and stdout and stderr
    os.set_blocking(stdin.fileno(), False)
    if sys.platform == "linux":
        with suppress(OSError):  # a dying Node drops what does not fit the pipe, and its error comes last
            fcntl.fcntl(stderr, fcntl.F_SETPIPE_SZ, 4 * _CHUNK)
    started, next_look, pause, exited_at = time.monotonic(), _TICK, _TICK / 100, None
    with selectors.PollSelector() as selector:
        selector.register(stdin, selectors.EVENT_WRITE)
        selector.register(stdout, selectors.EVENT_READ, run.stdout)
        selector.register(stderr, selectors.EVENT_READ, run.stderr)
        while not run.exceeded and (selector.get_map() or exited_at is None):
            if cancelled and cancelled.is_set():
                raise Cancelled
            if not selector.get_map():  # the exit is usually a moment behind the end of the output
                time.sleep(pause := min(pause * 1.5, _TICK))
            for key, _ in selector.select(_TICK) if selector.get_map() else ():
                if key.data is None:
                    if not (unsent := _send(stdin, unsent, run)):
                        selector.unregister(stdin)
                        stdin.close()
                elif data := os.read(key.fd, _CHUNK):
                    key.data.extend(data)
                else:
                    selector.unregister(key.fileobj)
            now = time.monotonic() - started
            if now >= next_look:
                next_look = now + _TICK
                child.measure()
            if exited_at is None:
                run.seconds = now
                child.reap()
                exited_at = None if child.exit is None else now
            run.exceeded = _exceeded(tool, run, child)
            if exited_at is not None and now - exited_at > _PIPE_GRACE and not selector.select(0):
                run.held_output = any(key.data is not None for key in selector.get_map().values())
                return


def _send(stdin: IO[bytes], unsent: memoryview, run: FinishedProcess) -> memoryview:
    try:
        return unsent[stdin.write(unsent[:_CHUNK]) or 0 :]
    except BrokenPipeError:
        run.refused_request = True
        return unsent[:0]


def _exceeded(tool: ProcessTool, run: FinishedProcess, child: MeteredChild) -> str | None:
    if len(run.stdout) + len(run.stderr) > tool.max_output_bytes:
        return "max_output_bytes"
    if tool.max_memory_bytes is not None and child.peak_bytes > tool.max_memory_bytes:
        return "max_memory_bytes"
    if tool.max_cpu_secs is not None and child.cpu_seconds > tool.max_cpu_secs:
        return "max_cpu_secs"
    is_late = child.exit is None and run.seconds > (tool.timeout_secs or DEFAULT_TIMEOUT)
    return "timeout_secs" if is_late else None
