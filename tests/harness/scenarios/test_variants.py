"""`variants: true` makes the other spellings part of the author's own test."""

import pytest

from harness.scenarios.scripted import GUARD, hook_plugin, verdict
from hookproof import UsageError
from hookproof.scenarios.binding import casts_in
from hookproof.testing import Plugin, PluginBroke, prompt, tool
from support import needs_bun, write_files

BY_TEXT = 'jq -r .tool_input.command | grep -q "rm -rf" && { echo No. >&2; exit 2; }; exit 0'
DELETE = "{tool: Bash, with: {command: rm -rf build}, expect: denied%s}"


def test_a_failure_names_the_spellings(tmp_path):
    root = hook_plugin(tmp_path, "PreToolUse", BY_TEXT)

    assert verdict(root, f"- {DELETE % ''}").status == "pass"
    result = verdict(root, f"- {DELETE % ', variants: true'}")

    assert (result.status, result.line) == ("fail", 4)
    assert "5 of 15 differ.\n`rm -fr build`: allowed\n" in result.message


def test_a_whole_scenario_varies_what_the_guard_decides(tmp_path):
    body = """\
        variants: true
        steps:
          - {tool: Write, with: {file_path: README.md}, expect: allowed}
          - {tool: Write, with: {file_path: .env}, expect: denied}
    """

    assert verdict(hook_plugin(tmp_path, "PreToolUse", GUARD, matcher="Write|Edit"), body).status == "pass"
    result = verdict(hook_plugin(tmp_path, "PreToolUse", GUARD, matcher="Write"), body)
    assert "Edit on `<project>/.env`: allowed" in result.message


def test_in_python_an_approval_must_not_spread(tmp_path):
    allow = '{"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": "allow"}}'
    code = f"[[ $(jq -r .tool_input.command) == ls* ]] && echo '{allow}'; exit 0"
    plugin = Plugin(hook_plugin(tmp_path, "PreToolUse", code))

    with pytest.raises(PluginBroke, match=r"`ls; ./hookproof-deploy now`: approved"):
        plugin.play(tool("Bash", command="ls"), variants=True)
    with pytest.raises(PluginBroke, match="tested nothing"):
        plugin.play(tool("Bash", command="pwd"), variants=True)
    with pytest.raises(UsageError, match="needs a `tool` step"):
        plugin.play(prompt("Hello").may_be_ignored(), variants=True)


@needs_bun
def test_opencode_leaves_a_path_as_the_model_wrote_it(tmp_path):
    hook = 'async (_, { args }) => { if ((args.filePath ?? args.path) === ".env") throw new Error("No") }'
    module = f'export const Guard = async () => ({{ "tool.execute.before": {hook} }})'
    body = "- {tool: read, with: {filePath: .env}, expect: denied, variants: true}"

    result = verdict(write_files(tmp_path, {"plugin.ts": module}), body)

    assert "read on `./.env`: allowed" in result.message


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ("[{prompt: Hi, expect: denied, variants: true}]", "does not go with `prompt`"),
        ("[{tool: Glob, expect: denied, variants: true}]", "needs a shell command or a file's path"),
        ("[{tool: Bash, with: {command: ls}, expect: {model: x}, variants: true}]", "needs the outcome"),
        (f"[{DELETE % ', variants: yes'}]", "must be true or false"),
        ("{variants: true, steps: [{prompt: Hi, expect: denied}]}", "needs a `tool` step"),
    ],
)
def test_variants_that_would_test_nothing_are_refused(body, said, tmp_path):
    write_files(
        hook_plugin(tmp_path, "PreToolUse", BY_TEXT), {"a.hookproof.yaml": f"scenarios:\n  it: {body}"}
    )

    with pytest.raises(UsageError, match=f"a.hookproof.yaml:2: .*{said}"):
        casts_in(str(tmp_path / "a.hookproof.yaml"))
