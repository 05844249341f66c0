"""Hooks in a project's or a user's settings files."""

from hookproof.hosts.claude_code.discover import SETTINGS
from hookproof.hosts.claude_code.loading.components import load_agents, load_skills
from hookproof.hosts.claude_code.loading.documents import read_object
from hookproof.hosts.claude_code.loading.hooks import add_hooks
from hookproof.hosts.command_hooks.plugin import LoadedPlugin


def load_settings(plugin: LoadedPlugin) -> None:
    assert plugin.target.entry
    entry = plugin.target.entry.relative_to(plugin.target.root).as_posix()
    for file in filter(plugin.ships, SETTINGS) if entry in SETTINGS else [entry]:
        document = read_object(plugin, "hooks", file, "none of its hooks load", bom_allowed=True)
        if document is None:
            continue
        if isinstance(env := document.value.get("env"), dict):
            plugin.env |= {name: str(value) for name, value in env.items()}
        if document.value.get("disableAllHooks") is True:
            plugin.loads = False
            message = "`disableAllHooks` is on, so no hook runs."
            plugin.complain(
                "hooks", message, file, document.line(["disableAllHooks"]), "remove it", harmless=True
            )
        if "hooks" in document.value:
            add_hooks(plugin, document, ("hooks",), document.value["hooks"], "settings", None)
    load_skills(plugin, [".claude/skills"])
    load_agents(plugin, [".claude/agents"])
