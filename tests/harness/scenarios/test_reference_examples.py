"""The steps that the reference of scenarios shows pass on a plugin that does what they describe."""

import re
from textwrap import indent

from harness.scenarios.manual import DOCS
from harness.scenarios.scripted import GUARD, holds_and_fails, hook_plugin, judged, verdict
from hookproof.testing import Plugin, event
from support import needs_bun, needs_namespace, plugin_with, write_files

HOOKS = {
    "UserPromptExpansion": 'jq -r .command_args >"$CLAUDE_PLUGIN_DATA/mode"',
    "UserPromptSubmit": 'bash "${CLAUDE_PLUGIN_ROOT}/hooks/mode.sh"',
    "PreToolUse": 'bash "${CLAUDE_PLUGIN_ROOT}/hooks/guard.sh"',
}
FILES = {
    ".claude-plugin/plugin.json": '{"name": "notes"}',
    "commands/mode.md": "Switch to $ARGUMENTS",
    "hooks/guard.sh": f'in=$(cat); case $in in *--force* | *--hard*) exit 2 ;; esac; exec <<<"$in"\n{GUARD}',
    "hooks/mode.sh": """\
in=$(cat); flag=$CLAUDE_PLUGIN_DATA/$(jq -r .session_id <<<"$in")
case $in in *"Be terse"*) touch "$flag" ;; esac
[ ! -e "$flag" ] || echo Stay terse
""",
    "scripts/status.sh": "echo terse",
    "samples/fix.py": "",
    "lib/config.js": "",
    "rules.json": "{}",
}
TERSE = """\
export const Terse = async () => ({ "experimental.chat.system.transform": async (_, { system }) => { %s } })
"""


def example(heading):
    page = (DOCS / "lookup/scenarios.md").read_text()
    return re.search(rf"(?s)### {heading}\n\n```yaml\n(.*?)```", page)[1]


@needs_namespace
def test_steps_and_files(tmp_path):
    bodies = {
        name: example(name)
        for name in ("Slash commands", "Subagents", "Scripts", "A second session", "Tables")
    }
    look = "- {run: 'test -L ~/.claude && git diff --cached --name-only', expect: {stdout: fix.py}}"
    bodies["Files"] = f"world:\n{indent(example('Files'), '  ')}steps:\n{look}\n"
    text = "scenarios:\n" + "".join(f"  {name}:\n{indent(body, '    ')}" for name, body in bodies.items())
    found = judged(plugin_with(tmp_path, HOOKS, FILES), text)

    assert [result.status for [result] in found.values()] == ["pass"] * 8, found


@needs_bun
def test_the_output_of_an_opencode_hook(tmp_path, either_host):
    body, file = example("A hook's output"), ".opencode/plugins/terse.ts"

    assert verdict(write_files(tmp_path, {file: TERSE % 'system[0] += " Be terse."'}), body).status == "pass"
    wrong = verdict(write_files(tmp_path, {file: TERSE % 'system.push("Be terse.")'}), body)
    assert 'but it is {"system": ["Be helpful.", "Be terse."]}' in wrong.message


def test_the_output_of_a_command_hook(tmp_path):
    root = hook_plugin(tmp_path, "Stop", """echo '{"systemMessage": "Saved 3 notes"}'""")
    body = '- {event: Stop, expect: {output: {systemMessage: "Saved * notes", decision: null}}}'

    holds_and_fails(root, body, "decision", "suppressOutput: true, decision", "Expected the output to have")
    assert Plugin(root).play(event("Stop")).outputs == [{"systemMessage": "Saved 3 notes"}]
