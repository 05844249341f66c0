"""Time `check` and `fire` on one small plugin beside the host's validator, and weigh the harness.

Usage: check_speed.py PATH_TO_CLAUDE [ROUNDS]
"""

import os
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path

import psutil

from hookproof.sandbox.bubblewrap import bubblewrap, namespace_obstacle

MOST_TIMES_SLOWER = 4
MOST_MEGABYTES = 100
HOOKPROOF = str(Path(sys.executable).with_name("hookproof"))
PLUGIN = Path(__file__).resolve().with_name("one-hook-plugin")


def seconds(argv: list[str], env: dict[str, str]) -> float:
    start = time.perf_counter()
    subprocess.run(argv, env=env, check=True, capture_output=True)
    return time.perf_counter() - start


def weighed(argv: list[str], interval: float) -> tuple[float, float, float]:
    """Seconds, the harness's own peak in MB, and the peak with its sandboxes and hooks, which is sampled."""
    start, together, ended = time.perf_counter(), [0], threading.Event()
    process = psutil.Popen(argv, stdout=subprocess.DEVNULL)

    def sample() -> None:
        while not ended.wait(interval):
            with suppress(psutil.Error):  # one ended during the count
                family = [process, *process.children(recursive=True)]
                together.append(sum(member.memory_info().rss for member in family))

    threading.Thread(target=sample, daemon=True).start()
    _, status, usage = os.wait4(process.pid, 0)
    ended.set()
    if status:
        sys.exit(f"the check exited {os.waitstatus_to_exitcode(status)}")
    return time.perf_counter() - start, usage.ru_maxrss / 1024, max(together) / 1024**2


def main(claude: str, rounds: str = "15") -> int:
    if obstacle := namespace_obstacle():
        print(f"BLOCKED: {obstacle}; {obstacle.hint}")
        return 127
    with tempfile.TemporaryDirectory() as home:
        plugin = str(PLUGIN)
        check = [HOOKPROOF, "check", plugin]
        fire = [HOOKPROOF, "fire", plugin, "PreToolUse"]
        # The validator gets no network, an empty environment and a scratch home.
        validate = [*bubblewrap(Path(home), [Path(claude), PLUGIN]), claude, "plugin", "validate", plugin]
        runs = ((check, dict(os.environ)), (validate, {"HOME": home}), (fire, dict(os.environ)))
        times = [[seconds(*run) for run in runs] for _ in range(int(rounds) + 1)]
        _, own, together = weighed(check, 0.005)
    ours, validator, fired = map(statistics.median, zip(*times[1:], strict=True))
    met = [ours / validator <= MOST_TIMES_SLOWER, own < MOST_MEGABYTES]
    near, memory = ("met" if reached else "MISSED" for reached in met)
    print(f"hookproof check         {ours:.3f} s, the median of {rounds} on {os.cpu_count()} cores")
    print(f"claude plugin validate  {validator:.3f} s")
    print(f"ratio                   {ours / validator:.2f}x; target at most {MOST_TIMES_SLOWER}x: {near}")
    print(f"hookproof fire          {fired:.3f} s")
    print(f"harness memory          {own:.0f} MB; target under {MOST_MEGABYTES} MB: {memory}")
    print(f"with sandboxes, hooks   {together:.0f} MB")
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
