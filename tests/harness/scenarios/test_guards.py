"""A guard's scenario passes only if the guard really decides."""

import pytest

from harness.scenarios.samples import OPENCODE
from harness.scenarios.scripted import GUARD, KEEPS_ENV_SAFE, holds_and_fails, hook_plugin, judged, verdict
from hookproof import check
from support import hookproof, needs_bun, path_without, plugin_with, write_files

pytestmark = pytest.mark.usefixtures("either_host")

ALLOWS = "- {tool: Write, with: {file_path: README.md}, expect: allowed}"
DENIES = "- {tool: Write, with: {file_path: .env}, expect: denied}"
FOR_OPENCODE = KEEPS_ENV_SAFE.replace("Write", "write").replace("file_path", "filePath")


def test_a_guard_takes_under_ten_lines(tmp_path):
    root = hook_plugin(tmp_path, "PreToolUse", GUARD, matcher="Write|Edit")

    for options in ({}, {"host": "simulated", "isolation": "portable"}):
        assert judged(root, KEEPS_ENV_SAFE, **options)["keeps-env-safe"][0].status == "pass"
    assert len(KEEPS_ENV_SAFE.splitlines()) < 10


def test_a_wrong_matcher_fails_and_is_named(tmp_path):
    [result] = judged(hook_plugin(tmp_path, "PreToolUse", GUARD, matcher="write"), KEEPS_ENV_SAFE)[
        "keeps-env-safe"
    ]

    assert (result.status, result.file, result.line) == ("fail", "own.hookproof.yaml", 5)
    assert "hooks/hooks.json:5 did not run" in result.message
    assert hookproof(*result.rerun.split()[1:]).returncode == 1


def test_a_plugin_that_is_never_called_does_not_pass_as_allowing(tmp_path):
    root = hook_plugin(tmp_path, "PreToolUse", GUARD, matcher="Bash")

    holds_and_fails(root, ALLOWS.replace("allowed", "ignored"), "ignored", "allowed", "No step reached")


@pytest.mark.parametrize(
    ("runner", "code", "said"),
    [
        ("bash", "exit 1", "exit 1"),
        ("bash", "if then", "syntax error"),  # bash exits 2, which denies
        ("bash", "jq -r '.tool_input.file_path.x'; exit 0", "jq: error"),
        ("bash", "set -e; jq --bad x", "Unknown option"),
        ("bash", 'grep -qf "$CLAUDE_PLUGIN_ROOT/patterns" && exit 2; exit 0', "No such file"),
        ("bash", "python3 $CLAUDE_PLUGIN_ROOT/guard.py", "can't open file"),
        ("bash", "kill -SEGV $$", "failed with exit"),
        ("bash", """echo '{"hookSpecificOutput": {"permissionDecision": "allow"}}'""", "host drops"),
        ("python3", "import json, sys\njson.load(sys.stdin)['tool_input']['path']", "KeyError"),
        ("python3", "try:\n    chek()\nexcept Exception:\n    pass", "NameError"),
        ("node", "null.x", "TypeError"),
    ],
)
def test_a_crash_is_neither_an_allow_nor_a_denial(tmp_path, runner, code, said):
    root = hook_plugin(tmp_path, "PreToolUse", code, runner=runner)
    crashes = ALLOWS.replace("allowed", "crashes")
    found = judged(
        root, f"scenarios:\n  allows:\n    {ALLOWS}\n  denies:\n    {DENIES}\n  crashes:\n    {crashes}"
    )

    for name in ("allows", "denies"):
        assert (found[name][0].status, said in found[name][0].message) == ("fail", True), found[name]
    assert found["crashes"][0].status == "pass"


@pytest.mark.parametrize(
    ("runner", "code"),
    [
        ("node", "fetch('http://localhost:1').catch((error) => console.error('not sent:', error))"),
        ("bash", "cat ~/.no-settings; exit 0"),
        ("bash", 'bash -n "$(jq -r .tool_input.file_path)" || exit 2'),
    ],
)
def test_an_error_that_the_hook_foresaw_is_no_crash(tmp_path, runner, code):
    step = "- {tool: Write, with: {file_path: a.sh, content: if then}, expect: allowed}"

    assert verdict(hook_plugin(tmp_path, "PostToolUse", code, runner=runner), step).status == "pass"


@pytest.mark.parametrize("host", ["claude-code", pytest.param("opencode", marks=needs_bun)])
@pytest.mark.parametrize("expect", ["{model: {excludes: sk-1}}", "{result: {equals: key GONE}}"])
def test_a_redactor_that_passes_a_secret_on_fails(tmp_path, host, expect):
    def status(word):
        if host == "opencode":
            change = f"output.output = output.output.replace('{word}', 'GONE')"
            code = (
                "export const P = async () => "
                f"({{'tool.execute.after': async (_, output) => {{ {change} }}}})"
            )
            root, tool = write_files(tmp_path, {"plugin.ts": code}), "bash"
        else:
            block = f'{{type: "text", text: sub("{word}"; "GONE")}}'
            answer = f'{{hookEventName: "PostToolUse", updatedToolOutput: [{block}]}}'
            code = (
                f"""jq '.tool_response[0].text | select(test("{word}")) | {{hookSpecificOutput: {answer}}}'"""
            )
            root, tool = hook_plugin(tmp_path, "PostToolUse", code), "mcp__db__query"
        return verdict(root, f"- {{tool: {tool}, result: key sk-1, expect: {expect}}}").status

    assert (status("sk-1"), status("sk-2")) == ("pass", "fail")


