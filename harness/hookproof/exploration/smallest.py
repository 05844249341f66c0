"""Take from a world all that a fault does not need."""

from collections.abc import Callable

from hookproof.engine.budget import Budget
from hookproof.exploration.subject import Played, Subject, Visit


def smallest(
    subject: Subject[Played], visit: Visit[Played], shows_it: Callable[[Visit[Played]], bool], budget: Budget
) -> Visit[Played]:
    for slot in visit.world.settings:
        world = visit.world.having(slot, None)
        if (
            budget.take(subject.cost(visit, world))
            and (without := subject.play(visit, world))
            and shows_it(without)
        ):
            visit = without
    return visit
