"""The suite that the topics add their contracts to, and the sources that they cite."""

from hookproof import Suite
from hookproof.hosts.claude_code.discover import SURFACE, discover, is_surely_for_claude_code
from hookproof.hosts.claude_code.facts import HOST
from hookproof_contracts.claude_code.evidence.study import Study

SUITE = Suite(SURFACE, HOST, discover, Study, is_surely_for_claude_code)
contract = SUITE.contract


def recorded(behaviour: str, kind: str) -> str:
    return f"{behaviour}, as recorded from {HOST}. Fault kind: {kind}."


def reported(kind: str) -> str:
    return f"Faults that plugin authors have reported. Fault kind: {kind}."
