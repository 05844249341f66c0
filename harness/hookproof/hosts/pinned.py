"""The real hosts by name."""

from hookproof.hosts.claude_code.real.pinned import CLAUDE_CODE
from hookproof.hosts.opencode.real.pinned import OPENCODE

PROGRAMS = {program.surface: program for program in (CLAUDE_CODE, OPENCODE)}
