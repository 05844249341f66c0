"""The version of the real host that the simulation stands for."""

from hookproof.hosts.claude_code import VERSION
from hookproof.hosts.real.programs import HostProgram

CLAUDE_CODE = HostProgram(
    "claude-code",
    "@anthropic-ai/claude-code",
    VERSION,
    "@anthropic-ai/claude-code-*/claude",
    "HOOKPROOF_CLAUDE",
)
