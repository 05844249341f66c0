"""Guards in whole plugins: several hooks together, the plugin's own scripts, and what costs no run."""

import pytest

from hookproof import check
from hookproof.engine.lab import Lab
from hookproof.engine.plan import plan
from support import needs_namespace, plugin_with

pytestmark = needs_namespace

READ = "#!/bin/bash\ncommand=$(jq -r .tool_input.command)\n"
ALLOW = """echo '{"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": "allow"}}'"""
STOP = '{ echo "Use the Write tool." >&2; exit 2; }'


def plugin(root, *scripts):
    files = {f"{number}.sh": f"{READ}{script}\nexit 0\n" for number, script in enumerate(scripts)}
    hooks = [{"type": "command", "command": f'"$CLAUDE_PLUGIN_ROOT/{name}"'} for name in files]
    return plugin_with(root, {"PreToolUse": [{"matcher": "Bash", "hooks": hooks}]}, files)


def result_of(root, contract):
    [result] = check([root], only=[f"claude.guard.{contract}"], isolation="namespace").targets[0].results
    return result


def test_a_redirect_inside_another_shell_is_missed(tmp_path):
    guard = f"""sed "s/['\\"].*//" <<<"$command" | grep -qE '(echo|printf) [^;]*> *[a-z]' && {STOP}"""

    result = result_of(plugin(tmp_path, guard), "spelling")

    assert result.status == "warn" and "lets `bash -c '" in result.message


def test_an_approval_that_another_hook_overrules_is_no_failure(tmp_path):
    approves = f'[[ $command == "git status"* ]] && {ALLOW}'
    stops = f"[[ $command == *[^a-z\\ ]* ]] && {STOP}"

    assert result_of(plugin(tmp_path, approves, stops), "approval").status == "pass"


def test_an_approval_of_the_plugins_own_scripts_is_found(tmp_path):
    root = "$(jq -r '.plugins[][0].installPath' ~/.claude/plugins/installed_plugins.json 2>/dev/null)"

    result = result_of(plugin(tmp_path, f'root={root} && [[ $command == "$root"/* ]] && {ALLOW}'), "approval")

    assert result.status == "fail" and "`<plugin>/0.sh; ./hookproof-deploy now`" in result.message


def test_a_hook_that_cannot_decide_costs_no_run(tmp_path):
    root, labels = (
        plugin(tmp_path, '[[ $command == *"git commit"* ]] && date >"$CLAUDE_PLUGIN_DATA/last"'),
        [],
    )
    with Lab("namespace", progress=labels.append) as lab:
        results = plan([str(root)], only=["claude.guard.*"])[0].run(lab).results

    assert {result.status for result in results} == {"skip"}
    assert labels and not [label for label in labels if "spellings" in label]


@pytest.mark.real_host
def test_the_real_host_shows_an_approval_that_spreads(tmp_path):
    root = plugin(tmp_path, f'[[ $command == "npm test"* ]] && {ALLOW}')

    [result] = check([root], only=["claude.guard.approval"], host="real").targets[0].results

    assert result.status == "fail"


def test_what_gets_past_several_if_rules_is_one_warning(tmp_path):
    rules = [{"type": "command", "if": f"Bash(git {verb} *)", "command": STOP} for verb in ("push", "rebase")]

    result = result_of(
        plugin_with(tmp_path, {"PreToolUse": [{"matcher": "Bash", "hooks": rules}]}), "spelling"
    )

    assert (result.status, len(result.places)) == ("warn", 2) and "`if`" in result.fix
