"""The suite for a loader, and how it finds its targets."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from hookproof import Suite, Target
from hookproof.engine.lab import Lab
from hookproof_contracts.agent_plugins.names import ADAPTER, REFERENCE

if TYPE_CHECKING:
    from hookproof_contracts.agent_plugins.loader.evidence import LoaderEvidence


def _discover(path: str) -> Iterator[Target]:
    if path == REFERENCE or path.startswith(ADAPTER):
        yield Target(path, Path.cwd(), "agent-plugin-loader")


def _evidence(target: Target, lab: Lab) -> "LoaderEvidence":
    from hookproof_contracts.agent_plugins.loader.evidence import LoaderEvidence

    return LoaderEvidence(target, lab)


SUITE: "Suite[LoaderEvidence]" = Suite(
    "agent-plugin-loader",
    "Agent Plugins 1.0.0 cases",
    _discover,
    _evidence,
    topics=[f"{__package__}.grading"],
)
