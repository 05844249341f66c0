"""What a host version does is a value, so two can live in one process."""

import shutil

from hookproof.engine.lab import Lab
from hookproof.hosts.claude_code.adapter import ADAPTER
from hookproof.hosts.claude_code.discover import discover
from hookproof.hosts.command_hooks.facts import HostFacts
from hookproof.hosts.command_hooks.scenario import HookScenario
from hookproof.model.scenario import Event
from support import plugin_with


def test_each_version_keeps_its_own_limit(tmp_path):
    folder = shutil.copytree(ADAPTER.facts.folder, tmp_path / "facts")
    events = (folder / "events.toml").read_text().replace("context_limit = 10000", "context_limit = 4")
    (folder / "events.toml").write_text(events.replace("context_preview = 2000", "context_preview = 2"))
    target = next(discover(str(plugin_with(tmp_path / "plugin", {"SessionStart": "echo hello"}))))

    with Lab() as lab:
        hosts = [ADAPTER.open_host(ADAPTER.load(target, f), lab) for f in (ADAPTER.facts, HostFacts(folder))]
        traces = [host.play(HookScenario("test", [Event("SessionStart")])) for host in hosts]

    assert [trace.firings[0].outcome.model for trace in traces] == [["hello"], ["he"]]
