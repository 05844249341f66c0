"""For a contract that is written as steps, each of which expects something."""

from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from hookproof import Finding, Suite

_Steps = TypeVar("_Steps")


class BrokenPromise(Exception):
    """The first broken promise ends a scenario, since later steps build on it."""


def expect(holds: object, otherwise: str) -> None:
    if not holds:
        raise BrokenPromise(otherwise)


def stepwise(suite: Suite[Any], id: str, rule: str, source: str, subject: str) -> Callable[[_Steps], _Steps]:
    """The suite's evidence has `run(steps)`, which plays them once and gives a future."""

    def register(steps: _Steps) -> _Steps:
        @suite.contract(id, rule, source=source, prepare=lambda evidence: evidence.run(steps))
        def judge(evidence: Any) -> Iterator[Finding]:
            try:
                evidence.run(steps).result()
            except BrokenPromise as broken:
                yield Finding(str(broken), fix=f"make the {subject} keep this rule: {rule}")

        return steps

    return register
