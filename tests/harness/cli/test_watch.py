"""`check --watch`"""

import json
import random
import sys

import pytest

from hookproof import check
from hookproof.engine.watching import Watching
from hookproof.hosts.command_hooks.host import HookHost
from support import Watcher, needs_namespace, plugin_with, write_files

ROOT = "${CLAUDE_PLUGIN_ROOT}"
ONLY = [
    "claude.exit.crash",
    "claude.output.*",
    "claude.launch.*",
    "claude.load.*",
    "claude.input.unknown-field",
]
SAYS = """echo '{"hookSpecificOutput": {"additionalContext": "Hello"}}'"""
HOOKS = {
    "SessionStart": f'bash "{ROOT}/start.sh"',
    "PreCompact": f'bash "{ROOT}/compact.sh"',
    "SessionEnd": f'python3 "{ROOT}/end.py"',
}
# Each file's sound form comes first. No script spells the name of what it loads or looks for.
FORMS = {
    "start.sh": [
        "cat >/dev/null",
        'touch "$CLAUDE_PLUGIN_DATA/flag"',
        "echo x >/tmp/flag",
        SAYS,
        "if true; th",
    ],
    "compact.sh": [
        'for f in "$CLAUDE_PLUGIN_ROOT"/lib/*; do . "$f"; done\n'
        'if [ -e "$CLAUDE_PLUGIN_DATA/flag" ] || [ -e /tmp/flag ]; then no-such-function; fi\n'
    ],
    "lib/a.sh": ["true", 'jq -e .sessionId || exit 0; echo \'{"systemMessage": "Hi"}\''],
    "lib/b.sh": [None, "echo '{\"continue\": 3}'"],
    "end.py": ["import importlib\nimportlib.import_module('hel' + 'per')\n"],
    "helper.py": [
        "import json, os\njson.load(open(os.path.dirname(__file__) + '/da' + 'ta'))\n",
        "raise KeyError('slip')\n",
    ],
    "data": ["{}", "{,"],
    ".claude-plugin/plugin.json": ['{"name": "probe"}', '{"name": "pro'],
    "hookproof.toml": ["format = 1", 'format = 1\n[env]\nPYTHONWARNINGS = "error"\nPYTHONSAFEPATH = "1"\n'],
}
EDITS = [(file, form) for file, forms in FORMS.items() for form in forms[1:]]


def verdicts(report):
    return [(target.results, target.untested, target.coverage) for target in report.targets]


def save(root, file, text):
    if text is None:
        (root / file).unlink(missing_ok=True)
    else:
        write_files(root, {file: text})
    return root / file


@needs_namespace
@pytest.mark.parametrize(("seed", "count"), [(1, 4), pytest.param(2, len(EDITS), marks=pytest.mark.thorough)])
def test_each_save_gets_the_verdicts_of_a_whole_check(tmp_path, seed, count):
    plugin_with(tmp_path, HOOKS, {file: forms[0] for file, forms in FORMS.items() if forms[0]})
    watching, undone = Watching(), []
    sound = verdicts(check([tmp_path], only=ONLY, watching=watching))
    for file, text in random.Random(seed).sample(EDITS, count):
        watching.saw([*(save(tmp_path, *edit) for edit in undone), save(tmp_path, file, text)])
        watched = verdicts(check([tmp_path], only=ONLY, watching=watching))
        assert watched == verdicts(check([tmp_path], only=ONLY)) != sound, (file, text)
        undone = [(file, FORMS[file][0])]


@needs_namespace
def test_only_what_a_save_concerns_is_played_again(tmp_path, monkeypatch):
    from hookproof.hosts.command_hooks import reused_runs

    files = {"start.sh": "true", "compact.sh": "true", "end.py": "import helper", "helper.py": "pass"}
    for name in ("edited", "other"):
        plugin_with(tmp_path / name, HOOKS, files)
    check([tmp_path], only=["claude.exit.crash"], watching=(watching := Watching()))
    started, run_together = set(), reused_runs.run_together

    def noting(box, commands):
        started.update(command.argv[-1] for command in commands)
        return run_together(box, commands)

    monkeypatch.setattr(reused_runs, "run_together", noting)
    watching.saw([save(tmp_path, "edited/helper.py", "1 / 0")])
    report = check([tmp_path], only=["claude.exit.crash"], watching=watching)
    assert started == {HOOKS["SessionEnd"]}
    assert [target.results[0].status for target in report.targets] == ["fail", "pass"]


GUARD = """case $(jq -r .tool_input.command) in *"rm -rf"*) echo "Ask first." >&2; exit 2 ;; esac\n"""
COUNTS = """cat >/dev/null
file="$CLAUDE_PLUGIN_DATA/count"
count=$(cat "$file" 2>/dev/null || echo 0)
echo $((count + 1)) >"$file"
"""
HIDDEN = f"cat >/dev/null\nif [ -f .notes/today.md ]; then\n  {SAYS}\nfi\n"


@needs_namespace
def test_exploration_guards_and_state_trials_keep_their_verdicts(tmp_path, monkeypatch):
    hooks = {"PreToolUse": f'bash "{ROOT}/guard.sh"', "PostToolUse": f'bash "{ROOT}/after.sh"'}
    hook_table = {
        event: [{"matcher": "Bash", "hooks": [{"type": "command", "command": command}]}]
        for event, command in hooks.items()
    }
    files = {"hooks/hooks.json": json.dumps({"hooks": hook_table}), "guard.sh": GUARD, "after.sh": HIDDEN}
    plugin_with(tmp_path, {}, files)
    opened, real = [], HookHost.opened
    monkeypatch.setattr(HookHost, "opened", lambda host, one: opened.append(one.name) or real(host, one))

    def checked(watching=None):
        opened.clear()
        report = check([tmp_path], watching=watching)
        return (
            verdicts(report),
            {r.contract for t in report.targets for r in t.results if r.status in ("fail", "warn")},
            set(opened),
        )

    _, found, played = checked(watching := Watching())
    assert {"claude.guard.spelling", "claude.world.rejected"} <= found
    assert {"made-up world", "other spellings"} <= played

    watching.saw([save(tmp_path, "after.sh", COUNTS)])
    watched, found, played = checked(watching)
    assert watched == checked()[0]
    assert "claude.state.lost-update" in found
    assert "other spellings" not in played


def test_it_tells_what_broke_and_outlasts_a_half_written_save(tmp_path):
    root = plugin_with(tmp_path / "plugin", {"Stop": "true"})
    sound, report = (root / "hooks/hooks.json").read_text(), root / "report.json"
    argv = [sys.executable, "-m", "hookproof", "check", "--watch", "--only", "claude.load.hooks"]

    def after(file, text):
        write_files(tmp_path, {"draft": text})
        (tmp_path / "draft").replace(root / file)
        return watcher.next_check()

    with Watcher([*argv, "--report", f"json={report}"], root) as watcher:
        assert "PASS" in watcher.next_check()
        assert "BROKE\nFAIL claude.load.hooks" in after("hooks/hooks.json", sound[:20])
        assert json.loads(report.read_text())["verdict"] == "fail"
        assert "hookproof.toml" in after("hookproof.toml", "hook_limit =").partition("hookproof: ")[2]
        assert "Nothing broke" in after("hookproof.toml", "hook_limit = 5")
        assert "MENDED claude.load.hooks" in after("hooks/hooks.json", sound)
    assert (watcher.returncode, watcher.last_words) == (130, "")
