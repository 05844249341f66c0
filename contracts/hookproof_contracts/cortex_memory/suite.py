"""The suite that the topics add their contracts to, and the names that its sister suites share."""

from typing import Any

from hookproof import Suite, Target
from hookproof.core.documents import DocumentError, read_json
from hookproof.core.lazy import late
from hookproof.hosts.claude_code import HOST
from hookproof.hosts.claude_code.discover import MANIFEST, discover

NAME = "cortex-memory"
SPECIFICATION = "Cortex's plugin specification."
WIRE_FORMAT = "Cortex's HTTP interface, and the checks of its own test harness."
TOKEN_VARIABLE = "CORTEX_HTTP_TOKEN"
PROFILE_VARIABLE = "CORTEX_MCP_PROFILE"
_TOPICS = (
    "capture",
    "injected",
    "start",
    "protocol",
    "nudge",
    "ending",
    "faults",
    "credentials",
    "names",
    "rules",
)


def _is_named_cortex(target: Target) -> bool:
    try:
        manifest = read_json(target.root, MANIFEST, bom_allowed=True).value
    except DocumentError:
        return False
    return isinstance(manifest, dict) and manifest.get("name") == "cortex"


SUITE: Suite[Any] = Suite(
    NAME,
    HOST,
    discover,
    late(f"{__package__}.study:Cortex"),
    _is_named_cortex,
    topics=[f"{__package__}.{t}" for t in _TOPICS],
)
contract = SUITE.contract
