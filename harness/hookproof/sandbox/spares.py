"""Sandboxes that are started ahead, on a core that would idle while the harness loads."""

from collections import deque
from collections.abc import Callable, Collection
from pathlib import Path
from typing import TYPE_CHECKING

from hookproof.sandbox.box import Sandbox
from hookproof.sandbox.view import View, view_of

if TYPE_CHECKING:
    from hookproof.sandbox.lab import Lab

MOST_SPARES = 8  # as many as a plugin with one hook needs

Started = tuple[Sandbox, Path]


class Spares:
    """Each is as new as any other sandbox, and serves one scenario. The lab closes those that are left."""

    def __init__(self) -> None:
        self._ready: deque[Started] = deque()
        self._view: View | None = None
        self._is_idle = True

    def fill(self, lab: "Lab", start: Callable[[Collection[Path]], Started], most: int) -> None:
        """One at a time, until a scenario wants the core. It meets any failure again, and reports it."""
        from hookproof.sandbox.project import ProjectKind, Projects
        from hookproof.sandbox.toolchain import find_toolchain

        usual = find_toolchain()
        self._view = view_of(usual.runtimes)
        while self._is_idle and len(self._ready) < most:
            box, world = start(usual.runtimes)
            Projects(lab, usual.which("git")).template(ProjectKind.COMMITTED)  # built once, meanwhile
            box.wait_until_ready()
            self._ready.append((box, world))

    def take(self, readable: Collection[Path]) -> Started | None:
        """A spare, if it shows exactly what a new sandbox would. Callers take turns."""
        self._is_idle = False
        return self._ready.popleft() if self._ready and view_of(readable) == self._view else None
