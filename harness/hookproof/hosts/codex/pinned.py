"""The version of the real host that the simulation stands for."""

from hookproof.engine.host_programs import HostProgram
from hookproof.hosts.codex import VERSION

CODEX = HostProgram(
    "codex", "@openai/codex", VERSION, "@openai/codex-*/vendor/*/bin/codex", "HOOKPROOF_CODEX"
)
