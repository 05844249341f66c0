"""Seeded random plugins come to the same in the simulated OpenCode and in the real one."""

import random
from pathlib import Path

import pytest
import yaml

from hookproof.engine.lab import Lab
from hookproof.hosts.opencode.host import OpenCodeHost
from hookproof.hosts.opencode.real import behaviours
from hookproof.hosts.opencode.real.host import RealHost, play_together
from hookproof.hosts.opencode.real.launch import ScenarioInHost

pytestmark = pytest.mark.real_host

CHANGES = yaml.safe_load(Path(__file__).with_name("combinations.yaml").read_text())
ENDINGS = {
    "return": "(input, output) => { CHANGE }",
    "resolve": "async (input, output) => { await Bun.sleep(1); CHANGE }",
    "return a value": 'async (input, output) => { CHANGE; return { ...output, text: "MARK_R" } }',
    "throw": '(input, output) => { CHANGE; throw new Error("MARK_E") }',
    "reject": 'async (input, output) => { CHANGE; await null; throw new Error("MARK_E") }',
    "late": "(input, output) => { setTimeout(() => { CHANGE }, 5000) }",
}
WEIGHTS = (3, 3, 1, 1, 1, 1)


def combination(dice):
    """One or two plugins in a module, which often share their hook."""
    pairs = [(hook, change) for hook, changes in CHANGES.items() for change in changes]
    chosen = [dice.choice(pairs)]
    if dice.random() < 0.6:
        chosen.append(
            dice.choice([p for p in pairs if p[0] == chosen[0][0]] if dice.random() < 0.6 else pairs)
        )
    exports, names = [], []
    for name, (hook, change) in zip("AB", chosen, strict=False):
        [ending] = dice.choices(list(ENDINGS), WEIGHTS)
        handler = ENDINGS[ending].replace("CHANGE", change.replace("$", f"MARK_{name}"))
        exports.append(f'export const {name} = async () => ({{ "{hook}": {handler} }})')
        names.append(f"{hook}: {change}, {ending}")
    hooks = " ".join(hook for hook, _ in chosen)
    steps = {
        "calls": [dice.choice(["bash", "bash", "mcp", "task"])]
        if "tool." in hooks or "shell" in hooks
        else [],
        "command": "command" in hooks,
        "compact": "compacting" in hooks or dice.random() < 0.1,
        "overflows": "autocontinue" in hooks,
        "untitled": dice.random() < 0.2,
        "again": True,
    }
    return {"id": " + ".join(names), "module": "\n".join(exports), **{k: v for k, v in steps.items() if v}}


def seen_in(trace):
    faults = (note for note in trace.notes if note.kind in ("lost", "rejected", "dropped"))
    result = behaviours.result_of(trace)
    # The title's request races a failure, and a change to the conversation that it is made from.
    if trace.noted("failed") or any(call.hook.endswith("messages.transform") for call in trace.calls):
        result["requests"] = result["requests"][sum(request.purpose == "title" for request in trace.model) :]
    return {
        **result,
        "steps": [(note["step"], note["how"]) for note in trace.noted("failed")],
        "ran": [note["tool"] for note in trace.noted("ran")],
        "faults": sorted({(note.kind, note.details.get("how") or note["hook"]) for note in faults}),
        "endings": sorted({(call.hook, call.ending) for call in trace.calls}),
    }


@pytest.mark.parametrize(
    ("seed", "count"), [(1, 120), (2, 120), pytest.param(3, 12, marks=pytest.mark.real_host_short)]
)
def test_the_two_hosts_agree(seed, count):
    dice = random.Random(seed)
    rows = [combination(dice) for _ in range(count)]
    with Lab("namespace") as lab:
        plays = [
            (behaviours.plugin_of(row, lab.sandboxes.folder()), behaviours.scenario_of(row)) for row in rows
        ]
        simulated = [OpenCodeHost(plugin, lab).play(scenario) for plugin, scenario in plays]
        real = play_together([ScenarioInHost(RealHost(plugin, lab), scenario) for plugin, scenario in plays])

    results = zip(rows, map(seen_in, simulated), map(seen_in, real), strict=True)
    disagreements = [
        f"{row}\n  {key}: simulated {one[key]}, real {other[key]}"
        for row, one, other in results
        for key in one
        if one[key] != other[key]
    ]
    assert not disagreements, "\n".join(disagreements)
