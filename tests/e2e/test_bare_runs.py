"""The floor of the gate's benchmark repeats the runs of both hosts, and notices a replay that strays."""

import runpy
from pathlib import Path

from hookproof import check
from support import needs_bun, needs_namespace

BENCHMARKS = Path(__file__).parents[2] / "benchmarks"


@needs_bun
@needs_namespace
def test_a_recorded_check_can_be_replayed_bare(tmp_path, monkeypatch):
    bare = runpy.run_path(str(BENCHMARKS / "bare_runs.py"))
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    with bare["recording"](tmp_path / "worlds") as scenarios:
        check([BENCHMARKS / "one-hook-plugin", BENCHMARKS / "opencode-plugin"])
    by_program = {Path(each.events[0][0].argv[0]).name[:3]: each for each in scenarios}
    replays = [bare["Replay"](scenario) for scenario in by_program.values()]
    bare["bare_seconds"](replays, [], 2)

    assert by_program.keys() == {"sh", "bun"}
    assert all(replay.is_faithful for replay in replays)
    replays[0].scenario.exits[0] = 99
    assert not replays[0].is_faithful
