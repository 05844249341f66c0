"""Time `hookproof check` beside `claude plugin validate` on one small plugin, and weigh the harness.

Usage: check_speed.py PATH_TO_CLAUDE [ROUNDS]
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

from hookproof.sandbox.isolation import bubblewrap, namespace_obstacle

MOST_TIMES_SLOWER = 6
MOST_MEGABYTES = 100
PLUGIN = Path(__file__).resolve().with_name("one-hook-plugin")


def seconds(argv: list[str], env: dict[str, str]) -> float:
    start = time.perf_counter()
    subprocess.run(argv, env=env, check=True, capture_output=True)
    return time.perf_counter() - start


def peak_megabytes(argv: list[str]) -> tuple[float, float]:
    """The harness's own peak, and the peak of it with its sandboxes and hooks, sampled every 5 ms."""
    process = psutil.Popen(argv, stdout=subprocess.DEVNULL)
    together = 0
    while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
        try:
            family = [process, *process.children(recursive=True)]
            together = max(together, sum(member.memory_info().rss for member in family))
        except psutil.Error:
            pass  # one ended during the count
        time.sleep(0.005)
    return ended[2].ru_maxrss / 1024, together / 1024**2


def main(claude: str, rounds: str = "15") -> int:
    if obstacle := namespace_obstacle():
        print(f"BLOCKED: {obstacle}; {obstacle.hint}")
        return 127
    check = [str(Path(sys.executable).with_name("hookproof")), "check", "--strict", str(PLUGIN)]
    with tempfile.TemporaryDirectory() as home:
        # The real host gets no network, an empty environment and a scratch home.
        validate = [
            *bubblewrap(Path(home), [Path(claude), PLUGIN]),
            claude,
            "plugin",
            "validate",
            str(PLUGIN),
        ]
        pairs = [
            (seconds(check, dict(os.environ)), seconds(validate, {"HOME": home}))
            for _ in range(int(rounds) + 1)
        ]
    ours, theirs = (statistics.median(times) for times in zip(*pairs[1:], strict=True))
    own, together = peak_megabytes(check)
    met = [ours / theirs <= MOST_TIMES_SLOWER, own < MOST_MEGABYTES]
    speed, memory = ("met" if reached else "MISSED" for reached in met)
    print(f"hookproof check         {ours:.3f} s, the median of {rounds} on {os.cpu_count()} cores")
    print(f"claude plugin validate  {theirs:.3f} s")
    print(f"ratio                   {ours / theirs:.2f}x; target at most {MOST_TIMES_SLOWER}x: {speed}")
    print(f"harness memory          {own:.0f} MB; target under {MOST_MEGABYTES} MB: {memory}")
    print(f"with sandboxes, hooks   {together:.0f} MB")
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
