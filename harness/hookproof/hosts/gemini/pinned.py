"""The version of the real host that the simulation stands for."""

from hookproof.engine.host_programs import HostProgram
from hookproof.hosts.gemini import VERSION

GEMINI = HostProgram(
    "gemini", "@google/gemini-cli", VERSION, "@google/gemini-cli/bundle/gemini.js", "HOOKPROOF_GEMINI"
)
