"""`hookproof hosts record copilot`"""

from functools import partial
from pathlib import Path

from hookproof.engine.host_recordings import Recordings
from hookproof.engine.lab import Lab
from hookproof.hosts.command_hooks.experiments.bench import Bench
from hookproof.hosts.command_hooks.experiments.record import record_all
from hookproof.hosts.copilot.adapter import ADAPTER
from hookproof.hosts.copilot.driver import RealCopilot

# The first two come from a run with `-p`. The last is of a Write, which the host calls an edit.
NOT_REPEATED = ("Notification.json", "?essionEnd.complete.json", "?ermissionRequest.Edit.json")


def record(program: Path, lab: Lab) -> Recordings:
    return record_all(Bench(lab, "copilot", ADAPTER, partial(RealCopilot, program=program)), NOT_REPEATED)
