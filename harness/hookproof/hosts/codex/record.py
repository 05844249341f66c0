"""`hookproof hosts record codex`"""

from functools import partial
from pathlib import Path

from hookproof.engine.host_recordings import Recordings
from hookproof.engine.lab import Lab
from hookproof.hosts.codex.adapter import ADAPTER
from hookproof.hosts.codex.driver import RealCodex
from hookproof.hosts.command_hooks.experiments.bench import Bench
from hookproof.hosts.command_hooks.experiments.record import record_all


def record(program: Path, lab: Lab) -> Recordings:
    return record_all(
        Bench(lab, "codex", ADAPTER, partial(RealCodex, program=program)),
        left_out=["*wait_agent.json"],
        apart=r"\.spawn_agent|.*collaboration",
    )
