"""The suites and hosts that are installed."""

from functools import cache
from importlib.metadata import entry_points
from typing import Any

from hookproof.engine.host_entry import HostEntry, RealProgram
from hookproof.model.suite import Contract, Suite


def _registered(group: str) -> tuple[Any, ...]:
    return tuple(point.load() for point in sorted(entry_points(group=group), key=lambda point: point.name))


@cache
def installed_suites() -> tuple[Suite[Any], ...]:
    return _registered("hookproof.suites")


@cache
def installed_hosts() -> tuple[HostEntry, ...]:
    return _registered("hookproof.hosts")


def hosts_of_command_hooks() -> list[str]:
    """The surfaces on which one plugin's hooks can be tried."""
    return [host.surface for host in installed_hosts() if host.starts_commands]


def real_programs() -> dict[str, RealProgram]:
    """By surface, for the hosts that `--host real` can run."""
    return {host.surface: host.real for host in installed_hosts() if host.real}


def installed_contracts() -> dict[str, tuple[Suite[Any], Contract[Any]]]:
    """By id. A contract that several suites share is listed under its namesake, or else the last."""
    found: dict[str, tuple[Suite[Any], Contract[Any]]] = {}
    for suite in installed_suites():
        for contract in suite.load():
            if contract.id not in found or found[contract.id][0].name != contract.id.partition(".")[0]:
                found[contract.id] = suite, contract
    return found
