"""The CPU time of `check` beside the last release's, on one hook and on 30 Node handlers, and its memory.

Usage: depth_speed.py PATH_TO_THE_RELEASES_HOOKPROOF [ROUNDS]
"""

import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from check_speed import HOOKPROOF, PLUGIN
from many_handlers import write_plugin

MOST_MEGABYTES = 150
# A process that outlives its parent counts only if something adopts it and waits for it.
ADOPTING = """
import ctypes, os, resource, subprocess, sys
ctypes.CDLL(None).prctl(36, 1, 0, 0, 0)  # PR_SET_CHILD_SUBREAPER
harness = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL)
_, status, own = os.wait4(harness.pid, 0)
try:
    while os.wait():
        pass
except ChildProcessError:
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(used.ru_utime + used.ru_stime, own.ru_maxrss / 1024)
sys.exit(os.waitstatus_to_exitcode(status))
"""


def cost(hookproof: str, plugin: Path) -> tuple[float, float]:
    """Seconds of CPU, and the peak of the largest process in MB."""
    argv = [sys.executable, "-c", ADOPTING, hookproof, "check", "--isolation", "namespace", str(plugin)]
    seconds, megabytes = map(float, subprocess.run(argv, check=True, stdout=subprocess.PIPE).stdout.split())
    return seconds, megabytes


def main(release: str, rounds: str = "5") -> int:
    met = []
    print(f"CPU, the median of {rounds}    release      now    ratio   memory")
    with tempfile.TemporaryDirectory() as folder:
        for name, plugin, most in (
            ("one hook", PLUGIN, 1.5),
            ("30 Node handlers", write_plugin(Path(folder)), 0.6),
        ):
            costs = [(*cost(release, plugin), *cost(HOOKPROOF, plugin)) for _ in range(int(rounds))]
            theirs, _, ours, megabytes = map(statistics.median, zip(*costs, strict=True))
            met.append(ours / theirs <= most and megabytes < MOST_MEGABYTES)
            verdict = f"targets {most}x and {MOST_MEGABYTES} MB: {'met' if met[-1] else 'MISSED'}"
            times = f"{theirs:7.2f} s {ours:6.2f} s {ours / theirs:7.2f}x"
            print(f"{name:<22}{times} {megabytes:5.0f} MB; {verdict}")
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
