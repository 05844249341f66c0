"""Each fixture that fails for a reason of the host's misbehaves in the real host, and its twin does not."""

import json
import re
import shlex
from dataclasses import replace
from pathlib import Path

import pytest
import yaml

from e2e.claude_code.driving import announcement, host_for, sent_to_the_model
from harness.scenarios.samples import SERVER
from hookproof import check
from hookproof.cli import _parser
from hookproof.common.volatile import steadied
from hookproof.engine.firing import Surroundings
from hookproof.fakes.http import Behaviour
from hookproof.hosts.claude_code.facts import FACTS
from hookproof.hosts.claude_code.host import SimulatedHost
from hookproof.hosts.command_hooks.fire_command import scenario_for
from hookproof.hosts.command_hooks.scenario import HookScenario, HookWorld, UserPermissions
from hookproof.model.activity import Ending
from hookproof.model.scenario import Event
from hookproof.sandbox.layouts import Layout
from hookproof_contracts.command_hooks.gathering.matching_events import witnesses
from hookproof_contracts.command_hooks.gathering.scenarios import TRIGGERING, Planner
from hookproof_fixtures.broken import examples
from support import each_example, write_files

# These fail for a reason that is not the host's: by contract, or by contract and name.
OTHER_REASONS = {
    "claude.limits.output": "the limit is hookproof's own",
    "claude.limits.processes": "the limit is hookproof's own",
    "claude.env.windows-only": "the operating system lacks the program",
    "claude.code.error": "no event reaches the line",
    "claude.output.unreached-answer": "no event reaches the line",
    "claude.settings.versioned-path": "the harm is in the user's file, which the host takes as it is",
    "claude.settings.overwritten": "the harm is in the user's file, which the host takes as it is",
}
PROBES = yaml.safe_load(Path(__file__).with_name("probes.yaml").read_text())
FAILING = [example for example in examples("claude_code") if example.status == "fail"]
OF_THE_HOST = [e for e in FAILING if not {e.contract, f"{e.contract}: {e.name}"} & OTHER_REASONS.keys()]


def probe_of(example):
    return PROBES.get(example.contract, {}).get(example.name, {})


def written(example, folder, *, fixed):
    """With the same probe in the broken plugin and in its twin."""
    root, probe = example.write(folder, fixed=fixed), probe_of(example)
    for file in (file for file in root.rglob("*") if file.is_file()):
        text = file.read_text(errors="surrogateescape")
        for old, new in probe.get("edit", ()):
            text = text.replace(old, new)
        text += f"\n{probe['append']}\n" if "append" in probe and file.stem == "hook" else ""
        if probe:
            file.write_text(text, errors="surrogateescape")
    return write_files(root, {"server.py": SERVER}) if "server" in probe else root


def scenario_that_shows(finding, hosts):
    """The finding's own `fire` command or, for one that needed no run, an event for each handler."""
    words = shlex.split(finding.rerun)
    if words[1] == "fire":
        arguments = _parser().parse_args(words[1:])
        scenario = scenario_for(FACTS, arguments, Surroundings.parse(arguments))
        world = replace(scenario.world, permissions=UserPermissions(answer="allow"))
        return replace(scenario, world=world, may_skip_steps=True)
    events = {repr(e): e for host in hosts for h in host.plugin.handlers for e in witnesses(h, host.plugin)}
    steps = [*events.values(), Event("PreToolUse", "Read"), Event("UserPromptSubmit")]
    return HookScenario(
        "wiring", steps, HookWorld(service=Behaviour("ok"), mcp_fakes={}), may_skip_steps=True
    )


def scenario_with_a_trigger(hosts):
    """Most guards are silent on ordinary input. The simulator finds an event on which the twins differ."""
    simulated = [SimulatedHost(host.plugin, host.lab) for host in hosts]
    planner = Planner(simulated[1], Layout.INSTALLED)
    for scenario in (s for s in planner.variations() if s.name in TRIGGERING):
        traces = [host.play(replace(scenario, left_out=frozenset())) for host in simulated]
        for ours, theirs in zip(*(trace.firings for trace in traces), strict=False):
            if (ours.outcome.effect, ours.outcome.model) != (theirs.outcome.effect, theirs.outcome.model):
                return HookScenario("trigger", [Event("SessionStart"), theirs.event], scenario.world)
    pytest.fail("no event tells the twins apart")


