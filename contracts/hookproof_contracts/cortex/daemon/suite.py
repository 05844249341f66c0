"""The suite, and its one target."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from hookproof import Suite, Target
from hookproof.engine.lab import Lab

if TYPE_CHECKING:
    from hookproof_contracts.cortex.daemon.evidence import DaemonEvidence

REFERENCE = "cortex-ref:daemon"


def _discover(path: str) -> Iterator[Target]:
    if path == REFERENCE:
        yield Target(path, Path.cwd(), "cortex-daemon")


def _evidence(_: Target, lab: Lab) -> "DaemonEvidence":
    from hookproof_contracts.cortex.daemon.evidence import DaemonEvidence

    return DaemonEvidence(lab)


SUITE: "Suite[DaemonEvidence]" = Suite(
    "cortex-daemon",
    "the reference Cortex daemon",
    _discover,
    _evidence,
    topics=[f"{__package__}.{topic}" for topic in ("serving", "reloading", "containing")],
)
