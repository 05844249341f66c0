"""Time `check` on one plugin that ships for four hosts, beside the same plugin for Claude Code alone.

Usage: hosts_speed.py [ROUNDS]
"""

import json
import os
import statistics
import sys
import tempfile
from pathlib import Path

from check_speed import HOOKPROOF, seconds

MOST_TIMES_SLOWER = 3
# Each host's manifest, its hooks file, its name for the plugin's folder, and its two events and shell tool.
USUAL = ("${CLAUDE_PLUGIN_ROOT}", "UserPromptSubmit", "PreToolUse", "Bash")
HOSTS = {
    "claude-code": (".claude-plugin/plugin.json", "hooks/claude-code.json", *USUAL),
    "codex": (".codex-plugin/plugin.json", "hooks/codex.json", *USUAL),
    "copilot": (".github/plugin/plugin.json", "hooks/copilot.json", *USUAL),
    "gemini": (
        *("gemini-extension.json", "hooks/hooks.json"),
        *("${extensionPath}", "BeforeAgent", "BeforeTool", "run_shell_command"),
    ),
}
REMINDER = """\
text="Run the tests before you commit."
if [ "$1" = copilot ]; then
  jq -nc --arg text "$text" '{additionalContext: $text}'
else
  jq -c --arg text "$text" '{hookSpecificOutput: {hookEventName: .hook_event_name, additionalContext: $text}}'
fi
"""
GUARD = """\
command=$(jq -r '.tool_input.command // empty')
case $command in *"git push --force"*) ;; *) exit 0 ;; esac
if [ "$1" = copilot ]; then
  echo '{"permissionDecision": "deny", "permissionDecisionReason": "No forced push."}'
else
  echo "No forced push." >&2
  exit 2
fi
"""


def write_plugin(root: Path, hosts: list[str]) -> Path:
    files = {"hooks/remind.sh": REMINDER, "hooks/guard.sh": GUARD}
    for host in hosts:
        manifest, file, folder, prompt, before, shell = HOSTS[host]
        reminder, guard = (
            [{"type": "command", "command": f'bash "{folder}/hooks/{name}.sh" {host}'}]
            for name in ("remind", "guard")
        )
        hooks = {prompt: [{"hooks": reminder}], before: [{"matcher": shell, "hooks": guard}]}
        named = {} if host == "gemini" else {"hooks": f"./{file}"}
        files |= {manifest: json.dumps({"name": "careful", "version": "1.0.0", **named})}
        files |= {file: json.dumps({"hooks": hooks})}
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return root


def main(rounds: str = "5") -> int:
    with tempfile.TemporaryDirectory() as folder:
        plugins = [write_plugin(Path(folder, str(count)), [*HOSTS][:count]) for count in (1, len(HOSTS))]
        commands = [[HOOKPROOF, "check", "--isolation", "namespace", str(plugin)] for plugin in plugins]
        times = [[seconds(argv, dict(os.environ)) for argv in commands] for _ in range(int(rounds))]
    one, four = map(statistics.median, zip(*times, strict=True))
    is_met = four / one <= MOST_TIMES_SLOWER
    print(f"A prompt hook and a guard, the median of {rounds}: one host {one:.2f} s, four hosts {four:.2f} s")
    print(f"{four / one:.2f}x; target {MOST_TIMES_SLOWER}x: {'met' if is_met else 'MISSED'}")
    return 0 if is_met else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
