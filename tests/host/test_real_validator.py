"""The real host's validator still says what was recorded."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

import cortex_ref
from hookproof.hosts.claude_code.facts import FOLDER
from hookproof.sandbox.isolation import bubblewrap
from support import write_files

pytestmark = pytest.mark.real_host
ROWS = json.loads((FOLDER / "recordings/loading.json").read_text())


def validate(home, *options):
    """With no network, an empty environment and a scratch home."""
    claude = Path(os.environ["HOOKPROOF_CLAUDE"])
    argv = [*bubblewrap(home, [claude]), claude, "plugin", "validate", *options, home / "plugin"]
    return subprocess.run(argv, env={"HOME": str(home)}, capture_output=True, text=True)


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row["id"])
def test_the_verdict_is_the_recorded_one(row, tmp_path):
    write_files(tmp_path / "plugin", row["files"])
    validated = validate(tmp_path)
    assert "Validating" in validated.stdout and validated.returncode == row["observed"]["validate"]


def test_the_reference_plugin_is_strictly_valid(tmp_path):
    shutil.copytree(Path(cortex_ref.__file__).with_name("plugins") / "claude-code", tmp_path / "plugin")
    validated = validate(tmp_path, "--strict")
    assert validated.returncode == 0, validated.stdout
