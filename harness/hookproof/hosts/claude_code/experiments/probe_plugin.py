"""Probe plugins, written for one experiment."""

import json
from collections.abc import Callable, Mapping
from typing import Any

from hookproof.engine.lab import Lab
from hookproof.hosts.claude_code.choice import open_host
from hookproof.hosts.claude_code.discover import HOOKS, MANIFEST, SETTINGS, SURFACE
from hookproof.hosts.claude_code.facts import FACTS
from hookproof.hosts.claude_code.loading import load
from hookproof.hosts.command_hooks.experiments.rows import write_files
from hookproof.hosts.command_hooks.host import HookHost
from hookproof.hosts.command_hooks.plugin import LoadedPlugin
from hookproof.model.results import Target

# What the recorded payloads and matchers name.
COMPONENTS = {
    "commands/hello.md": "---\ndescription: Say hello\nallowed-tools: Bash\n---\nSay hello to $ARGUMENTS\n",
    "agents/reviewer.md": "---\nname: reviewer\ndescription: Reviews code\n---\nYou review code.\n",
    ".mcp.json": '{"mcpServers": {"tiny": {"command": "true"}}}',
}


def pinned(name: str) -> Any:
    return json.loads((FACTS.folder / "recordings" / f"{name}.json").read_bytes())


class ProbePlugin:
    def __init__(self, lab: Lab, opener: Callable[[LoadedPlugin, Lab], HookHost] = open_host) -> None:
        self.lab, self._opener = lab, opener

    def host(self, hooks: Mapping[str, Any], files: Mapping[str, str] = COMPONENTS) -> HookHost:
        wiring = {MANIFEST: '{"name": "probe"}', HOOKS: json.dumps({"hooks": hooks})}
        root = write_files(self.lab.sandboxes.folder() / "probe", {**wiring, **files})
        return self._opener(load(Target("probe", root, SURFACE)), self.lab)

    def settings(self, files: Mapping[str, str]) -> HookHost:
        root = write_files(self.lab.sandboxes.folder() / "project", files)
        return self._opener(load(Target("project", root, SURFACE, root / SETTINGS[0])), self.lab)
