"""Each experiment that was run in the real host, run again in the simulated one."""

import pytest

from hookproof.engine.host_recordings import differences
from hookproof.engine.lab import Lab
from hookproof.hosts.claude_code.experiments import semantics
from hookproof.hosts.claude_code.experiments.probe_plugin import ProbePlugin, pinned

ROWS = pinned("semantics")


@pytest.mark.parametrize("event", sorted({row["event"] for row in ROWS}))
def test_the_simulator_agrees_with_the_recording(event):
    recorded = [row for row in ROWS if row["event"] == event]
    with Lab() as lab:
        simulated = semantics.observe(ProbePlugin(lab), recorded)

    assert list(differences(recorded, simulated)) == []
    for real, row in zip(recorded, simulated, strict=True):
        if "merge-context-first-slow" in row["id"]:
            assert list(row["observed"]["model_saw"]) == list(real["observed"]["model_saw"])


def test_what_a_headless_session_tells_the_user_is_what_the_terminal_showed():
    seen_there = [row for row in ROWS if "shown_in_terminal" in row]
    assert len(seen_there) > 20
    assert [
        row["id"] for row in seen_there if bool(row["observed"]["user_saw"]) != row["shown_in_terminal"]
    ] == []
