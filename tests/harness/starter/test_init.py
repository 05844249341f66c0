"""`hookproof init`"""

import shutil
import subprocess

import pytest

from harness.scenarios.samples import EXAMPLES, OPENCODE, SERVER, SURFACES, as_json
from harness.scenarios.scripted import GUARD, hook_plugin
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
    assert check([root], suites=["scenarios"]).counts == {"pass": 1}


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