def outcomes(trace):
    """What both hosts must agree on."""
    return [
        (
            f.step,
            f.outcome.effect,
            len(f.outcome.model),
            sorted((r.completed.ending, bool(r.answer.error)) for r in f.runs),
        )
        for f in trace.firings
        if any(run.handler.type == "command" for run in f.runs)
    ]


def conduct(host, scenario, probe):
    """All that was seen of the plugin."""
    with host.session(scenario) as session:
        trace, loaded, places = host.play_in(session), announcement(session), session.driver.setting.places
        is_told = "model" in probe and probe["model"] in sent_to_the_model(session)
        messages = [message for exchange in session.driver.exchanges for _, message in exchange.messages]
    seen = {
        "model": is_told,
        "errors": sorted({m["hook_event"] for m in messages if m.get("outcome") == "error"}),
        "outcomes": outcomes(trace),
        "heard": [(d.audience, d.text[:3000]) for firing in trace.firings for d in firing.outcome.deliveries],
        "exits": [(run.completed.exit, run.completed.stderr[:200], run.exports) for run in trace.runs],
        "files": [str(change.path) for run in trace.runs for change in run.changes],
        "calls": [call.argv for run in trace.runs for call in run.notes.calls if call.argv[0] != "jq"],
        "requests": [(r.target, r.headers.get("authorization"), len(r.body) > 0) for r in trace.requests],
        "loaded": [loaded.get(key) for key in ("slash_commands", "agents", "mcp_servers", "plugin_errors")],
    }
    return trace, {key: steadied(places.masked(json.dumps(value))) for key, value in seen.items()}


@pytest.mark.real_host
@each_example(OF_THE_HOST)
def test_the_real_host_tells_the_broken_plugin_from_its_twin(example, lab, tmp_path):
    broken, twin = (host_for(written(example, tmp_path / str(n), fixed=n == 1), lab) for n in range(2))
    results = check([broken.plugin.target.root], only=[example.contract]).targets[0].results
    finding = next(result for result in results if result.status == "fail")
    scenario, probe = scenario_that_shows(finding, (broken, twin)), probe_of(example)
    scenario = replace(
        scenario,
        steps=[*map(Event, probe.get("before", ())), *scenario.steps],
        world=replace(scenario.world, env={**scenario.world.env, **probe.get("env", {})}),
    )
    trace, of_broken = conduct(broken, scenario, probe)

    unplayed = [step for step, _ in trace.unplayed]
    simulated = SimulatedHost(broken.plugin, lab).play(scenario)
    simulated = replace(
        simulated, firings=[f for f in simulated.firings if scenario.steps[f.step] not in unplayed]
    )
    assert outcomes(trace) == outcomes(simulated)
    if example.contract == "claude.input.unknown-field":
        field = re.search(r"`([\w.]+)`", finding.message)[1].rpartition(".")[2]
        assert trace.runs and all(f'"{field}":' not in json.dumps(run.payload) for run in trace.runs)
        return
    if "prints" in probe:
        assert probe["prints"] in [run.completed.stderr.strip() for run in trace.runs]
    twins_trace, of_twin = conduct(twin, scenario, probe)
    if of_broken == of_twin:
        scenario = scenario_with_a_trigger((broken, twin))
        (_, of_broken), (twins_trace, of_twin) = (
            conduct(broken, scenario, probe),
            conduct(twin, scenario, probe),
        )
    assert of_broken != of_twin
    assert {(run.completed.ending, run.answer.error) for run in twins_trace.runs} <= {(Ending.EXITED, None)}


def test_each_other_reason_names_a_fixture():
    assert OTHER_REASONS.keys() <= {name for e in FAILING for name in (e.contract, f"{e.contract}: {e.name}")}
    assert {(c, name) for c, probes in PROBES.items() for name in probes} <= {
        (e.contract, e.name) for e in FAILING
    }
