"""The real host still does what is recorded, and the simulator what the real host does."""

import shutil
import subprocess
from pathlib import Path

import pytest

import cortex_ref
from e2e.claude_code.random_hooks import random_rows
from hookproof.engine.host_recordings import differences
from hookproof.hosts.claude_code import VERSION
from hookproof.hosts.claude_code.experiments import semantics
from hookproof.hosts.claude_code.experiments.probe_plugin import ProbePlugin
from hookproof.hosts.claude_code.host import SimulatedHost
from hookproof.hosts.claude_code.pinned import CLAUDE_CODE
from hookproof.sandbox.bubblewrap import bubblewrap
from support import hookproof

pytestmark = pytest.mark.real_host


def test_recording_the_pinned_version_again_changes_nothing(tmp_path):
    recorded = hookproof("hosts", "record", "claude-code", "--output", tmp_path)

    assert recorded.stdout.startswith(f"claude-code {VERSION}: 0 changes"), recorded.stdout + recorded.stderr
    assert len(list(tmp_path.glob("payloads/*.json"))) > 60 and len(list(tmp_path.glob("recordings/*"))) == 7


@pytest.mark.parametrize(
    "rows",
    [
        pytest.param(random_rows(1, 400), id="many"),
        pytest.param(
            random_rows(2, 12, {"UserPromptSubmit": 1, "PostToolBatch": 1}),
            id="few",
            marks=pytest.mark.real_host_short,
        ),
    ],
)
def test_random_answers_have_the_same_effects(rows, lab):
    real, simulated = (
        semantics.observe(ProbePlugin(lab), rows),
        semantics.observe(ProbePlugin(lab, SimulatedHost), rows),
    )

    assert list(differences(real, simulated)) == []
    assert len({row["observed"]["effect"] for row in real}) > 2


def test_the_reference_plugin_is_strictly_valid(tmp_path):
    shutil.copytree(Path(cortex_ref.__file__).with_name("plugins") / "claude-code", tmp_path / "plugin")
    claude = CLAUDE_CODE.find()
    argv = [*bubblewrap(tmp_path, [claude]), claude, "plugin", "validate", "--strict", tmp_path / "plugin"]
    validated = subprocess.run(argv, env={"HOME": str(tmp_path)}, capture_output=True, text=True)
    assert validated.returncode == 0, validated.stdout
