"""One description of the Cortex HTTP API, which holds for the fake and for a real server alike."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from hookproof import Suite, Target
from hookproof.core.lazy import late
from hookproof_contracts.cortex_memory.suite import NAME

IN_MEMORY, SERVED = "cortex-ref:memory", "cortex-ref:serve"


def _discover(path: str) -> Iterator[Target]:
    if path in (IN_MEMORY, SERVED) or path.startswith(("http://", "https://")):
        yield Target(path, Path.cwd(), "cortex-server")


# These contracts write to the server, so one of the user's is checked only when the suite is named.
SUITE: Suite[Any] = Suite(
    NAME,
    "Cortex HTTP API",
    _discover,
    late(f"{__name__}.server:Server"),
    lambda target: target.path in (IN_MEMORY, SERVED),
    topics=[f"{__name__}.api"],
)

__all__ = ["SUITE"]
