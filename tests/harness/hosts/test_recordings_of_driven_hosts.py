"""The simulated Codex, Copilot and Gemini do what the real ones were recorded to do."""

import pytest

from driven_hosts import bench, disagreements, each_host
from hookproof.engine.host_recordings import differences
from hookproof.engine.lab import Lab
from hookproof.hosts.command_hooks.experiments import loading, matchers, semantics


@pytest.fixture
def simulated(host):
    with Lab() as lab:
        yield bench(lab, host, simulated=True)


@each_host
def test_each_answer_has_the_recorded_effect(simulated):
    rows = simulated.pinned("semantics")

    assert disagreements(rows, semantics.observe(simulated, rows)) == []
    assert len({row["observed"]["effect"] for row in rows}) > 4


@each_host
def test_each_matcher_selects_what_it_was_recorded_to(simulated):
    rows = simulated.pinned("matchers")

    assert list(differences(rows, matchers.observe(simulated, rows))) == []
    assert {ran for row in rows for ran in row["observed"].values()} == {True, False}


@each_host
def test_the_recorded_hooks_load(simulated):
    rows = simulated.pinned("loading")

    assert list(differences(rows, [loading.predicted(simulated, row) for row in rows])) == []
    assert {len(row["observed"]) for row in rows} == {0, 1, 2}
