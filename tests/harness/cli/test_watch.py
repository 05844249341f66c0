"""`check --watch`"""

import json
import random
import sys

import pytest

from hookproof import check
from hookproof.engine.watching import Watching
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
