"""Made-up worlds: what must stay quiet, and the command that repeats a finding."""

import json
import shlex

import pytest

from hookproof_fixtures.broken import examples
from support import hookproof, needs_namespace

pytestmark = needs_namespace

SOUND = {
    "a crash that only our guess at a file causes": (
        "PreToolUse",
        """if os.path.exists("limits.json"):
    limits = json.load(open("limits.json"))
    print(limits["each"] / limits["all"], file=sys.stderr)""",
    ),
    "a decision that the user's file chooses": (
        "PreToolUse",
        """if os.path.exists("policy.json"):
    answer = {"hookEventName": "PreToolUse", "permissionDecision": json.load(open("policy.json"))["verdict"]}
    print(json.dumps({"hookSpecificOutput": answer}))""",
    ),
    "a guard that fails closed": (
        "PreToolUse",
        """try:
    json.load(sys.stdin)
except ValueError:
    sys.exit(2)""",
    ),
    "a name that is only probed for": (
        "Stop",
        """if os.environ.get("LEGACY") == "1":
    try:
        text = unicode
    except NameError:
        text = str""",
    ),
}


def world_results(root):
    report = json.loads(hookproof("check", root, "--only", "claude.world.*", "--format", "json").stdout)
    return report["targets"][0]["results"]


@pytest.mark.parametrize("name", SOUND)
def test_sound_code_is_reached_and_passes(name, tmp_path):
    event, code = SOUND[name]
    hook = {"type": "command", "command": 'python3 "${CLAUDE_PLUGIN_ROOT}/hooks/hook.py"'}
    files = {
        ".claude-plugin/plugin.json": '{"name": "sample"}',
        "hooks/hooks.json": json.dumps({"hooks": {event: [{"matcher": "WebSearch", "hooks": [hook]}]}}),
        "hooks/hook.py": f"import json, os, sys\n{code}\n",
    }
    for path, text in files.items():
        (tmp_path / path).parent.mkdir(exist_ok=True)
        (tmp_path / path).write_text(text)

    assert {result["status"] for result in world_results(tmp_path)} == {"pass"}


@pytest.mark.parametrize(
    ("contract", "sign"),
    [("rejected", "hookEventName"), ("ignored", "additionalContext"), ("blocks-on-error", "prompt_blocked")],
)
def test_the_rerun_command_lays_out_the_world(contract, sign, tmp_path):
    [example] = [each for each in examples("claude_code") if each.contract == f"claude.world.{contract}"]
    root = example.write(tmp_path, fixed=False)
    [found] = [result for result in world_results(root) if result["status"] in ("fail", "warn")]

    again = hookproof(*shlex.split(found["rerun"])[1:], "--format", "json")

    assert sign in again.stdout


@pytest.mark.parametrize("given", ["/no-such-folder/a=x", "../outside=x", "no-text"])
def test_a_file_outside_the_world_is_refused(given, tmp_path):
    root = examples("claude_code")[0].write(tmp_path, fixed=True)

    done = hookproof("fire", root, "Stop", "--file", given)

    assert done.returncode == 2
    assert "--file needs PATH=TEXT" in done.stderr
