"""One cause is one result, however many places it has."""

from collections.abc import Hashable, Iterable
from dataclasses import replace

from hookproof.model.results import Result


def grouped(results: Iterable[Result]) -> list[Result]:
    """Call it after the waivers, each of which is for one place."""
    groups: dict[Hashable, list[Result]] = {}
    for result in results:
        cause = result.group or (result.message, result.fix)
        groups.setdefault((result.contract, cause, result.status, result.reason), []).append(result)
    return [replace(first, places=(first, *rest)) if rest else first for first, *rest in groups.values()]
