"""The files that a server's command depends on, for `--changed`."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from hookproof.hosts.mcp.mirror import Mirror
from hookproof.hosts.mcp.server import Server
from hookproof_contracts.mcp.locations import CodeLocator

_CLIMBS = re.compile(r"""["'`/]\.\.["'`/]|\bsys\.path\b|\bparents\[|\.parent\.parent\b|from \.\.""")


def files_behind(root: Path, words: Sequence[str]) -> list[Path]:
    """A server runs in a copy of its whole project, and code that leaves its folder may use any of that."""
    named = [
        os.path.normpath(root / word.replace("${PLUGIN_ROOT}", ".")) for word in words if "\0" not in word
    ]
    project = Mirror(root, declared=named).sources
    code = CodeLocator(Server("", argv=[*words[:1], *named], files=project), None).code
    return [
        *filter(os.path.isfile, map(Path, named)),
        *([project.root] if any(map(_CLIMBS.search, code)) else []),
    ]
