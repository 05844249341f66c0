"""The evidence: a daemon of its own for each contract, and one more for the wire probe."""

from collections.abc import Callable
from concurrent.futures import Future
from contextlib import ExitStack
from functools import partial

from hookproof.common.lazy import lazy
from hookproof.engine.lab import Lab
from hookproof.sandbox.isolation import require_posix
from hookproof_contracts.cortex.daemon.plugins import SKILL, SamplePlugins
from hookproof_contracts.cortex.daemon.running import RunningDaemon, server_for
from hookproof_contracts.mcp.evidence import McpEvidence

Start = Callable[[], RunningDaemon]
Steps = Callable[[SamplePlugins, Start], None]


class DaemonEvidence:
    def __init__(self, lab: Lab) -> None:
        self._lab = lab

    @lazy
    def wire(self) -> McpEvidence:
        plugins = self._new_home()
        plugins.scaffold("hello")
        plugins.install("guide", {}, {"skills/review/SKILL.md": SKILL, "prompts/style.md": "Be brief."})
        return McpEvidence([server_for(plugins)], self._lab)

    def run(self, steps: Steps) -> Future[None]:
        return self._lab.start(f"the daemon: {steps.__name__}", partial(self._play, steps), key=steps)

    def _play(self, steps: Steps) -> None:
        plugins = self._new_home()
        with ExitStack() as opened:
            steps(plugins, partial(RunningDaemon, plugins, self._lab, opened))

    def _new_home(self) -> SamplePlugins:
        require_posix()
        return SamplePlugins(self._lab.sandboxes.folder())
