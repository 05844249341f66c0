import pytest

from hookproof.engine.lab import Lab
from hookproof.hosts.claude_code.discover import discover
from hookproof.hosts.claude_code.host import SimulatedHost
from hookproof.hosts.claude_code.loading import load
from hookproof.hosts.command_hooks.scenario import HookScenario, HookWorld


@pytest.fixture
def play():
    def play(root, steps, *, isolation=None, **world):
        with Lab(isolation) as lab:
            host = SimulatedHost(load(next(discover(str(root)))), lab)
            return host.play(HookScenario("test", steps, HookWorld(**world)))

    return play
