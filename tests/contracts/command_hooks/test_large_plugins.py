"""Past the budget of runs, a scenario plays only the handlers that it concerns, and still finds faults."""

import pytest

from hookproof import check
from hookproof.engine.traces import Traces
from hookproof.report.formats import render
from hookproof_contracts.command_hooks.gathering import experiments
from hookproof_fixtures.broken import examples
from support import each_example, needs_namespace, plugin_with, problems

pytestmark = needs_namespace
OF_INPUTS = ("claude.input.", "claude.exit.", "claude.output.", "claude.install.", "claude.launch.")


@pytest.fixture(autouse=True)
def every_plugin_is_large(monkeypatch):
    monkeypatch.setattr(experiments, "FULL_RUNS", 0)


@each_example([e for e in examples("claude_code") if e.contract.startswith(OF_INPUTS)], one_in=12)
def test_a_fault_is_found_within_the_budget(example, tmp_path):
    report = check([example.write(tmp_path, fixed=False)], only=[example.contract])

    assert example.status in {result.status for result in report.targets[0].results}


def test_a_hook_is_spared_what_it_never_looks_at_unless_the_check_is_deep(tmp_path, monkeypatch):
    logs_the_tool = "jq -r .tool_name >/dev/null"
    plugin = plugin_with(
        tmp_path,
        {"PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": logs_the_tool}]}]},
    )
    runs, trace_of = [], Traces.trace_of
    monkeypatch.setattr(
        Traces, "trace_of", lambda *given: runs.extend((trace := trace_of(*given)).runs) or trace
    )

    usual = check([plugin])
    fewer = len(runs)
    deep = check([plugin], deep=True)

    assert fewer < (len(runs) - fewer) * 0.7
    assert problems(usual) == problems(deep) == []
    assert "--deep would try more" in render("text", usual)
    assert "--deep" not in render("text", deep)
