"""The tools that Cortex specifies for each profile and mode, and their schemas as last snapshotted."""

import json
from functools import cache
from typing import Any

from hookproof_fixtures import ROOT

SNAPSHOT_ROOT = ROOT / "cortex"
LOCAL, HYBRID, SERVER = "local", "hybrid", "server"


def _named(*names: str) -> frozenset[str]:
    return frozenset(f"cortex_{name}" for name in names)


# Written out from the specification, and not taken from the reference, which is held to it.
_MINIMAL = _named("save", "search", "context", "session_summary", "get_observation")
_DEV = _MINIMAL | _named(
    "get_agent_context", "relate", "get_rules", "ingest_code", "get_blast_radius", "code_tests"
)
_AGENT = _DEV | _named(
    *("update", "graph", "graph_path", "save_rule", "get_code_symbols", "detect_cycles"),
    *("analyze_architecture", "code_map", "get_status", "revision_history", "handoff"),
)
PROFILES = {"agent": _AGENT, "dev": _DEV, "minimal": _MINIMAL}
GOVERNANCE = _named("get_project_context", "list_skills", "get_skill", "resolve_query")
EVERY_TOOL = _AGENT | GOVERNANCE


def tools_of(profile: str, mode: str) -> frozenset[str]:
    """Full names, such as `cortex_save`, with no host's prefix."""
    return PROFILES[profile] | (GOVERNANCE if mode == SERVER else frozenset())


@cache
def schemas(mode: str) -> dict[str, dict[str, Any]]:
    """Each tool's input schema. `cortex.tools.snapshot` holds the reference to these files."""
    name = f"tool-schemas-{SERVER if mode == SERVER else LOCAL}.txt"
    tools = json.loads((SNAPSHOT_ROOT / "__snapshots__/cortex-memory" / name).read_text("utf-8-sig"))
    return {name: tool["inputSchema"] for name, tool in tools.items()}
