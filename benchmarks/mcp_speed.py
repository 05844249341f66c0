"""Time `hookproof check --mcp` beside the server's own start, and weigh the harness under a flood."""

import json
import os
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from hookproof.fakes import mcp as fake

MOST_STARTS = 4
MOST_MEGABYTES = 150
ROUNDS = 5
FLOOD = 1024**3
HOOKPROOF = str(Path(sys.executable).with_name("hookproof"))
OPENING = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "b", "version": "1"}}
SDK_SERVER = """
from mcp.server.mcpserver import MCPServer

server = MCPServer("notes")
for number in range(10):
    def count(text: str, limit: int = 10) -> int:
        return min(len(text.split()), limit)
    server.add_tool(count, name=f"count_{number}")
server.run()
"""


def start_and_list(argv: list[str]) -> float:
    """Seconds from the start to the list of tools, with nothing in between but a pipe."""
    messages = [
        {"id": 1, "method": "initialize", "params": OPENING},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/list"},
    ]
    start = time.perf_counter()
    with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as server:
        assert server.stdin and server.stdout
        for message in messages:
            server.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
            assert "id" not in message or "result" in json.loads(server.stdout.readline())
        return time.perf_counter() - start


def run(*arguments: str, exits: int = 0) -> float:
    start = time.perf_counter()
    done = subprocess.run([HOOKPROOF, *arguments], capture_output=True, text=True)
    assert done.returncode == exits, done.stdout + done.stderr
    return time.perf_counter() - start


def medians(*measures: Callable[[], float]) -> list[float]:
    rounds = [[measure() for measure in measures] for _ in range(ROUNDS + 1)]
    return [statistics.median(times) for times in zip(*rounds[1:], strict=True)]


def megabytes_under(fixture: dict[str, object]) -> float:
    Path("flood.json").write_text(json.dumps(fixture))
    argv = [HOOKPROOF, "check", "--mcp", shlex.join(fake.command("flood.json"))]
    with subprocess.Popen(argv, stdout=subprocess.PIPE, text=True) as harness:
        assert harness.stdout and "FAIL mcp.limits.runaway" in harness.stdout.read()
        return os.wait4(harness.pid, 0)[2].ru_maxrss / (1024**2 if sys.platform == "darwin" else 1024)


def main() -> int:
    Path("server.py").write_text(SDK_SERVER)
    server = [sys.executable, "server.py"]
    # The harness's own start is a check that finds no program to run.
    own, start, check = medians(
        lambda: run("check", "--mcp", "no-such-program", exits=127),
        lambda: start_and_list(server),
        lambda: run("check", "--strict", "--mcp", shlex.join(server)),
    )
    tool = {"name": "dump", "annotations": {"readOnlyHint": True}}
    memory = max(
        megabytes_under({"faults": {"flood": FLOOD}}),
        megabytes_under({"tools": [{**tool, "reply": {"flood": FLOOD}}]}),
    )
    ratio = (check - own) / start
    met = [ratio <= MOST_STARTS, memory < MOST_MEGABYTES]
    speed, weight = ("met" if reached else "MISSED" for reached in met)
    print(f"server's start and list  {start:.3f} s, the median of {ROUNDS} on {os.cpu_count()} cores")
    print(f"hookproof's own start    {own:.3f} s")
    print(f"hookproof check --mcp    {check:.3f} s")
    print(f"ratio, less own start    {ratio:.2f}x; target at most {MOST_STARTS}x: {speed}")
    print(f"harness under 1 GiB      {memory:.0f} MB; target under {MOST_MEGABYTES} MB: {weight}")
    return 0 if all(met) else 1


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        sys.exit(main())
