"""`hookproof init`"""

import json
import shutil
import subprocess
import sys

import pytest

from harness.scenarios.samples import EXAMPLES, OPENCODE, SERVER, SURFACES, as_json
from harness.scenarios.scripted import GUARD, KEEPS_ENV_SAFE, hook_plugin
from hookproof import check
from support import hookproof, needs_bun, plugin_with, write_files

STARTER = "tests/starter.hookproof.yaml"
PLUGINS = {
    "context": lambda root: hook_plugin(root, "SessionStart", 'echo "Rules: \\"é\\" #$RANDOM"'),
    "skills": lambda root: plugin_with(
        root, {}, {"skills/tidy/SKILL.md": "---\ndescription: Tidies.\n---\n"}
    ),
    "opencode": lambda root: write_files(root, {".opencode/plugin/guard.ts": OPENCODE}),
    "prism": lambda root: write_files(root, {"server.py": SERVER, **as_json(SURFACES["prism"])}),
    "agent-plugin": lambda root: write_files(
        root, {"server.py": SERVER, **as_json(SURFACES["agent-plugin"])}
    ),
    "cortex-sdk": lambda root: shutil.copytree(EXAMPLES / "word-count", root),
}


def contents(root):
    return {path: path.read_bytes() for path in root.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "kind", [pytest.param(kind, marks=[needs_bun] * (kind == "opencode")) for kind in PLUGINS]
)
def test_the_starter_passes_on_every_surface(tmp_path, kind):
    root = PLUGINS[kind](tmp_path / "übung 练习")
    ran = hookproof("init", cwd=root)

    assert (ran.returncode, "does not pass" in ran.stdout) == (0, False), ran.stdout + ran.stderr
    assert check([root], suites=["scenarios"]).counts.keys() == {"pass"}


def test_a_server_needs_its_command(tmp_path):
    root = write_files(tmp_path, {"server.py": SERVER})

    assert "--mcp" in hookproof("init", cwd=root).stderr
    assert hookproof("init", "--mcp", "python3 server.py", cwd=root).returncode == 0
    assert check([root], suites=["scenarios"]).counts == {"pass": 1}
    assert '"--mcp", "python3 server.py"' in (root / "noxfile.py").read_text()


def test_it_overwrites_nothing_and_finds_a_plugin_below_the_top(tmp_path):
    hook_plugin(tmp_path / "plugin", "PreToolUse", GUARD)
    subprocess.run(["git", "init", "-q", write_files(tmp_path, {"noxfile.py": "# Mine\n"})], check=True)
    first = hookproof("init", cwd=tmp_path).stdout
    before = contents(write_files(tmp_path, {f"plugin/{STARTER}": "# Changed\n"}))

    assert f"wrote  plugin/{STARTER}" in first and "wrote  .github/workflows/hookproof.yml" in first
    assert "needs a `contracts` session in your noxfile.py" in first
    assert "wrote" not in hookproof("init", cwd=tmp_path).stdout
    assert (contents(tmp_path), before[tmp_path / "noxfile.py"]) == (before, b"# Mine\n")


def test_a_broken_plugin_gets_no_starter_that_hides_it(tmp_path):
    root = hook_plugin(tmp_path, "Stop", "exit 1")

    assert "does not pass yet" in hookproof("init", cwd=root).stdout
    assert check([root], suites=["scenarios"]).verdict == "fail"


def results_of(root, *flags):
    report = json.loads(
        hookproof("check", "--suite", "scenarios", "--format", "json", *flags, cwd=root).stdout
    )
    results = (result for target in report["targets"] for result in target["results"])
    return {result["contract"].rpartition(".")[2]: result["status"] for result in results}


def test_the_starter_expects_each_text_and_denial_and_fails_without_them(tmp_path):
    greeting = 'echo "$(date "+%A %B %N") $(tr -dc a-z </dev/urandom | head -c 20) Follow the house rules"'
    hooks = {"SessionStart": "start.sh", "PreToolUse": "guard.sh"}
    commands = {event: f'bash "${{CLAUDE_PLUGIN_ROOT}}/{name}"' for event, name in hooks.items()}
    root = plugin_with(tmp_path, commands, {"start.sh": greeting, "guard.sh": GUARD})
    hookproof("init", cwd=root)
    text, before = (root / STARTER).read_text(), results_of(root)

    assert "model: Follow the house rules\n" in text and "holds secrets" in text
    assert set(before.values()) == {"pass"}
    after = results_of(write_files(root, dict.fromkeys(hooks.values(), "exit 0")), "-k", "start and not Bash")
    assert {status for name, status in after.items() if name.startswith(("denies", "handles-a-s"))} == {
        "fail"
    }
    assert any(name.startswith("denies") for name in after) and len(after) < len(before)


@needs_bun
def test_the_starter_of_an_opencode_plugin_fails_without_its_denial(tmp_path):
    root = PLUGINS["opencode"](tmp_path)
    hookproof("init", cwd=root)
    write_files(root, {".opencode/plugin/guard.ts": OPENCODE.replace("throw new", "new")})

    assert "It holds secrets" in (root / STARTER).read_text()
    assert {status for name, status in results_of(root).items() if name.startswith("denies")} == {"fail"}


def test_a_silent_plugin_is_expected_to_write_its_file(tmp_path):
    root = hook_plugin(tmp_path, "Stop", 'echo stopped >>"$CLAUDE_PLUGIN_DATA/log"')
    hookproof("init", cwd=root)

    assert set(results_of(root).values()) == {"pass"}
    assert set(results_of(write_files(root, {"hook.sh": "exit 0"})).values()) == {"fail"}


def test_the_noxfile_takes_the_flags_of_the_docs(tmp_path):
    root = write_files(hook_plugin(tmp_path, "PreToolUse", GUARD), {STARTER: KEEPS_ENV_SAFE})
    hookproof("init", cwd=root)
    flags = ["-k", "keeps-env", "--strict", "--junitxml", "out.xml"]
    ran = subprocess.run([sys.executable, "-m", "nox", "-s", "contracts", "--", *flags], cwd=root)

    assert (ran.returncode, (root / "out.xml").read_text().count("<testcase")) == (0, 1)
    assert "matches no contract" in hookproof("check", "-k", "nothing-of-the-kind", cwd=root).stderr
    assert "-k takes words" in hookproof("check", "-k", "env safe", cwd=root).stderr
