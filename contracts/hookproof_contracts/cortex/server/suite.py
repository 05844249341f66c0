"""The suite, and how it finds its targets."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hookproof import Suite, Target
from hookproof.engine.lab import Lab
from hookproof_contracts.cortex.names import NAME
from hookproof_contracts.cortex.server.names import OWN

if TYPE_CHECKING:
    from hookproof_contracts.cortex.server.evidence import ServerEvidence


def _discover(path: str) -> Iterator[Target]:
    if path in OWN or path.startswith(("http://", "https://")):
        yield Target(path, Path.cwd(), "cortex-server")


def _evidence(target: Target, lab: Lab) -> "ServerEvidence":
    from hookproof_contracts.cortex.server.evidence import ServerEvidence

    return ServerEvidence(target, lab)


# These contracts write to the server, so one of the user's is checked only when the suite is named.
SUITE: Suite[Any] = Suite(
    NAME,
    "Cortex HTTP API",
    _discover,
    _evidence,
    lambda target: target.path in OWN,
    topics=[f"{__package__}.api"],
)
