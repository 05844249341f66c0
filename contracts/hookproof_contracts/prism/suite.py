"""The two suites, and how each finds its targets."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from hookproof import Suite, Target
from hookproof.core.lazy import late

if TYPE_CHECKING:
    from hookproof_contracts.prism.manager.bench import Bench

REFERENCE = "cortex-ref:prism"
HOST = "the reference CortexPrism manager"
GUIDE = "CortexPrism's guide, MCP Plugin Development"


def _discover_manager(path: str) -> Iterator[Target]:
    """A folder is a changed copy of the reference: one that holds `cortex_ref/`."""
    if path == REFERENCE or os.path.isfile(os.path.join(path, "cortex_ref/prism/manager.py")):
        yield Target(path, Path.cwd() if path == REFERENCE else Path(path).resolve(), "prism-manager")


SUITE: Suite[None] = Suite("prism", "", lambda _: (), lambda *_: None)
MANAGER_SUITE: "Suite[Bench]" = Suite(
    "prism-manager",
    HOST,
    _discover_manager,
    late(f"{__package__}.manager.bench:Bench"),
    lambda target: target.path == REFERENCE,
    topics=[f"{__package__}.manager.{topic}" for topic in ("lifecycle", "calls", "guards")],
)
