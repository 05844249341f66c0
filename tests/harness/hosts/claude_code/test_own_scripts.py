"""The scripts that a plugin's commands run: finding them, and running them as the Bash tool would."""

import pytest

from hookproof.hosts.claude_code.discover import discover
from hookproof.hosts.claude_code.loading import load
from hookproof.hosts.command_hooks.own_scripts import own_scripts
from hookproof.hosts.command_hooks.scenario import RunScript
from hookproof.model.errors import CouldNotTest
from hookproof.model.scenario import Event
from support import needs_namespace, plugin_with, write_files

ROOT = "${CLAUDE_PLUGIN_ROOT}"


@pytest.mark.parametrize(
    ("file", "text", "commands"),
    [
        ("commands/a.md", f'Run `bash "{ROOT}/go.sh" "$ARGUMENTS"`.', [f'bash "{ROOT}/go.sh" "sample"']),
        ("commands/a.md", "!`sh $CLAUDE_PLUGIN_ROOT/go.sh $1`", [f"sh {ROOT}/go.sh sample"]),
        (
            "commands/a.md",
            f"---\nargument-hint: '[on|off]'\n---\n```!\nsh {ROOT}/go.sh $ARGUMENTS\n```",
            [f"sh {ROOT}/go.sh on"],
        ),
        (
            "commands/a.md",
            f"```bash\n# Either\nsh {ROOT}/go.sh <task> [--fast]\nsh {ROOT}/go.sh \\\n stop\n```",
            [f"sh {ROOT}/go.sh sample", f"sh {ROOT}/go.sh \\\n stop"],
        ),
        ("commands/a.md", "!`echo on > .mode`", ["echo on > .mode"]),
        ("commands/a.md", f"!`git status 2>/dev/null`. Read `{ROOT}/notes.md`, not `sh {ROOT}/gone.sh`.", []),
        ("skills/a/SKILL.md", "`sh ${CLAUDE_SKILL_DIR}/../../go.sh`", [f"sh {ROOT}/skills/a/../../go.sh"]),
        ("README.md", "```\n$ sh install.sh -y\nsh go.sh\n```", [f'cd "{ROOT}" && sh install.sh -y']),
        ("README.md", "`curl https://a.test/install.sh | sh`", [f'cd "{ROOT}" && bash install.sh']),
        ("README.md", "`npm run setup`", [f'cd "{ROOT}" && sh install.sh']),
        ("README.md", "`npx -y probe@latest -g`, `npx other`", [f'cd "{ROOT}" && node install.js -g']),
        ("README.md", "`sh uninstall.sh`, `sh install.sh --force`", []),
    ],
)
def test_the_scripts_that_are_found(file, text, commands, tmp_path):
    root = plugin_with(tmp_path, {"Stop": ":"})
    scripts = dict.fromkeys(["go.sh", "install.sh", "install.js", "uninstall.sh"], ":")
    package = '{"name": "probe", "bin": {"probe": "install.js"}, "scripts": {"setup": "sh install.sh"}}'
    write_files(root, {file: text, "notes.md": "", "package.json": package, **scripts})

    assert [found.step.command for found in own_scripts(load(next(discover(str(root)))))] == commands


@needs_namespace
def test_a_script_has_the_bash_tools_variables_and_its_changes_are_no_hooks(play, tmp_path):
    root = plugin_with(tmp_path, {"SessionStart": 'echo "export SET=yes" >>"$CLAUDE_ENV_FILE"', "Stop": ":"})
    script = RunScript(
        'echo "${CLAUDE_SESSION_ID} $CLAUDE_CODE_SESSION_ID $SET [$CLAUDE_PLUGIN_ROOT$CLAUDE_PROJECT_DIR]"\n'
        f'[ -d "{ROOT}/hooks" ] && touch made; exit 3'
    )
    trace = play(root, [Event("SessionStart"), script, Event("Stop")])

    [run], session = trace.script_runs, trace.runs[0].payload["session_id"]
    assert (run.completed.exit, run.completed.stdout) == (3, f"{session} {session} yes []\n")
    assert [change.path.name for change in run.changes] == ["made"]
    assert trace.runs[-1].changes == ()


def test_no_script_runs_unconfined(play, tmp_path):
    with pytest.raises(CouldNotTest, match="portable"):
        play(plugin_with(tmp_path, {"Stop": ":"}), [RunScript(":")], isolation="portable")
