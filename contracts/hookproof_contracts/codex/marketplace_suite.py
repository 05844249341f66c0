"""The suite for a Codex marketplace's own file. The plugins that it lists are targets of their own."""

import os
from collections.abc import Iterator
from pathlib import Path

from hookproof import Suite, Target
from hookproof.hosts.codex import HOST
from hookproof.hosts.codex.discover import MARKETPLACE, members
from hookproof.model.suite import Search

_NAME = "codex-marketplace"


def _discover(path: str) -> Iterator[Target]:
    if os.path.isfile(os.path.join(path, MARKETPLACE)):
        yield Target(path, root := Path(path).resolve(), _NAME, root / MARKETPLACE)


SUITE: Suite[Path] = Suite(
    _NAME,
    HOST,
    _discover,
    lambda target, _: target.root,
    topics=[f"{__package__}.marketplace"],
    search=Search([MARKETPLACE], members=members),
)
