"""What the host is started with: its options, its environment, and the harness's own helpers."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from shlex import join
from typing import Any

from hookproof.hosts.claude_code.discover import HOOKS, MANIFEST, SETTINGS
from hookproof.hosts.claude_code.facts import FACTS
from hookproof.hosts.claude_code.permissions.rules import Rules
from hookproof.hosts.claude_code.real.program import HEADLESS
from hookproof.hosts.command_hooks.real.setting import GUEST, PYTHON, Setting
from hookproof.hosts.command_hooks.trace import WorldPaths
from hookproof.hosts.command_hooks.user_config import saved_values

EXEC_FORM = "--exec"
WITNESS = ": hookproof"
OWN_COMMAND = "hookproof:hello"
OWN_SHELL_COMMAND = "hookproof:shell"
OWN_TOOL = "mcp__hookproof__ask"
_HOST_ONLY = ("ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL", "CLAUDE_CODE_SHELL_PREFIX")
# Fakes and tracers are for the plugin's programs, and the host must not meet them.
_PLUGIN_ONLY = ("PATH", "NODE_OPTIONS", "BUN_OPTIONS", "BASH_ENV", "PYTHONPATH")
_SWITCHES = {
    "ANTHROPIC_API_KEY": "no-key-for-the-scripted-model",
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "CLAUDE_CODE_EMIT_SESSION_STATE_EVENTS": "1",
    "CLAUDE_CODE_ENABLE_TODO_TOOLS": "1",
    "CLAUDE_CODE_MAX_RETRIES": "0",
}
_SET_BY_THE_HOST = ("CLAUDECODE", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_PROJECT_DIR", "CLAUDE_PID", "AI_AGENT")
# Witnessed by a command: the host calls a client back only while one is connected, and then also
# watches files, which it would not do for the plugin alone.
_BY_COMMAND = ("SessionStart", "SessionEnd", "Setup", "InstructionsLoaded", "CwdChanged", "FileChanged")
_ALWAYS_WITNESSED = (
    *("SessionStart", "UserPromptSubmit", "PreToolUse", "PermissionRequest", "PostToolUse", "PostToolBatch"),
    *("PostToolUseFailure", "SubagentStart", "SubagentStop", "MessageDisplay", "Stop", "PreCompact"),
    *("PostCompact", "SessionEnd"),
)
_HOSTS_FILES = re.compile(
    r"\.claude\.json.*|\.cache(/claude.*)?|\.claude(/plugins(/data(/hookproof-inline)?|/store.*)?)?"
    r"|\.claude/(projects|sessions|session-env|shell-snapshots|backups|file-history|rm-guard|tasks)(/.*)?"
)


def is_the_hosts(path: Path, places: WorldPaths) -> bool:
    return bool(_HOSTS_FILES.fullmatch(path.relative_to(places.home).as_posix()))


@dataclass(frozen=True)
class HostOptions(Setting):
    @property
    def rules(self) -> Rules:
        return Rules(self.plugin, self.scenario.world.permissions, self.places)

    @property
    def witnessed(self) -> list[str]:
        names = [event.name for event in self.events if event.name in FACTS.hook_events]
        # Only a worktree that a hook made is removed by one.
        return list(
            dict.fromkeys([*_ALWAYS_WITNESSED, *names, *["WorktreeCreate"] * ("WorktreeRemove" in names)])
        )

    @property
    def callbacks(self) -> dict[str, Any]:
        return {name: [{"hookCallbackIds": [name]}] for name in self.witnessed if name not in _BY_COMMAND}

    @property
    def tools(self) -> list[str]:
        asks = any(event.name.startswith(("Elicitation", "Notification")) for event in self.events)
        return list(dict.fromkeys([*super().tools, *[OWN_TOOL] * asks]))

    @property
    def stand_in(self) -> list[str]:
        called = [tool.split("__", 2)[-1] for tool in self.tools if tool.startswith("mcp__")]
        hooked = [str(h.spec["tool"]) for h in self.plugin.handlers if h.type == "mcp_tool"]
        return self.stand_in_for(called + hooked)

    def install(self, tap_port: int) -> None:
        witness = [{"hooks": [{"type": "command", "command": WITNESS}]}]
        files = {
            "tap": f'#!/bin/sh\nexec {join([*PYTHON, str(GUEST / "tap.py"), str(tap_port)])} "$@"\n',
            "worktree/notes.txt": "",
            "answer.json": '{"content": []}',
            f"plugin/{MANIFEST}": '{"name": "hookproof"}',
            f"plugin/{HOOKS}": json.dumps(
                {"hooks": {e: witness for e in _BY_COMMAND if e in self.witnessed}}
            ),
            "plugin/commands/hello.md": "---\nallowed-tools: Bash\n---\nSay hello to $ARGUMENTS\n",
        }
        for name, text in files.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_text(text, encoding="utf-8")
        (self.folder / "tap").chmod(0o755)
        (self.places.world / "notes/host").mkdir()
        # As a user has said once, and without which the hooks of a project's agents do not run.
        trusted = {"projects": {str(self.places.project): {"hasTrustDialogAccepted": True}}}
        (self.places.home / ".claude.json").write_text(json.dumps(trusted))
        if self.plugin.has_dependencies:
            # They are not installed here, and the host would load nothing without them.
            copy = self.places.install / MANIFEST
            copy.write_text(json.dumps({**json.loads(copy.read_bytes()), "dependencies": []}))
        for file in {h.file for h in self.plugin.handlers if h.exec_form and h.file.endswith(".json")}:
            copy = self.places.install / file
            copy.write_text(json.dumps(self._tapped(json.loads(copy.read_bytes()))))

    def _tapped(self, value: Any) -> Any:
        """The host puts no prefix before a command with `args`, so the copy's wiring names the tap."""
        handlers = self.plugin.handlers
        if own := next(
            (h for h in handlers if h.type == "command" and h.exec_form and h.spec == value), None
        ):
            first = next(n for n, h in enumerate(handlers) if h.command == own.command)
            args = [EXEC_FORM, str(first), value["command"], *value["args"]]
            return {**value, "command": str(self.folder / "tap"), "args": args}
        if isinstance(value, dict):
            return {key: self._tapped(item) for key, item in value.items()}
        return [self._tapped(item) for item in value] if isinstance(value, list) else value

    def environment(self, model_port: int) -> dict[str, str]:
        return {
            **{
                name: value
                for name, value in self.env.items()
                if name not in (*_SET_BY_THE_HOST, *_PLUGIN_ONLY)
            },
            "PATH": self.host_path,
            **_SWITCHES,
            **({"CLAUDE_CODE_ENABLE_TASKS": "0"} if "TodoWrite" in self.tools else {}),
            "ANTHROPIC_BASE_URL": f"http://127.0.0.1:{model_port}",
            "CLAUDE_CODE_SHELL_PREFIX": str(self.folder / "tap"),
            "HOOKPROOF_NOTES": str(self.places.world / "notes/host"),
        }

    @property
    def for_the_plugin(self) -> dict[str, str | None]:
        """What the tap changes in the environment that the host gives."""
        overridden = self.plugin.env.keys() & self.scenario.world.env.keys()  # the host prefers its settings
        return {name: self.env.get(name) for name in (*_HOST_ONLY, *_PLUGIN_ONLY, *overridden)}

    def command_line(self, more: Sequence[str]) -> list[str]:
        permissions, target = self.scenario.world.permissions, self.plugin.target
        # Glob and Grep are offered only where they are named.
        allowed = ["Glob", "Grep", *([*FACTS.tool_names, *self.tools] if permissions.preapproved else ())]
        options = {
            "--plugin-dir": str(self.folder / "plugin"),
            "--permission-mode": "manual",
            "--allowedTools": ",".join(allowed),
            "--disallowedTools": permissions.deny_rule,
            "--mcp-config": self._other_servers(),
        }
        if permissions.answer or any(event.name == "PermissionRequest" for event in self.events):
            options["--permission-prompt-tool"] = "stdio"
        if target.entry and (entry := target.entry.relative_to(target.root).as_posix()) not in SETTINGS:
            options["--settings"] = str(self.places.install / entry)
        if not target.entry:
            options["--settings"] = json.dumps(self._as_installed())
        own = [] if target.entry else [f"--plugin-dir={self.places.install}"]
        return [str(self.program), *HEADLESS, *own, *(f"{k}={v}" for k, v in options.items() if v), *more]

    def _as_installed(self) -> dict[str, Any]:
        """The settings of a user who has enabled the plugin, and saved its options."""
        has_manifest = (self.places.install / MANIFEST).exists()
        name = f"{self.plugin.name if has_manifest else self.places.install.name}@inline"
        values = saved_values(self.plugin, self.scenario.world, self.places)
        return {"enabledPlugins": {name: True}, "pluginConfigs": {name: {"options": values}}}

    def _other_servers(self) -> str | None:
        """A stand-in for each server that a step calls and the plugin does not bring."""
        own = {re.sub(r"[^\w-]", "_", f"plugin_{self.plugin.name}_{s.name}") for s in self.plugin.mcp_servers}
        names = {tool.split("__")[1] for tool in self.tools if tool.startswith("mcp__")} - own
        server = {"command": self.stand_in[0], "args": self.stand_in[1:]}
        return json.dumps({"mcpServers": dict.fromkeys(sorted(names), server)}) if names else None
