"""The version of the real host that the simulation stands for."""

from hookproof.hosts.opencode import VERSION
from hookproof.hosts.real.programs import HostProgram

OPENCODE = HostProgram(
    "opencode",
    "opencode-ai",
    VERSION,
    "opencode-*-*/bin/opencode",
    "HOOKPROOF_OPENCODE",
    ("@opencode-ai/plugin@1.19.3",),
)
