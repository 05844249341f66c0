"""`hookproof hosts record gemini`"""

from functools import partial
from pathlib import Path

from hookproof.engine.host_recordings import Recordings
from hookproof.engine.lab import Lab
from hookproof.hosts.command_hooks.experiments.bench import Bench
from hookproof.hosts.command_hooks.experiments.record import record_all
from hookproof.hosts.gemini.adapter import ADAPTER
from hookproof.hosts.gemini.driver import RealGemini

# These came from other sessions than the scripted model has. A search also depends on the machine's ripgrep.
NOT_REPEATED = (
    "*.complete_task.json",
    "Notification.edit.json",
    "AfterTool.invoke_agent.json",
    "AfterTool.grep_search.json",
)


def record(program: Path, lab: Lab) -> Recordings:
    return record_all(Bench(lab, "gemini", ADAPTER, partial(RealGemini, program=program)), NOT_REPEATED)
