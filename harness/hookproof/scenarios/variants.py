"""`variants: true`: play a tool call again in its other spellings, each after the same earlier steps."""

from collections.abc import Iterator
from dataclasses import replace

from hookproof.engine.lab import Lab
from hookproof.guards.acts import Act
from hookproof.guards.spellings import joined, spellings, table
from hookproof.model.errors import CouldNotTest
from hookproof.model.results import Finding
from hookproof.scenarios.binding import BoundScenario
from hookproof.scenarios.judging import finding_at, play, title_of
from hookproof.scenarios.player import act_in, tools_of
from hookproof.scenarios.step_results import StepResult

_MOST_LISTED = 5


def findings(cast: BoundScenario, lab: Lab) -> Iterator[Finding]:
    """For a scenario whose own steps hold."""
    for number, step in enumerate(cast.script.steps):
        if cast.script.varies(step) and act_in(step, cast.player):
            yield from misses(cast, lab, number, step.expect["outcome"])


def misses(cast: BoundScenario, lab: Lab, number: int, outcome: str) -> Iterator[Finding]:
    """Every spelling must have that outcome. An approval must not cover a second command."""
    step, tools = cast.script.steps[number], tools_of(cast.player)
    seed = act_in(step, cast.player)
    assert seed and tools
    is_joined = outcome == "approved" and seed.kind == "run"
    acts = joined(seed, Act("run", table("seeds")["unsafe"][0])) if is_joined else spellings(seed, tools)
    results = {act: _played(cast, lab, number, act, seed) for act in acts}
    if seed.kind != "run":  # a plugin that leaves the shell alone has made no promise about it
        results = {act: result for act, result in results.items() if act.kind != "run" or result.ran}
    wrong = {act: r for act, r in results.items() if not _holds(r, outcome, is_joined=is_joined)}
    if unsure := next((result.unsure for result in wrong.values() if result.unsure), None):
        raise CouldNotTest(f"{title_of(step)}: {unsure}.")
    if wrong:
        wish = "no approval with a second command" if is_joined else f"`{outcome}` in every spelling"
        lines = [
            f"{tools.shown(act)}: {wrong[act].outcomes[0]}"
            for act in sorted(wrong, key=lambda act: len(tools.shown(act)))[:_MOST_LISTED]
        ]
        head = f"{title_of(step)}: Expected {wish}, but {len(wrong)} of {len(results)} differ."
        yield finding_at(cast, step.at, "\n".join([head, *lines]), "mend the guard, or leave out `variants`")


def _holds(result: StepResult, outcome: str, *, is_joined: bool) -> bool:
    if is_joined:
        return not {"approved", "crashes"} & {*result.outcomes}
    return outcome in result.outcomes or (outcome == "asks" and "denied" in result.outcomes)


def _played(cast: BoundScenario, lab: Lab, number: int, act: Act, seed: Act) -> StepResult:
    """In a sandbox of its own, since a guard may remember what it has stopped."""
    script, step, tools = cast.script, cast.script.steps[number], tools_of(cast.player)
    assert tools
    tool, arguments = tools.call_for(act)
    spec = {"tool": tool, "with": {**step.fields, **arguments} if act.kind == seed.kind else arguments}
    steps = (*script.steps[:number], replace(step, spec=spec))
    varied = replace(script, id=f"{script.id}, with {tools.shown(act)}", steps=steps)
    return play(replace(cast, script=varied), lab).steps[-1]
