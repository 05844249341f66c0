"""The version of the real host that the simulation stands for."""

from hookproof.engine.host_programs import HostProgram
from hookproof.hosts.opencode import VERSION

OPENCODE = HostProgram(
    "opencode",
    "opencode-ai",
    VERSION,
    "opencode-*-*/bin/opencode",
    "HOOKPROOF_OPENCODE",
    ("@opencode-ai/plugin@1.19.3",),
)
