"""Every handler is attached to something that can happen."""

import re
from collections.abc import Iterator

from hookproof import Finding
from hookproof.hosts.command_hooks.plugin import Hook, LoadedPlugin
from hookproof_contracts.command_hooks.evidence import HookEvidence
from hookproof_contracts.command_hooks.gathering.dead_handlers import EVERYTHING, why_dead, why_doubtful
from hookproof_contracts.command_hooks.shared import contract, recorded

_SOURCE = recorded("Matchers and `if` rules", "never-fires")


@contract("wiring.never-fires", "Some event can select each handler.", source=_SOURCE)
def never_fires(evidence: HookEvidence) -> Iterator[Finding]:
    for handler in evidence.plugin.handlers or evidence.handlers():
        if dead := why_dead(handler, evidence.plugin) or why_doubtful(handler):
            yield dead
        elif handler.facts.needs_settings and handler.origin == "plugin":
            title = evidence.facts.title
            message = (
                f"{title} ran a plugin's {handler.event} hook only when a settings file declared one too."
            )
            yield Finding(message, handler.file, handler.matcher_line, "tell users to add one", status="warn")


@contract(
    "wiring.matcher-ignored",
    "No matcher stands on an event that ignores matchers.",
    source=_SOURCE,
    level="warn",
)
def matcher_ignored(evidence: HookEvidence) -> Iterator[Finding]:
    for handler in evidence.handlers():
        is_every_start = handler.role == "SessionStart" and all(map(handler.matches, ("startup", "resume")))
        if handler.facts.ignores_matcher and handler.matcher not in EVERYTHING and not is_every_start:
            message = f"{handler.event} ignores the matcher `{handler.matcher}`, so the hook runs every time."
            yield Finding(message, handler.file, handler.matcher_line, "remove it, and test in the script")


@contract(
    "wiring.not-run",
    "A handler that cannot be run offline is at least declared so that it can work.",
    source=recorded("Handler types", "never-fires"),
    prepare=HookEvidence.play_if_real,
)
def not_run(evidence: HookEvidence) -> Iterator[Finding]:
    for handler in evidence.handlers():
        if fault := _misdeclared(handler, evidence.plugin):
            yield Finding(fault[0], handler.file, handler.line_of(fault[2]), fault[1])


def _misdeclared(handler: Hook, plugin: LoadedPlugin) -> tuple[str, str, str] | None:
    """What is wrong, the fix, and the key that it is about."""
    spec = handler.spec
    if handler.type in ("prompt", "agent") and not spec["prompt"].strip():
        return "The handler's prompt is empty.", "say what the model should check", "prompt"
    if handler.type == "mcp_tool" and any(server.name == spec["server"] for server in plugin.mcp_servers):
        name = f"plugin:{plugin.name}:{spec['server']}"
        return f"The host knows this plugin's server as `{name}`.", f"write `{name}`", "server"
    if handler.type == "http":
        used = re.findall(r"\$\{?([A-Z_]\w*)", " ".join(spec.get("headers", {}).values()))
        if unlisted := [name for name in used if name not in spec.get("allowedEnvVars", ())]:
            return (
                f"The host sends ${unlisted[0]} in the header as empty text.",
                "list it in `allowedEnvVars`",
                "headers",
            )
    return None
