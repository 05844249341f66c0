"""How the formats for people word a plugin's cost."""

from collections.abc import Iterator

from hookproof.common.words import counted
from hookproof.model.cost import MOMENTS, Costs


def by_moment(costs: Costs) -> Iterator[str]:
    """Such as "a prompt: 0.04 s, 3 processes, 1,200 characters (about 300 tokens)"."""
    for moment, cost in costs.items():
        processes = f"{cost.processes} process{'es' * (cost.processes != 1)}"
        tokens = f" (about {counted(cost.tokens, 'token')})" * bool(cost.tokens)
        context = counted(cost.characters, "character") + tokens
        yield f"{MOMENTS[moment]}: {cost.seconds:.2f} s, {processes}, {context}"
