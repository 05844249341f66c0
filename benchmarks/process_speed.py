"""Time a call through the process host beside a bare run of the same tool, and flood the host with output."""

import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from cortex_ref.sdk.home import SdkHome
from cortex_ref.sdk.host import Host
from cortex_ref.sdk.scaffold import new_process_plugin

MOST_ADDED_MS = 15
MOST_GROWTH = 1.1
ROUNDS = 200
FLOODS = (10**7, 10**8, 10**10)  # bytes, against the scaffold's limit of 1 MiB
REQUEST = b'{"tool":"hello","input":{"input":"hello"}}\n'


def milliseconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return (time.perf_counter() - started) * 1000


def call_is_quick(host: Host, tool: Path) -> bool:
    def bare() -> None:
        assert b"hello" in subprocess.run([tool], input=REQUEST, capture_output=True).stdout

    def hosted() -> None:
        assert host.call("hello", "hello", {"input": "hello"}).output == "hello"

    times = [(milliseconds(bare), milliseconds(hosted)) for _ in range(ROUNDS)]
    alone, through = map(statistics.median, zip(*times, strict=True))
    met = through - alone <= MOST_ADDED_MS
    print(f"bare {alone:.1f} ms, through the host {through:.1f} ms ({through / alone:.2f}x)")
    print(f"added {through - alone:.1f} ms; target at most {MOST_ADDED_MS} ms: {'met' if met else 'MISSED'}")
    return met


def memory_is_flat(host: Host, tool: Path) -> bool:
    before = peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    for size in FLOODS:
        tool.write_text(f"#!/bin/sh\nhead -c {size} /dev/zero\n")
        assert "max_output_bytes" in host.call("hello", "hello", {"input": ""}).output
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        print(f"a flood of {size // 10**6:,} MB: the host's peak memory is {peak / before:.2f}x")
    met = peak / before <= MOST_GROWTH
    print(f"target at most {MOST_GROWTH}x: {'met' if met else 'MISSED'}")
    return met


def main() -> int:
    with tempfile.TemporaryDirectory() as scratch, Host(scratch) as host:
        home = SdkHome.at(scratch, {})
        home.install(new_process_plugin("hello", Path(scratch)))
        tool = home.folder("hello") / "bin/hello-tool"
        return 0 if call_is_quick(host, tool) & memory_is_flat(host, tool) else 1


if __name__ == "__main__":
    sys.exit(main())
