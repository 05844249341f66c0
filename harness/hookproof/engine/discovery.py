"""Which suites take which targets at a path, and below it."""

import os
from collections.abc import Sequence
from typing import Any

from hookproof.engine import unchecked
from hookproof.engine.nested_plugins import plugins_below
from hookproof.engine.registry import installed_hosts, installed_suites
from hookproof.engine.unchecked import Unchecked, unchecked_at
from hookproof.model.errors import UsageError
from hookproof.model.results import Target
from hookproof.model.suite import Suite

Found = tuple[Suite[Any], Target]

_ANY = "unknown"  # as a surface
_OTHER_FORMATS = (
    "manifest.json (CortexPrism); plugin.json (Agent Plugins); or manifest.toml or a .cpx (cortex-sdk). "
    "For an MCP server, use --mcp COMMAND_OR_URL"
)


class NothingFound(UsageError):
    """The path is gone, or holds no plugin."""


def suites_named(names: Sequence[str]) -> list[Suite[Any]]:
    known = sorted({suite.name for suite in installed_suites()})
    for name in names:
        if name not in known:
            raise UsageError(f"no suite is named {name!r}; installed: {', '.join(known)}")
    return [suite for suite in installed_suites() if not names or suite.name in names]


def found_at(path: str, suites: Sequence[Suite[Any]], by_name: bool) -> list[Found]:
    below, failed = dict[str, set[str]](), list[Unchecked]()
    try:
        below.update(plugins_below(path, lambda at, error: failed.append(unchecked_at(at, _ANY, error))))
    except Exception as error:
        return [(unchecked.SUITE, unchecked_at(path, _ANY, error))]
    finders = [suite for suite in suites if not suite.follows]
    known = [(suite, target) for suite in finders for target in _discovered(suite, path)]
    for nested, doubted in below.items():
        known += ((s, t) for s in finders for t in _discovered(s, nested) if t.surface not in doubted)
    # A suite's own search may pass over a plugin that is hidden, or in a submodule.
    known += ((s, t) for s in suites if s.follows for at in (path, *below) for t in _discovered(s, at))
    known = known or [(suite, target) for suite in suites for target in suite.search.last_resort(path)]
    found: list[Found] = []
    for suite, target in known:
        try:
            if isinstance(target, Unchecked):
                failed.append(target)
            elif by_name or suite.applies(target):
                found.append((suite, target))
        except Exception as error:
            failed.append(unchecked_at(target.path, target.surface, error))
    found += ((unchecked.SUITE, target) for target in failed)
    if known and not found:
        first_of_each = {target.surface: suite.name for suite, target in reversed(known)}
        options = " or ".join(f"--suite {name}" for name in reversed(first_of_each.values()))
        raise UsageError(f"{path} is checked only on request: add {options}")
    if not found:
        of_hosts = "".join(f"{host.expected} ({host.title}); " for host in installed_hosts())
        nothing = f"no plugin found at {path} or below it: expected {of_hosts}{_OTHER_FORMATS}"
        raise NothingFound(nothing if os.path.exists(path) else f"{path} does not exist")
    return found


def _discovered(suite: Suite[Any], path: str) -> list[Target]:
    try:
        return list(suite.discover(path))
    except Exception as error:
        return [unchecked_at(path, suite.name, error)]
