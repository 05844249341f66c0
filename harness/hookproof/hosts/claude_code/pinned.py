"""The version of the real host that the simulation stands for."""

from hookproof.engine.host_programs import HostProgram
from hookproof.hosts.claude_code import VERSION

CLAUDE_CODE = HostProgram(
    "claude-code",
    "@anthropic-ai/claude-code",
    VERSION,
    "@anthropic-ai/claude-code-*/claude",
    "HOOKPROOF_CLAUDE",
)
