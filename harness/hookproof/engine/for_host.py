"""`--for HOST`: try a plugin on a host that it does not declare."""

from collections.abc import Sequence
from typing import Any

from hookproof.common.words import suggestion
from hookproof.engine.discovery import Found
from hookproof.engine.registry import hosts_of_command_hooks
from hookproof.engine.unchecked import Unchecked
from hookproof.model.errors import UsageError
from hookproof.model.results import Target
from hookproof.model.suite import Suite


def require_known(surface: str) -> None:
    if surface not in (known := hosts_of_command_hooks()):
        raise UsageError(
            f"--for takes one of {', '.join(known)}, not {surface!r}{suggestion(surface, known)}"
        )


def with_hosts(found: Sequence[Found], surfaces: Sequence[str], suites: Sequence[Suite[Any]]) -> list[Found]:
    """Those that a plugin declares come first, since the others are compared with them."""
    everything, hosts = list(found), hosts_of_command_hooks()
    readable = [(suite, target) for suite, target in found if not isinstance(target, Unchecked)]
    plugins = [(suite, target) for suite, target in readable if target.surface in hosts]
    for surface in dict.fromkeys(surfaces):
        require_known(surface)
        if readable and not plugins:
            raise UsageError(
                f"--for {surface} needs a plugin or a project with command hooks, and none was found"
            )
        for suite in suites:
            everything += ((suite, target) for target in _added(suite, plugins, surface))
    return everything


def _added(suite: Suite[Any], plugins: Sequence[Found], surface: str) -> list[Target]:
    """A suite that follows, as scenarios do, moves its own targets. A host takes each plugin once."""
    if suite.follows:
        return [*filter(None, (suite.on_host(target, surface) for own, target in plugins if own is suite))]
    added = []
    taken = {(target.root, bool(target.entry)) for own, target in plugins if own is suite}
    for target in (target for own, target in plugins if not own.follows):
        if (place := (target.root, bool(target.entry))) not in taken:
            taken.add(place)
            added.append(suite.on_host(target, surface))
    return [*filter(None, added)]
