"""`--for HOST`: try a plugin on a host that it does not declare."""

from collections.abc import Sequence
from typing import Any

from hookproof.common.words import suggestion
from hookproof.engine.discovery import Found
from hookproof.engine.registry import hosts_of_command_hooks
from hookproof.engine.unchecked import Unchecked
from hookproof.model.errors import UsageError
from hookproof.model.suite import Suite


def require_known(surface: str) -> None:
    if surface not in (known := hosts_of_command_hooks()):
        raise UsageError(
            f"--for takes one of {', '.join(known)}, not {surface!r}{suggestion(surface, known)}"
        )


def with_hosts(found: Sequence[Found], surfaces: Sequence[str], suites: Sequence[Suite[Any]]) -> list[Found]:
    """Those that a plugin declares come first, since the others are compared with them."""
    everything = list(found)
    for surface in dict.fromkeys(surfaces):
        require_known(surface)
        plugins = [
            t for _, t in found if t.surface in hosts_of_command_hooks() and not isinstance(t, Unchecked)
        ]
        if found and not plugins and not any(isinstance(target, Unchecked) for _, target in found):
            raise UsageError(
                f"--for {surface} needs a plugin or a project with command hooks, and none was found"
            )
        for suite in suites:
            taken = {t.root for s, t in found if s is suite and t.surface == surface and not suite.follows}
            for target in filter(None, (suite.on_host(each, surface) for each in plugins)):
                if target.root not in taken:
                    everything.append((suite, target))
                    taken.update([] if suite.follows else [target.root])
    return everything
