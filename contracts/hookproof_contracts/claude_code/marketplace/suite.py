"""The suite, and how it finds its targets."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from hookproof import Suite, Target
from hookproof.engine.lab import Lab
from hookproof.hosts.claude_code import HOST
from hookproof.hosts.claude_code.marketplace import MARKETPLACE, members
from hookproof.model.suite import Search

if TYPE_CHECKING:
    from hookproof_contracts.claude_code.marketplace.evidence import MarketplaceEvidence


def _discover(path: str) -> Iterator[Target]:
    if os.path.lexists(os.path.join(path, MARKETPLACE)):
        yield Target(path, root := Path(path).resolve(), "claude-marketplace", root / MARKETPLACE)


def _evidence(target: Target, lab: Lab) -> "MarketplaceEvidence":
    from hookproof_contracts.claude_code.marketplace.evidence import MarketplaceEvidence

    return MarketplaceEvidence(target, lab)


SUITE: "Suite[MarketplaceEvidence]" = Suite(
    "marketplace",
    HOST,
    _discover,
    _evidence,
    topics=[f"{__package__}.entries"],
    search=Search([MARKETPLACE], members=members),
)