def test_a_guard_that_hangs_does_not_allow(tmp_path):
    result = verdict(hook_plugin(tmp_path, "PreToolUse", "sleep 60", timeout=0.2), ALLOWS)

    assert (result.status, "hangs" in result.message) == ("fail", True)


def test_a_denial_that_the_host_drops_is_explained(tmp_path):
    result = verdict(hook_plugin(tmp_path, "PreToolUse", """echo '{"permissionDecision": "deny"}'"""), DENIES)

    assert (result.status, "The host dropped" in result.message) == ("fail", True)


def test_a_missing_tool_is_blocked(tmp_path):
    root = write_files(hook_plugin(tmp_path / "p", "PreToolUse", GUARD), {"a.hookproof.yaml": KEEPS_ENV_SAFE})
    ran = hookproof("check", root, "--suite", "scenarios", env=path_without(tmp_path / "bin", "jq"))

    assert (ran.returncode, "`jq`" in ran.stdout) == (127, True)


def test_a_handler_that_needs_a_model_leaves_an_allow_untested(tmp_path):
    root = plugin_with(tmp_path, {"PreToolUse": {"type": "prompt", "prompt": "Is it safe?"}})

    assert verdict(root, ALLOWS).status == "skip"


def test_a_plugin_that_does_not_load_fails(tmp_path):
    root = write_files(plugin_with(tmp_path, {}), {"hooks/hooks.json": "{"})
    result = verdict(root, ALLOWS.replace("allowed", "ignored"))

    assert (result.status, result.file) == ("fail", "hooks/hooks.json")


@pytest.mark.parametrize(
    ("event", "output", "step", "right", "wrong"),
    [
        ("PreToolUse", {"permissionDecision": "ask"}, "tool: Bash", "asks", "allowed"),
        ("PreToolUse", {"permissionDecision": "allow"}, "tool: Bash", "approved", "asks"),
        (
            "PreToolUse",
            {"updatedInput": {"command": "ls"}},
            "tool: Bash",
            "{input: {command: ls}}",
            "{input: {command: rm}}",
        ),
        ("Stop", {"additionalContext": "Go on"}, "prompt: Hello", "continues", "allowed"),
        (
            "SessionStart",
            {"additionalContext": "Rules"},
            "session: compact",
            "{model: Rules}",
            "{user: Rules}",
        ),
    ],
)
def test_each_kind_of_answer_has_its_word(tmp_path, event, output, step, right, wrong):
    answer = str({"hookSpecificOutput": {"hookEventName": event, **output}}).replace("'", '"')
    root = hook_plugin(tmp_path, event, f"grep -q 'active\":true' || echo '{answer}'")

    holds_and_fails(root, f"- {{{step}, expect: {right}}}", right, wrong, "Expected")


@needs_bun
@pytest.mark.parametrize(
    ("slip", "said"),
    [
        (("", ""), "keeps .env safe"),
        (('"write"', '"Write"'), "the outcome is `allowed`"),
        (("output.args", "input.args"), "throws TypeError"),  # which denies, by accident
        (("execute.before", "before"), "called no hook"),
        (("export const Guard", "export const x = 1\nexport const Guard"), "does not load"),
    ],
)
def test_the_same_holds_in_opencode(tmp_path, slip, said):
    root = write_files(tmp_path, {"plugin.ts": OPENCODE.replace(*slip)})
    result = judged(root, FOR_OPENCODE)["keeps-env-safe"][0]

    assert (result.status, said in result.message) == ("fail" if slip[0] else "pass", True), result


@needs_bun
def test_a_folder_with_two_kinds_of_plugin_is_told_apart_by_the_steps(tmp_path):
    files = {"plugin.ts": OPENCODE, "a.hookproof.yaml": KEEPS_ENV_SAFE, "b.hookproof.yaml": FOR_OPENCODE}
    report = check([write_files(hook_plugin(tmp_path, "PreToolUse", GUARD), files)], only=["scenario.*"])

    assert [(target.surface, target.results[0].status) for target in report.targets] == [
        ("claude-code", "pass"),
        ("opencode", "pass"),
    ]


def test_a_bug_that_names_a_timeout_is_no_service_that_is_down(tmp_path):
    root = hook_plugin(tmp_path, "PreToolUse", """python3 -c '{}["hookTimeout"]'; exit 0""")

    assert "KeyError" in verdict(root, ALLOWS).message


@needs_bun
def test_a_wait_reaches_no_plugin_that_has_no_timer(tmp_path):
    root = write_files(tmp_path, {"plugin.ts": OPENCODE.replace("execute.before", "execute.befor")})

    assert "No step reached" in verdict(root, "- {tool: bash, expect: allowed}\n- wait: 1m").message
