"""A contract that has no host yet, and the sources that it can cite."""

from collections.abc import Callable

from hookproof.model.suite import Contract, Judge, Level
from hookproof_contracts.command_hooks.evidence import HookEvidence

HOST = "<host>"  # in a source, for the host's name and version


def contract(
    id: str,
    rule: str,
    *,
    source: str,
    level: Level = "fail",
    prepare: Callable[[HookEvidence], object] | None = None,
    pedantic: bool = False,
) -> Callable[[Judge[HookEvidence]], Contract[HookEvidence]]:
    """The id has no prefix. Each host's suite takes the contracts of a topic in the order of the file."""
    return lambda judge: Contract(id, level, rule, source, judge, prepare, pedantic)


def recorded(behaviour: str, kind: str) -> str:
    return f"{behaviour}, as recorded from {HOST}. Fault kind: {kind}."


def reported(kind: str) -> str:
    return f"Faults that plugin authors have reported. Fault kind: {kind}."
