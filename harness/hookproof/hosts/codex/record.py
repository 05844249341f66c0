"""`hookproof hosts record codex`"""

from functools import partial
from pathlib import Path

from hookproof.engine.host_recordings import Recordings
from hookproof.engine.lab import Lab
from hookproof.hosts.codex.adapter import ADAPTER
from hookproof.hosts.codex.driver import RealCodex
from hookproof.hosts.command_hooks.experiments.bench import Bench
from hookproof.hosts.command_hooks.experiments.record import record_all

# It needs a subagent at work.
NOT_REPEATED = ("*wait_agent.json",)


def record(program: Path, lab: Lab) -> Recordings:
    return record_all(
        Bench(lab, "codex", ADAPTER, partial(RealCodex, program=program)),
        NOT_REPEATED,
        apart=r"\.spawn_agent|.*collaboration",
    )
