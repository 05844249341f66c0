"""Which events each matcher selects. All of them are tried in one launch."""

from collections import defaultdict
from collections.abc import Sequence

from hookproof.hosts.command_hooks.experiments.bench import Bench
from hookproof.hosts.command_hooks.experiments.rows import Row
from hookproof.hosts.command_hooks.scenario import HookScenario, HookWorld, UserPermissions
from hookproof.model.scenario import Event


def observe(bench: Bench, rows: Sequence[Row]) -> list[Row]:
    """Under `observed`, a row has each tool or recording that it is tried on, and whether its hook ran."""
    hooks = defaultdict(list)
    for number, row in enumerate(rows):
        handler = {"type": "command", "command": f": {number}"}
        hooks[row["event"]].append({"matcher": row["matcher"], "hooks": [handler]})
    tried = list(dict.fromkeys((row["event"], value) for row in rows for value in row["observed"]))
    steps = [
        Event(event, value) if bench.facts.events[event].about_a_tool else Event(event, variant=value or None)
        for event, value in tried
    ]
    scenario = HookScenario("matchers", steps, HookWorld(permissions=UserPermissions(preapproved=True)))
    firings = bench.lab.start("matchers", lambda: bench.host(hooks).play(scenario)).result().firings
    ran = {(run.handler.command, tried[firing.step]) for firing in firings for run in firing.runs}
    return [
        {**row, "observed": {value: (f": {n}", (row["event"], value)) in ran for value in row["observed"]}}
        for n, row in enumerate(rows)
    ]
