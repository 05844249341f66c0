"""How much a hook depends on a name, from its runs with and without it, and what that deserves."""

from collections import Counter
from collections.abc import Sequence
from enum import IntEnum, auto

from hookproof.model.results import Status
from hookproof_contracts.command_hooks.gathering.observations import Observation


class Effect(IntEnum):
    """Of giving the hook what it reads, from the least."""

    NONE = auto()
    DIFFERS = auto()  # it does something else, or less
    SHOWS = auto()  # the value appears in what it says, writes, sends or starts
    ACTS = auto()  # it does something that it otherwise leaves undone
    CURES = auto()  # without it, the hook breaks


def compare(given: Observation, without: Sequence[Observation], value: set[str], names: set[str]) -> Effect:
    """`value` holds the words of what was given, and `names` those of the name and its decoy."""

    def text(observation: Observation) -> Counter[str]:
        """Numbers are left out, since they count milliseconds and bytes."""
        return Counter({w: n for w, n in observation.words.items() if w not in names and not w.isdigit()})

    if given.is_broken:
        return Effect.NONE  # the value was not of the kind that it expects
    if all(other.is_broken for other in without):
        return Effect.CURES
    if any(other.acts != without[0].acts for other in without):
        return Effect.NONE
    if given.acts - without[0].acts:
        return Effect.ACTS
    if any(
        len(word) > 2 and all(given.words[word] > other.words[word] for other in without) for word in value
    ):
        return Effect.SHOWS
    is_steady = all(text(other) == text(without[0]) for other in without)
    differs = given.acts != without[0].acts or (is_steady and text(given) != text(without[0]))
    return Effect.DIFFERS if differs else Effect.NONE


def status_for(
    effect: Effect, *, has_a_real_name: bool, reads_that_too: bool, has_other_means: bool
) -> Status:
    """What a read deserves. Without a real name that it stands for, the trial's values were guesses."""
    if effect == Effect.CURES:
        return "fail"
    if reads_that_too and effect < Effect.SHOWS:
        return "pass"
    if effect == Effect.NONE:
        # The branch that needs it may not have run.
        return "warn" if has_a_real_name and not has_other_means else "pass"
    is_a_loss = effect > Effect.DIFFERS or has_a_real_name
    return "fail" if is_a_loss and not has_other_means else "warn"


def with_outcome(fix: str, effect: Effect) -> str:
    """It goes with the fix, since a waiver is matched by the message."""
    outcome = {
        Effect.DIFFERS: "the hook behaves differently when it has the value",
        Effect.ACTS: "without the value, the hook skips its work",
        Effect.CURES: "without the value, the hook crashes",
    }.get(effect)
    return f"{fix}; {outcome}" if outcome else fix
