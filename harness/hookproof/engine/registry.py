"""The suites that are installed."""

from functools import cache
from importlib.metadata import entry_points
from typing import Any

from hookproof.model.suite import Contract, Suite


@cache
def installed_suites() -> tuple[Suite[Any], ...]:
    return tuple(
        point.load() for point in sorted(entry_points(group="hookproof.suites"), key=lambda p: p.name)
    )


def installed_contracts() -> dict[str, tuple[Suite[Any], Contract[Any]]]:
    """By id. A contract that several suites share is listed under its namesake, or else the last."""
    found: dict[str, tuple[Suite[Any], Contract[Any]]] = {}
    for suite in installed_suites():
        for contract in suite.load():
            if contract.id not in found or found[contract.id][0].name != contract.id.partition(".")[0]:
                found[contract.id] = suite, contract
    return found
