"""The version of the real host that the simulation stands for."""

from hookproof.engine.host_programs import HostProgram
from hookproof.hosts.copilot import VERSION

COPILOT = HostProgram(
    "copilot",
    "@github/copilot",
    VERSION,
    "@github/copilot-*/copilot",
    "HOOKPROOF_COPILOT",
    version_option="--binary-version",
)
