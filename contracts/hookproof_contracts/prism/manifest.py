"""The manager takes the manifest, and reads it as its author meant."""

from collections.abc import Iterator

from cortex_ref.prism.validation import MCP, TOP
from hookproof import Finding
from hookproof.common.documents import Pointer
from hookproof.common.words import closest, suggestion
from hookproof_contracts.prism.evidence import PrismEvidence
from hookproof_contracts.prism.names import GUIDE, MANIFEST
from hookproof_contracts.prism.suite import SUITE

_SOURCE = f"{GUIDE}: Plugin Manifest."


@SUITE.contract("prism.manifest.valid", "The manager accepts the manifest.", source=_SOURCE)
def valid(evidence: PrismEvidence) -> list[Finding]:
    return evidence.faults


@SUITE.contract(
    "prism.manifest.meaning",
    "No setting is misspelled, misplaced, repeated or in the wrong unit.",
    source=_SOURCE,
    level="warn",
)
def meaning(evidence: PrismEvidence) -> Iterator[Finding]:
    for pointer, message, fix in _doubts(evidence):
        yield Finding(message, MANIFEST, evidence.document.line(pointer), fix)


def _doubts(evidence: PrismEvidence) -> Iterator[tuple[Pointer, str, str]]:
    manifest, fields = evidence.manifest, evidence.document.value
    mcp = fields.get("mcp", {})
    for pointer in evidence.document.repeated:
        yield pointer, f"`{pointer[-1]}` is given twice, and only the last counts.", "keep one"
    for key in fields:
        if key in MCP:
            yield (key,), f"`{key}` is ignored at the top of the manifest.", "move it into `mcp`"
        elif key not in TOP and (near := closest(key, TOP, cutoff=0.85)):
            yield (key,), f"`{key}` is ignored.", f"write `{near}`"
    for key, value in mcp.items():
        if key not in MCP:
            fix = f"use one of {', '.join(MCP)}"
            yield ("mcp", key), f"`mcp.{key}` is ignored{suggestion(key, MCP)}.", fix
        elif key in ("timeout", "idleTimeout") and value < 1000:
            message = f"`mcp.{key}` is in milliseconds, so {value:g} is less than a second."
            yield ("mcp", key), message, f"write {value * 1000:.0f} for {value:g} s"
        elif key == "url" and manifest.transport == "stdio":
            yield ("mcp", key), "`mcp.url` is ignored over stdio.", 'add "transport": "http", or remove it'
