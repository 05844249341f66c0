"""Give a sandbox's uv, uvx, npx and bunx the prepared packages, which it can read and not change."""

import re
from pathlib import Path
from shlex import join

from hookproof.dependencies.cache import packages_folder
from hookproof.sandbox.box import GUEST, PYTHON
from hookproof.sandbox.guest.hookproof_runners.calls import NPM_RUNNERS, RUNNERS
from hookproof.sandbox.guest.hookproof_runners.uv import INDEXES
from hookproof.sandbox.sandboxes import Sandboxes
from hookproof.sandbox.toolchain import Toolchain

_START = "import sys; sys.path.insert(0, sys.argv.pop(1)); from hookproof_runners.shim import main; main()"


class Runners:
    def __init__(self, code: str, toolchain: Toolchain) -> None:
        """Those that the plugin's `code` names, and this machine has."""
        named = {*re.findall(rf"\b(?:{'|'.join(RUNNERS)})\b", code)}
        self._real = {name: real for name in named if (real := toolchain.which(name))}
        self.names, self._cache = frozenset(self._real), packages_folder()
        parts = {p for n in self._real for p in (["npx"] if n in NPM_RUNNERS else ["uv", "python", INDEXES])}
        self.readable = frozenset(path for part in parts if (path := self._cache / part).exists())

    def install(self, world: Path, sandboxes: Sandboxes) -> None:
        """Put their shims first on the sandbox's PATH. A fake with the same name stays."""
        cache = self._cache if sandboxes.is_confined else world / "runners"
        if self.readable:
            from hookproof.sandbox.scratch_copies import Originals, link_targets

            cache = link_targets(Originals(self.readable), sandboxes, world)(self._cache)
        for name, real in self._real.items():
            if not (shim := world / "bin" / name).exists():
                words = [*PYTHON, "-B", "-c", _START, str(GUEST), real, str(cache), str(world / "runners")]
                shim.parent.mkdir(exist_ok=True)
                shim.write_text(f'#!/bin/sh\nexec {join(words)} "$@"\n', encoding="utf-8")
                shim.chmod(0o755)
