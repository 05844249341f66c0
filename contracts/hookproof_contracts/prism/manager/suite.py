"""The suite for a manager, and how it finds its targets."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from hookproof import Suite, Target
from hookproof.engine.lab import Lab
from hookproof_contracts.prism.names import HOST, REFERENCE

if TYPE_CHECKING:
    from hookproof_contracts.prism.manager.evidence import ManagerEvidence


def _discover(path: str) -> Iterator[Target]:
    """A folder is a changed copy of the reference: one that holds `cortex_ref/`."""
    if path == REFERENCE or os.path.isfile(os.path.join(path, "cortex_ref/prism/manager.py")):
        yield Target(path, Path.cwd() if path == REFERENCE else Path(path).resolve(), "prism-manager")


def _evidence(target: Target, lab: Lab) -> "ManagerEvidence":
    from hookproof_contracts.prism.manager.evidence import ManagerEvidence

    return ManagerEvidence(target, lab)


SUITE: "Suite[ManagerEvidence]" = Suite(
    "prism-manager",
    HOST,
    _discover,
    _evidence,
    lambda target: target.path == REFERENCE,
    topics=[f"{__package__}.{topic}" for topic in ("lifecycle", "calls", "guards")],
)
