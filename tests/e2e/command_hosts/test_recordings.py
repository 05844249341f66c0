"""The real Codex, Copilot and Gemini still do what is recorded, and the simulators what they do."""

import pytest

from driven_hosts import HOSTS, adapter_of, bench, disagreements, each_host, random_rows
from hookproof.engine.lab import Lab
from hookproof.hosts.command_hooks.experiments import semantics
from support import hookproof

pytestmark = pytest.mark.real_host
FEW = {"PreToolUse": 2, "UserPromptSubmit": 1}


@each_host
def test_recording_the_pinned_version_again_changes_nothing(host, tmp_path):
    folder = adapter_of(host).facts.folder
    recorded = hookproof("hosts", "record", host, "--output", tmp_path)

    assert recorded.stdout.startswith(f"{host} {folder.name}: 0 changes"), recorded.stdout + recorded.stderr
    assert (
        len(list(tmp_path.glob("payloads/**/*.json"))) > 30 and len(list(tmp_path.glob("recordings/*"))) == 3
    )


@pytest.mark.parametrize(
    ("host", "drawn"),
    [
        *(pytest.param(host, (1, 200), id=host) for host in HOSTS),
        pytest.param("codex", (3, 10, FEW), id="few", marks=pytest.mark.real_host_short),
    ],
)
def test_random_answers_have_the_same_effects(host, drawn):
    rows = random_rows(host, *drawn)
    with Lab(host="real") as lab:
        real, simulated = (
            semantics.observe(bench(lab, host, simulated=is_so), rows) for is_so in (False, True)
        )

    assert disagreements(real, simulated) == []
    assert len({row["observed"]["effect"] for row in real}) > 2
