"""Time the reference gate beside its floor: the same plugin runs, at the same --jobs, with no harness.

Both sides cover the two plugins under every suite, their scenario file, and the Agent Plugins loader.
The gate's other targets are left out of both. They hold conversations with a server or a manager, in which
each message depends on the last answer, so there is no bare run to compare with.

The harness's side is pytest, started as `nox -s contracts` starts it. The floor starts each hook, Bun and
adapter with `subprocess.run`, in folders that were made beforehand, with no sandbox, shims, tracing or
judging, and no scenario waits for another's result. It keeps a server that repeats the recorded replies,
and the driver in Bun, without which an OpenCode plugin does nothing.

Usage: suite_speed.py [ROUNDS]
"""

import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from unittest.mock import patch

from bare_runs import Replay, bare_seconds, recording

import cortex_ref
from hookproof import check
from hookproof.sandbox.bubblewrap import namespace_obstacle
from hookproof_contracts.agent_plugins.loader.evidence import REFERENCE_ADAPTER, LoaderEvidence

MOST_TIMES_SLOWER = 1.25
JOBS = os.cpu_count() or 1
PLUGINS = Path(cortex_ref.__file__).with_name("plugins")
TARGETS = [
    *(str(PLUGINS / name) for name in ("claude-code", "opencode", "scenarios")),
    "cortex-ref:agent-plugins",
]
OFFLINE = "HOOKPROOF_BENCH_IS_OFFLINE"


def gate_seconds(folder: Path) -> float:
    pytest = [sys.executable, "-P", "-m", "pytest", "-q", "--noconftest", "-p", "no:cacheprovider"]
    options = ["--hookproof-strict", f"--hookproof-jobs={JOBS}", *(f"--hookproof={path}" for path in TARGETS)]
    folder.mkdir(exist_ok=True)
    start = time.perf_counter()
    done = subprocess.run([*pytest, *options], cwd=folder, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"the gate did not pass:\n{done.stdout}")
    return time.perf_counter() - start


def with_cpu(timed, *arguments) -> tuple[float, float]:
    def used() -> float:
        usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
        return sum(usage.ru_utime + usage.ru_stime for usage in usages)

    before = used()
    return timed(*arguments), used() - before


def measure(scratch: Path, rounds: int) -> int:
    with (
        recording(scratch / "worlds") as scenarios,
        patch.object(LoaderEvidence, "_ask", autospec=True, side_effect=LoaderEvidence._ask) as asked,
        patch("tempfile.tempdir", str(scratch)),
    ):
        check(TARGETS, jobs=JOBS)
    adapters = []
    for call in asked.call_args_list:
        package = call.args[1].write(Path(tempfile.mkdtemp(dir=scratch)))
        adapters.append([*REFERENCE_ADAPTER, str(package)])
    times = []
    for _ in range(rounds):
        replays = [Replay(scenario) for scenario in scenarios]
        bare = with_cpu(bare_seconds, replays, adapters, JOBS)
        if strayed := sum(not replay.is_faithful for replay in replays):
            sys.exit(f"{strayed} bare scenarios differ in their exits or requests, so they are no floor")
        times.append((*with_cpu(gate_seconds, scratch / "empty"), *bare))
    ours, our_cpu, floor, floor_cpu = map(statistics.median, zip(*times, strict=True))
    runs = sum(len(scenario.exits) for scenario in scenarios) + len(adapters)
    verdict = "met" if ours / floor <= MOST_TIMES_SLOWER else "MISSED"
    print(f"the gate                {ours:.2f} s ({our_cpu:.1f} s of CPU), the median of {rounds}")
    print(f"its {runs} runs, bare      {floor:.2f} s ({floor_cpu:.1f} s of CPU), at --jobs {JOBS}")
    print(f"ratio                   {ours / floor:.2f}x; target at most {MOST_TIMES_SLOWER}x: {verdict}")
    return 0 if verdict == "met" else 1


def main(rounds: str = "3") -> int:
    if obstacle := namespace_obstacle():
        print(f"BLOCKED: {obstacle}; {obstacle.hint}")
        return 127
    if not os.environ.get(OFFLINE):
        # The bare runs have no sandbox, so the whole benchmark gets a private network.
        private = ["bwrap", "--dev-bind", "/", "/", "--unshare-net", "--setenv", OFFLINE, "1"]
        os.execvp("bwrap", [*private, "--die-with-parent", sys.executable, *sys.argv])
    with tempfile.TemporaryDirectory() as scratch:
        return measure(Path(scratch).resolve(), int(rounds))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
