"""The first scenarios. They expect what the plugin was seen to do, and each is kept only if it passes."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice, zip_longest
from pathlib import Path

from hookproof.common.volatile import steady_parts
from hookproof.common.words import excerpt, squash
from hookproof.engine.lab import Lab
from hookproof.model.errors import Blocked, NotExercised, UsageError
from hookproof.scenarios.binding import Candidate
from hookproof.scenarios.observed import is_telling, observe, scenario_text
from hookproof.scenarios.player import Notable, Noticing
from hookproof.scenarios.written import Table

_MOST_TRIES = 12
_MOST_NOTABLE = 24
_INPUTS_OF_A_DENIAL = 3
_EXAMPLES = {
    "tool": """
  # keeps .env safe:
  #   - tool: {write}
  #     with: {{{path}: .env}}
  #     expect: denied
""",
    "call": """
  # finds a note:
  #   - call: search
  #     with: {{query: hello}}
  #     expect: {{outcome: succeeds, model: hello}}
""",
}
_VERBS = {"denied": "denies", "asks": "asks about", "approved": "approves", "continues": "goes on after"}


def first_scenarios(candidate: Candidate, folder: Path, lab: Lab) -> tuple[str, list[str]]:
    """The text under `scenarios:`, and what its author should be told."""
    target, player = candidate
    names = ("write", "filePath") if target.surface == "opencode" else ("Write", "file_path")
    example = _EXAMPLES["call" if "call" in player.kinds else "tool"].format(write=names[0], path=names[1])
    obstacles: list[str] = []

    def passing(steps: Sequence[Table]) -> Iterator[Sequence[Table]]:
        try:
            seen = observe(steps, candidate, folder, lab)
        except (Blocked, NotExercised, UsageError) as error:
            obstacles.append(str(error))
            return
        obstacles.extend(faults := [*seen.crashes, *seen.obstacles])
        if seen.has_run and "expect" in seen.steps[-1] and not faults:
            yield [*steps[:-1], seen.steps[-1]]  # the others only lead to it

    try:
        notable = _distinct(list(player.noticed(lab))) if isinstance(player, Noticing) else []
    except (Blocked, NotExercised):
        notable = []  # the plain steps meet the same obstacle, and name it
    starters = list(islice(player.starters(), _MOST_TRIES))
    found = [steps for each in notable[:_MOST_NOTABLE] for steps in passing(each) if is_telling(steps[-1])]
    # And an everyday step, which a guard that denies everything would fail.
    plain = islice((steps for step in starters for steps in passing([step])), 1)
    has_texts_alone = found and not any("tool" in steps[-1] for steps in found)
    scenarios = _named([*found, *(() if has_texts_alone else plain)])
    if not scenarios:
        step = {**starters[0], "expect": "succeeds" if "list" in starters[0] else "allowed"}
        obstacle = next(iter(obstacles), "No step reached the plugin.")
        return scenario_text(_name(step), [step]) + example, [f"The starter does not pass yet: {obstacle}"]
    notes = []
    if not any(is_telling(steps[-1]) for steps in scenarios.values()):
        notes.append("The plugin was not seen to say or deny anything. Add a step that shows what it is for.")
    if (more := len(notable) - _MOST_NOTABLE) > 0:
        notes.append(f"The starter leaves out {more} more of the plugin's answers.")
    return "\n".join(scenario_text(*each) for each in scenarios.items()) + example, notes


def _distinct(notable: Sequence[Notable]) -> list[Sequence[Table]]:
    """One for each thing that the plugin said, and a few for each denial. Each event in turn."""
    by_event: dict[object, list[Notable]] = {}
    for each in notable:
        kept = by_event.setdefault((each.event, each.outcome.effect, each.steps[-1].get("tool")), [])
        alike = [other for other in kept if _say_the_same(each, other)]
        room = _INPUTS_OF_A_DENIAL if each.outcome.effect == "tool_denied" else 1
        if len(alike) < room and all(each.steps != other.steps for other in kept):
            kept.append(each)
    return [each.steps for each in chain(*zip_longest(*by_event.values())) if each]


def _say_the_same(*pair: Notable) -> bool:
    """Apart from the input that they quote."""
    quoted = squash(repr([each.steps[-1] for each in pair]))
    texts = ("\n".join([*each.outcome.model, *each.outcome.user]) for each in pair)
    one, other = ({squash(word) for part in steady_parts(text) for word in part.split()} for text in texts)
    return all(word in quoted for word in one ^ other)


def _named(found: Sequence[Sequence[Table]]) -> dict[str, Sequence[Table]]:
    """A scenario's id comes from the letters of its name."""
    named: dict[str, Sequence[Table]] = {}
    for steps in found:
        if not any(steps[-1] == other[-1] for other in named.values()):
            is_taken = squash(name := _name(steps[-1])) in map(squash, named)
            named[f"{name} ({len(named) + 1})" if is_taken else name] = steps
    return named


def _name(step: Table) -> str:
    (kind, subject), expect = next(iter(step.items())), step["expect"]
    if kind == "list":
        return f"offers its {subject}"
    verb = _VERBS.get(expect if isinstance(expect, str) else expect.get("outcome"), "handles")
    texts = [step["tool"]] if kind == "event" and "tool" in step else []
    texts += [value for value in step.get("with", {}).values() if isinstance(value, str)][:1]
    what = {"prompt": f"the prompt {subject}", "session": f"a session's {subject}"}.get(kind, str(subject))
    return excerpt(" ".join([verb, what, *texts, step.get("recording", "")]), 60)
