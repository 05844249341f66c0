"""The suite that the topics add their contracts to, and the sources that they cite."""

from typing import TYPE_CHECKING

from hookproof import Suite, Target
from hookproof.engine.lab import Lab
from hookproof.hosts.opencode import HOST, SURFACE
from hookproof.hosts.opencode.discover import (
    CONFIG_FILES,
    PLUGIN_FOLDERS,
    TOOL_FOLDERS,
    USUAL_NAMES,
    discover,
    is_a_package,
    needs_no_naming,
)
from hookproof.hosts.opencode.lone_modules import is_a_lone_module
from hookproof.model.suite import Search
from hookproof_contracts.opencode_suite import OpenCodeSuite

if TYPE_CHECKING:
    from hookproof_contracts.opencode.evidence import OpenCodeEvidence
    from hookproof_contracts.opencode.scripted.player import OpenCodePlayer


_TOPICS = (
    "exports",
    "load",
    "keys",
    "names",
    "fields",
    "worktree",
    "lost",
    "output",
    "faults",
    "guards",
    "worlds",
    "service",
    "terminal",
    "client",
    "tools",
    "v2",
    "providers",
    "repeated",
    "unfinished",
    "other_session",
    "other_project",
    "state_files",
    "cost",
    "static",
)


def _evidence(target: Target, lab: Lab) -> "OpenCodeEvidence":
    from hookproof_contracts.opencode.untested import ReportingEvidence

    return ReportingEvidence(target, lab)


def _player(target: Target) -> "OpenCodePlayer":
    from hookproof_contracts.opencode.scripted.player import OpenCodePlayer

    return OpenCodePlayer(target)


SUITE: "Suite[OpenCodeEvidence]" = OpenCodeSuite(
    SURFACE,
    HOST,
    discover,
    _evidence,
    topics=[f"{__package__}.{t}" for t in _TOPICS],
    player=_player,
    search=Search(
        [*USUAL_NAMES, *CONFIG_FILES, "package.json", *PLUGIN_FOLDERS, *TOOL_FOLDERS],
        needs_no_naming,
        is_a_package,
        is_a_lone_module,
    ),
)
contract = SUITE.contract


def recorded(behaviour: str, kind: str) -> str:
    return f"{behaviour}, as recorded from {HOST}. Fault kind: {kind}."
