"""The simulated OpenCode does what the real one was recorded doing."""

import json

import pytest

from hookproof.engine.lab import Lab
from hookproof.hosts.opencode import facts, record
from hookproof.hosts.opencode.host import OpenCodeHost
from hookproof.hosts.opencode.real import behaviours
from support import needs_bun

pytestmark = needs_bun


@pytest.fixture(scope="module")
def lab():
    with Lab() as lab:
        yield lab


@pytest.mark.parametrize("row", behaviours.rows(), ids=lambda row: row["id"])
def test_each_recorded_behaviour(row, lab, tmp_path):
    trace = OpenCodeHost(behaviours.plugin_of(row, tmp_path), lab).play(behaviours.scenario_of(row))

    recorded = {key: row[key] for key in ("answers", "prompt", "notes", "requests") if key in row}
    assert behaviours.result_of(trace) == recorded


def test_the_order_and_the_fields_of_a_whole_session(lab, tmp_path):
    plugin = behaviours.project_with(tmp_path, record.RECORDER.read_text())
    seen = record.outline_of(record.printed_by(OpenCodeHost(plugin, lab).play(record.SESSION)))

    recorded = json.loads((facts.FOLDER / "recordings/session.json").read_text())
    assert seen["order"] == recorded["order"]
    assert set(seen["shapes"]) <= set(recorded["shapes"])
