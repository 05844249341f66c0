"""The package works outside the checkout, from a wheel and from a git URL."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from harness.scenarios.manual import follow_the_tutorial

PROJECT = Path(__file__).parents[2]
ROOTS = ("harness", "contracts", "fixtures", "reference_impl")


def run(*argv, cwd):
    ran = subprocess.run(list(map(str, argv)), cwd=cwd, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stdout + ran.stderr
    return ran.stdout


@pytest.mark.installs
def test_an_installed_copy_has_every_file_and_passes_the_gate(tmp_path):
    """One test, since installing the dependencies is what takes the time."""
    run(sys.executable, "-m", "build", "--outdir", tmp_path / "dist", PROJECT, cwd=tmp_path)
    run(sys.executable, "-m", "venv", "venv", cwd=tmp_path)
    run("venv/bin/pip", "install", next(tmp_path.glob("dist/*.whl")), "nox", cwd=tmp_path)
    packages = next(tmp_path.glob("venv/lib/*/site-packages"))
    it_is_whole_and_checks_the_reference(tmp_path, packages)
    a_plugin_is_scaffolded_checked_packed_installed_and_called(tmp_path, packages)
    follow_the_tutorial(tmp_path / "another repository", tmp_path / "venv/bin")

    run("venv/bin/pip", "install", "--force-reinstall", "--no-deps", f"git+{PROJECT.as_uri()}", cwd=tmp_path)
    it_is_whole_and_checks_the_reference(tmp_path, packages)


def it_is_whole_and_checks_the_reference(folder, packages):
    for file in run("git", "ls-tree", "-r", "--name-only", "HEAD", *ROOTS, cwd=PROJECT).splitlines():
        installed = packages / file.partition("/")[2]
        assert installed.is_file(), file
        assert os.access(installed, os.X_OK) == os.access(PROJECT / file, os.X_OK), file
    plugins = [packages / "cortex_ref/plugins" / host for host in ("claude-code", "opencode")]
    only = [f"--only={glob}" for glob in ("claude.*", "opencode.*", "*.snapshot")]
    assert "PASS" in run(
        "venv/bin/hookproof", "check", "--strict", *plugins, "cortex-ref:mcp", *only, cwd=folder
    )
    assert "Example" in run("venv/bin/hookproof", "explain", "claude.stop.loop", cwd=folder)


def a_plugin_is_scaffolded_checked_packed_installed_and_called(folder, packages):
    def cortex(*arguments):
        return run("env", f"CORTEX_SDK_HOME={folder}/sdk", "venv/bin/cortex-ref", *arguments, cwd=folder)

    cortex("--new-process-plugin", "hello")
    for source, call, output in (
        ("cortex-plugin-hello", ("hello", "hello", '{"input": "é"}'), "é"),
        (packages / "cortex_ref/sdk/examples/native-c", ("native-c", "badge", "{}"), "Made a badge."),
    ):
        archive = cortex("plugin", "pack", source).strip()
        assert "PASS" in run("venv/bin/hookproof", "check", "--mcp-call", "*", source, archive, cwd=folder)
        cortex("plugin", "install", archive)
        assert json.loads(cortex("plugin", "call", *call))["output"] == output
