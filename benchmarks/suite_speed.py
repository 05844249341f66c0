"""Time the cortex-memory suite beside its floor: the same hook runs, at the same --jobs, with no harness.

The floor starts each hook with `subprocess.run`, in folders that were made beforehand, with no sandbox, no
shims, no tracing and no judging. It keeps only the fake server, since the hooks need something to talk to.

Usage: suite_speed.py [ROUNDS]
"""

import json
import os
import socket
import statistics
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import cortex_ref
from hookproof.core.check import plan
from hookproof.fakes.network import Network
from hookproof.hosts.claude_code.stage import lay_out
from hookproof.sandbox.lab import Lab
from hookproof.sandbox.project import Projects

MOST_TIMES_SLOWER = 1.5
JOBS = os.cpu_count() or 1
PLUGIN = Path(cortex_ref.__file__).with_name("plugins") / "claude-code"


class Loopback:
    """What `Network` needs of a sandbox."""

    isolation = "portable"

    def bind(self, port: int = 0) -> socket.socket:
        bound = socket.socket()
        bound.bind(("127.0.0.1", port))
        return bound


def stage(study, played, projects):
    """Everything that one case needs, and a function that only runs its hooks."""
    case, world, folder = played.case, played.trace.scenario.world, study.lab.folder()
    places = lay_out(folder, study.plugin, world, projects)
    (folder / "bin/cortex").write_text("#!/bin/sh\n")
    (folder / "bin/cortex").chmod(0o755)
    service = study.new_service()
    if case.set_up:
        case.set_up(service, played.session)
    network = Network(Loopback(), folder, service, up=not case.is_down, ports=())
    env = {
        "PATH": os.pathsep.join([str(folder / "bin"), *study.host.toolchain.folders]),
        "HOME": str(places.home),
        "LANG": "C.UTF-8",
        "CLAUDE_PLUGIN_ROOT": str(places.install),
        "CLAUDE_PLUGIN_DATA": str(places.data),
        **network.environment,
        **world.env,
    }

    def run_hooks():
        with closing(network):
            for run in played.trace.runs:
                event = json.dumps(run.payload).replace(str(run.places.world), str(folder)).encode()
                command = ["/bin/sh", "-c", run.handler.command]
                subprocess.run(command, input=event, env=env, cwd=places.cwd, capture_output=True, check=True)

    return run_hooks


def floor_seconds(study, plays) -> float:
    projects = Projects(study.lab, study.host.toolchain.which("git"))
    staged = [(played.case.mostly_waits, stage(study, played, projects)) for played in plays]
    start = time.perf_counter()
    # As in the harness, a case that mostly waits does not take up a worker.
    with ThreadPoolExecutor(JOBS) as workers, ThreadPoolExecutor(JOBS * 4) as waiters:
        for future in [(waiters if waits else workers).submit(work) for waits, work in staged]:
            future.result()
    return time.perf_counter() - start


def suite_seconds() -> float:
    program = Path(sys.executable).with_name("hookproof")
    start = time.perf_counter()
    subprocess.run(
        [program, "check", PLUGIN, "--suite", "cortex-memory", f"--jobs={JOBS}"],
        check=True,
        capture_output=True,
    )
    return time.perf_counter() - start


def main(rounds: str = "3") -> int:
    [job] = plan([str(PLUGIN)], ["cortex-memory"])
    with Lab(jobs=JOBS) as lab:
        study = job.suite.study(job.target, lab)
        for contract in job.contracts:
            contract.results(study)
        plays = study.all_played()
        pairs = [(suite_seconds(), floor_seconds(study, plays)) for _ in range(int(rounds))]
    ours, floor = (statistics.median(times) for times in zip(*pairs, strict=True))
    runs = sum(len(played.trace.runs) for played in plays)
    verdict = "met" if ours / floor <= MOST_TIMES_SLOWER else "MISSED"
    print(f"cortex-memory suite     {ours:.2f} s, the median of {rounds}, for {runs} hook runs")
    print(f"the same runs, bare     {floor:.2f} s, at --jobs {JOBS}")
    print(f"ratio                   {ours / floor:.2f}x; target at most {MOST_TIMES_SLOWER}x: {verdict}")
    return 0 if verdict == "met" else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
