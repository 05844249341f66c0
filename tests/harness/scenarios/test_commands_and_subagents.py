"""A typed slash command and a subagent, on both hosts."""

import pytest

from harness.scenarios.scripted import judged
from hookproof.model.errors import UsageError
from support import needs_bun, plugin_with, write_files

pytestmark = pytest.mark.usefixtures("either_host")

HOOKS = {
    "UserPromptSubmit": "if grep -q secret; then echo Not that >&2; exit 2; fi",
    "UserPromptExpansion": "jq -r '[.command_name, .command_args, .command_source, .prompt] | join(\"|\")'",
    "PreToolUse": "if jq -e '.agent_type == \"Plan\"' >/dev/null; then echo Only plan >&2; exit 2; fi",
    "SubagentStop": 'jq -r .last_assistant_message >>"$CLAUDE_PROJECT_DIR/reports"',
}
OPENCODE = """\
export const Modes = async () => ({
  config: async (config) => { config.command = { ...config.command, mode: { template: "Use $1, then $2" } } },
  "command.execute.before": async ({ command, arguments: typed }, { parts }) => {
    console.log(`${command}|${typed}|${parts[0].text}`)
  },
  "chat.message": async () => {},
  "tool.execute.before": async ({ tool }) => { if (tool === "bash") throw new Error("No shell") },
})
"""


def statuses(found):
    return {name: results[0].status == "pass" or results[0].message for name, results in found.items()}


def test_claude_code(tmp_path):
    text = """\
    world: {files: {.claude/commands/ours.md: Ours, ~/.claude/skills/mine/SKILL.md: Mine}}
    scenarios:
      commands:
        - {command: /probe:hello  big  world, expect: {model: {equals: ARGUMENTS}}}
        - {command: /ours, expect: {model: {equals: ours||projectSettings|/ours}}}
        - {command: /mine, expect: {model: {equals: mine||userSettings|/mine}}}
        - {command: /probe:hello secret, expect: {outcome: denied, model: false}}
      subagents:
        - {subagent: Explore, calls: [{tool: Read}], reply: Found it, expect: allowed}
        - subagent: Plan
          calls: [{tool: Read}]
          expect: {outcome: denied, model: Only plan, files: {reports: Found it}}
    """.replace("ARGUMENTS", "probe:hello|big  world|plugin|/probe:hello big  world")
    root = plugin_with(tmp_path, HOOKS, {"commands/hello.md": "Greet $ARGUMENTS"})
    assert statuses(judged(root, text)) == {"commands": True, "subagents": True}


def test_a_command_needs_its_full_name(tmp_path):
    root = plugin_with(tmp_path, HOOKS, {"commands/hello.md": "Greet $ARGUMENTS"})
    with pytest.raises(UsageError, match=r"there is no command `hello` \(did you mean `probe:hello`"):
        judged(root, "scenarios: {it: [{command: /hello, expect: allowed}]}")


@needs_bun
def test_opencode(tmp_path):
    text = """\
    world: {files: {.opencode/commands/ours.md: "---\\ndescription: Ours\\n---\\nReview"}}
    scenarios:
      commands:
        - {command: /mode "a b" c d, expect: {user: 'mode|"a b" c d|Use a b, then c d'}}
        - {command: /ours main, expect: {user: "ours|main|Review\\n\\nmain"}}
        - {prompt: /mode a, expect: {user: false}}
      subagents:
        - {subagent: explore, calls: [{tool: read}], reply: Found, expect: {outcome: allowed, result: Found}}
        - {subagent: general, calls: [{tool: bash}], expect: {outcome: denied, model: No shell}}
      unknown:
        - {command: /mod, expect: allowed}
    """
    found = statuses(judged(write_files(tmp_path, {".opencode/plugins/modes.ts": OPENCODE}), text))
    assert found == {"commands": True, "subagents": True, "unknown": found["unknown"]}
    assert "no command `mod` (did you mean `mode`?)" in found["unknown"] or "not found" in found["unknown"]
