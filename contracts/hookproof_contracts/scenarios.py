"""The suite of an author's own scenario files. It loads nothing more until it finds one."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hookproof import Suite, Target
from hookproof.engine.lab import Lab
from hookproof.engine.nested_plugins import not_passed_over
from hookproof.engine.registry import installed_suites
from hookproof.model.suite import Contract
from hookproof.scenarios.search import scenario_files

if TYPE_CHECKING:
    from hookproof.scenarios.suite import ScenarioEvidence


class _Scenarios(Suite["ScenarioEvidence"]):
    def host_for(self, target: Any) -> str:
        return str(target.casts[0].player.host)

    def contracts_for(self, target: Any) -> Sequence[Contract["ScenarioEvidence"]]:
        from hookproof.scenarios.suite import contracts_of

        return contracts_of(target)

    def on_host(self, target: Any, surface: str) -> Target | None:
        from hookproof.scenarios.suite import on_another_host

        return on_another_host(target, surface)

    def files_for(self, target: Any) -> Iterable[Path]:
        plugin = target.casts[0].target
        suites = (suite for suite in installed_suites() if not suite.follows and suite.applies(plugin))
        own = (s for s in suites if any(found.surface == plugin.surface for found in s.discover(plugin.path)))
        return [*target.files, *(file for suite in own for file in suite.files_for(plugin))]


def _discover(path: str) -> Iterable[Target]:
    if not (files := not_passed_over(path, list(scenario_files(path)))):
        return []
    from hookproof.scenarios.suite import targets_of

    return list(targets_of(path, files))


def _evidence(target: Target, lab: Lab) -> "ScenarioEvidence":
    from hookproof.scenarios.suite import ScenarioEvidence

    return ScenarioEvidence(target, lab)


SUITE = _Scenarios("scenarios", "the plugin's host", _discover, _evidence, follows=True)
