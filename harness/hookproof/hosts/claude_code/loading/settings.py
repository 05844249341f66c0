"""A project's or a user's settings files: hooks, variables, permission rules and the status line."""

from collections.abc import Mapping
from typing import Any

from hookproof.common.documents import Document
from hookproof.hosts.claude_code.discover import SETTINGS
from hookproof.hosts.claude_code.loading.components import load_agents, load_skills
from hookproof.hosts.claude_code.loading.hooks import add_hooks
from hookproof.hosts.claude_code.permissions.syntax import PATHS_UNDER, parts_of, why_inert
from hookproof.hosts.claude_code.status_line import STATUS_LINE
from hookproof.hosts.command_hooks.documents import read_object
from hookproof.hosts.command_hooks.plugin import Hook, LoadedPlugin
from hookproof.model.outcome import Decision, PermissionRule

_LISTS: Mapping[str, Decision] = {"deny": "block", "ask": "ask", "allow": "allow"}


def load_settings(plugin: LoadedPlugin) -> None:
    assert plugin.target.entry
    entry = plugin.target.entry.relative_to(plugin.target.root).as_posix()
    for file in filter(plugin.ships, SETTINGS) if entry in SETTINGS else [entry]:
        document = read_object(plugin, "hooks", file, "none of its hooks load", bom_allowed=True)
        if document is None or not _is_accepted(plugin, document):
            continue
        for name, value in document.value.get("env", {}).items():
            if name and "=" not in name and "\0" not in name + (text := _as_text(value)):
                plugin.env[name] = text
        if document.value.get("disableAllHooks") is True:
            plugin.loads = False
            message = "`disableAllHooks` is on, so no hook runs."
            plugin.complain(
                "hooks", message, file, document.line(["disableAllHooks"]), "remove it", harmless=True
            )
        if "hooks" in document.value:
            add_hooks(plugin, document, ("hooks",), document.value["hooks"], "settings", None)
        _add_rules(plugin, document)
        if "statusLine" in document.value:
            _set_status_line(plugin, document)
    _report_inert_rules(plugin)
    load_skills(plugin, [".claude/skills"])
    load_agents(plugin, [".claude/agents"])


def _is_accepted(plugin: LoadedPlugin, document: Document) -> bool:
    violations = plugin.facts.schema("settings").violations(document.value)
    for violation in violations:
        message = f"{violation.message}, so the host skips the whole file, with its hooks and rules."
        plugin.complain("hooks", message, document.file, document.line(violation.pointer), "correct it")
    return not violations


def _as_text(value: Any) -> str:
    """As JavaScript's `String` gives it."""
    match value:
        case None | bool():
            return {None: "null", True: "true", False: "false"}[value]
        case list():
            return ",".join("" if item is None else _as_text(item) for item in value)
        case dict():
            return "[object Object]"
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def _add_rules(plugin: LoadedPlugin, document: Document) -> None:
    for key, decision in _LISTS.items():
        for index, text in enumerate(document.value.get("permissions", {}).get(key, ())):
            if isinstance(text, str):
                line = document.line(("permissions", key, index))
                plugin.rules.append(PermissionRule(decision, text, document.file, line))


def _report_inert_rules(plugin: LoadedPlugin) -> None:
    """An `allow` rule that does nothing costs only a prompt."""
    in_force = {(rule.decision, *parts_of(rule)) for rule in plugin.rules}
    for rule in plugin.rules:
        tool, pattern = parts_of(rule)
        has_a_twin = tool in PATHS_UNDER and (rule.decision, PATHS_UNDER[tool], pattern) in in_force
        if rule.decision != "allow" and not has_a_twin and (inert := why_inert(rule)):
            message = f"The rule `{rule.text}` stops no call: {inert[0]}."
            plugin.complain("ignored", message, rule.file, rule.line, inert[1], harmless=True)


def _set_status_line(plugin: LoadedPlugin, document: Document) -> None:
    """That of the local file replaces the shared one."""
    plugin.handlers[:] = [handler for handler in plugin.handlers if handler.event != STATUS_LINE]
    if command := document.value["statusLine"]["command"]:
        line = document.line(("statusLine", "command"))
        plugin.handlers.append(
            Hook(
                event=STATUS_LINE,
                matcher="",
                spec={"type": "command", "command": command},
                origin="settings",
                file=document.file,
                line=line,
                matcher_line=line,
                root=None,
                host_facts=plugin.facts,
            )
        )
