"""A trace can be stored, and judged later and elsewhere."""

import lzma
import os
import pickle

import pytest
from chores.stored_traces import PROJECT, check_with

from hookproof.engine.trace_store import TraceStore
from hookproof.sandbox.sandboxes import Sandboxes
from hookproof_fixtures.broken import examples_of
from support import needs_bun, needs_namespace


def findings(report, root):
    return [repr(result).replace(str(root), "") for target in report.targets for result in target.results]


@needs_namespace
@needs_bun
@pytest.mark.parametrize("contract", ["claude.stop.loop", "opencode.service.down", "mcp.wire.stdout"])
def test_stored_traces_give_the_same_results_with_no_sandbox(contract, tmp_path, monkeypatch):
    example = examples_of(contract)[0]
    first, second = (example.write(tmp_path / name, fixed=False) for name in ("first", "second"))
    played, kept = check_with(None, example, first)

    monkeypatch.setattr(Sandboxes, "open", None)
    judged, read = check_with(kept.as_bytes(), example, second)

    assert findings(judged, second) == findings(played, first)
    assert contract in {r.contract for t in judged.targets for r in t.results if r.status == "fail"}
    assert (kept.plays > 0, read.plays) == (True, 0)
    assert not any(bytes(path) in lzma.decompress(kept.as_bytes()) for path in (PROJECT, first))


@needs_namespace
def test_a_scenario_with_no_stored_trace_is_played(tmp_path):
    example = examples_of("claude.exit.crash")[0]
    report, store = check_with(TraceStore({}).as_bytes(), example, example.write(tmp_path, fixed=False))

    assert store.plays and report.verdict == "fail"


def test_a_file_that_names_anything_but_a_record_is_refused():
    with pytest.raises(pickle.UnpicklingError, match="getcwd is no part of a trace"):
        TraceStore({}, lzma.compress(pickle.dumps(os.getcwd)))
