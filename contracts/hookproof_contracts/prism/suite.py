"""The suite, and how it finds its targets."""

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from hookproof import Suite, Target
from hookproof.engine.lab import Lab
from hookproof.engine.server_targets import ServerTarget
from hookproof.model.suite import Search
from hookproof_contracts.prism.names import HOST, MANIFEST

if TYPE_CHECKING:
    from hookproof_contracts.prism.evidence import PrismEvidence


_SAYS_MCP = re.compile(r"""\b(type|kind)["'”]?\s*:\s*["'“]?mcp\b""", re.IGNORECASE)


def _discover(path: str) -> Iterator[Target]:
    file = Path(path) if os.path.basename(path) == MANIFEST else Path(path, MANIFEST)
    if os.path.isfile(file) and os.access(file, os.R_OK) and _is_meant_for_prism(file.read_bytes()):
        yield ServerTarget(path, file.parent.resolve(), "prism-mcp", file.parent.resolve() / MANIFEST)


def _is_meant_for_prism(data: bytes) -> bool:
    """Browser extensions, web apps and MCP bundles have a manifest.json too."""
    try:
        fields = json.loads(data)
    except (ValueError, RecursionError):
        text = data.replace(b"\0", b"").decode(errors="replace")
        is_ours = _SAYS_MCP.search(text) or ("entryPoint" in text and "mcp" in text)
        return bool(is_ours) and "manifest_version" not in text
    if not isinstance(fields, dict):
        return False
    kind = str(fields.get("type", fields.get("kind"))).strip().lower()
    return kind == "mcp" or ("entryPoint" in fields and "mcp" in fields)


def _evidence(target: Target, lab: Lab) -> "PrismEvidence":
    from hookproof_contracts.prism.evidence import PrismEvidence

    return PrismEvidence(target, lab)


def _player(target: Target) -> object:
    from hookproof_contracts.prism.player import player_for

    return player_for(target)


class _PrismSuite(Suite["PrismEvidence"]):
    def files_for(self, target: Target) -> list[Path]:
        from cortex_ref.prism.manifest import parse_manifest
        from cortex_ref.prism.validation import problems
        from hookproof.common.documents import DocumentError, read_json
        from hookproof_contracts.mcp.reach import files_behind

        try:
            fields = read_json(target.root, MANIFEST, bom_allowed=True).value
        except DocumentError:
            return []
        return [] if any(problems(fields)) else files_behind(target.root, parse_manifest(fields).command)


SUITE: "Suite[PrismEvidence]" = _PrismSuite(
    "prism",
    HOST,
    _discover,
    _evidence,
    topics=[f"{__package__}.{topic}" for topic in ("manifest", "running")],
    player=_player,
    search=Search([MANIFEST]),
)
