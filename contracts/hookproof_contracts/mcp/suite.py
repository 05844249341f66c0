"""The suite that the topics add their contracts to, and how it finds servers."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from shlex import join
from typing import TYPE_CHECKING, Any

from hookproof import Finding, Suite, Target
from hookproof.engine.lab import Lab
from hookproof.engine.server_targets import SURFACE, ServerSuite, ServerTarget
from hookproof.hosts.claude_code import discover as claude_code
from hookproof.hosts.claude_code.marketplace import entries_for
from hookproof.model.suite import Contract, Evidence, Search

if TYPE_CHECKING:
    from hookproof_contracts.mcp.evidence import McpEvidence
    from hookproof_contracts.mcp.player import McpPlayer


_TOPICS = (
    "starting",
    "opening",
    "framing",
    "reading",
    "listing",
    "schemas",
    "calls",
    "guards",
    "worlds",
    "refusals",
    "error_texts",
    "install_folder",
    "state",
    "web",
    "ending",
    "static",
)


def discover(path: str) -> Iterator[Target]:
    """A Claude Code plugin that may declare servers. Other surfaces adopt the contracts."""
    for plugin in filter(claude_code.is_surely_for_claude_code, claude_code.discover(path)):
        with suppress(OSError):
            root = plugin.root
            is_declared = (
                b'"mcpServers"' in (root / claude_code.MANIFEST).read_bytes()
                if os.path.isfile(root / claude_code.MANIFEST)
                else any("mcpServers" in entry.value for entry in entries_for(root))
            )
            if not plugin.entry and ((root / ".mcp.json").exists() or is_declared):
                yield ServerTarget(path, root, SURFACE)


def _npm_package(path: str) -> Iterator[Target]:
    from hookproof_contracts.mcp.npm_package import server_script

    if script := server_script(root := Path(path).resolve()):
        yield ServerTarget(path, root, SURFACE, command=join(["node", script]))


def _evidence(target: Target, lab: Lab) -> "McpEvidence":
    from hookproof_contracts.mcp.evidence import evidence_of

    return evidence_of(target, lab)


def _player(target: Target) -> "McpPlayer":
    from hookproof_contracts.mcp.player import McpPlayer

    return McpPlayer(target)


SUITE: "Suite[McpEvidence]" = ServerSuite(
    SURFACE,
    "MCP wire probe",
    discover,
    _evidence,
    topics=[f"{__package__}.{topic}" for topic in _TOPICS],
    player=_player,
    search=Search(last_resort=_npm_package),
)
contract = partial(SUITE.contract, prepare=lambda evidence: evidence.gather())


_ENV_ADVICE = r"give it [\w -]+ under \[mcp\.env\] in hookproof\.toml"


def adopt(suite: Suite[Evidence], servers_in: Callable[[Evidence], "McpEvidence"], env_fix: str = "") -> None:
    """Add every `mcp.*` contract to `suite`. Call it from a topic, since it loads them.

    A suite that ignores `[mcp.env]` gives `env_fix`, which replaces the advice to use it.
    """

    def advised(finding: Finding) -> Finding:
        if not (env_fix and finding.fix):
            return finding
        return replace(finding, fix=re.sub(_ENV_ADVICE, lambda _: env_fix, finding.fix))

    def adopted(own: Contract[Any]) -> Contract[Evidence]:
        return Contract(
            own.id,
            own.level,
            own.rule,
            own.source,
            lambda evidence: map(advised, own.judge(servers_in(evidence))),
            lambda evidence: own.prepare and own.prepare(servers_in(evidence)),
            own.is_pedantic,
        )

    suite.contracts += map(adopted, SUITE.load())


def specified(section: str, kind: str | None = None) -> str:
    return f"The MCP specification: {section}." + (f" Fault kind: {kind}." if kind else "")
