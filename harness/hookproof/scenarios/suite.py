"""Scenario files as a suite, whose contracts are the scenarios."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from hookproof.engine.lab import Lab
from hookproof.engine.unchecked import unchecked_at
from hookproof.model.errors import Blocked
from hookproof.model.results import Finding, Target
from hookproof.model.suite import Contract
from hookproof.scenarios import variants
from hookproof.scenarios.binding import BoundScenario, casts_in, on_host, player_on
from hookproof.scenarios.judging import finding_at, findings, play


@dataclass(frozen=True)
class Scripted(Target):
    """A plugin, with the scenarios about it."""

    casts: tuple[BoundScenario, ...] = ()

    @property
    def files(self) -> set[Path]:
        """Its scenario files, their snapshots, and whatever else a text in them may name."""
        return {
            Path(os.path.normpath(script.folder / name))
            for script in (cast.script for cast in self.casts)
            for name in (
                script.file.name,
                script.snapshots,
                *_texts(dict(script.world)),
            )
        }


def on_another_host(target: Scripted, surface: str) -> Scripted | None:
    """For `--for`: those of its scenarios that leave the host open."""
    open_casts = [cast for cast in target.casts if not cast.names_its_hosts]
    if not open_casts or surface == target.surface:
        return None
    host = player_on(open_casts[0].target, surface)
    return replace(target, surface=surface, casts=tuple(on_host(cast.written, host) for cast in open_casts))


def _texts(value: object) -> Iterator[str]:
    for item in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from [item] if isinstance(item, str) and item.strip("./") else _texts(item)


def targets_of(path: str, files: Sequence[str]) -> Iterator[Target]:
    """A file with a mistake stands for itself, and the others are still played."""
    by_plugin: dict[tuple[str, Path, str], dict[str, BoundScenario]] = {}
    for file in files:
        try:
            _add_casts(path, file, by_plugin)
        except Exception as error:
            yield unchecked_at(file, "scenarios", error)
    for (shown, root, surface), casts in by_plugin.items():
        yield Scripted(shown, root, surface, None, tuple(casts.values()))


def _add_casts(
    path: str, file: str, by_plugin: dict[tuple[str, Path, str], dict[str, BoundScenario]]
) -> None:
    for cast in casts_in(file):
        script, target = cast.script, cast.target
        # The same spelling as the other suites give, so that a report has one entry for the plugin.
        shown = path if os.path.realpath(target.path) == os.path.realpath(path) else target.path
        known = by_plugin.setdefault((shown, target.root, target.surface), {})
        if other := known.get(script.id):
            place = f"{other.script.document.file}:{other.script.document.line(other.script.at)}"
            raise script.refusal(
                script.at, f"the scenario at {place} has the same id, {script.id}; rename one"
            )
        known[script.id] = cast


class ScenarioEvidence:
    def __init__(self, _: Target, lab: Lab) -> None:
        self._lab = lab

    def start(self, cast: BoundScenario) -> Future[list[Finding]]:
        """Its findings need follow-ups and the stage's files, so they are made while it is played."""
        return self._lab.start(cast.script.id, partial(self._play, cast), key=cast.script.id)

    def _play(self, cast: BoundScenario) -> list[Finding]:
        if cast.misfit:
            message = f"It was not played, since {cast.misfit}."
            fix = "if that is meant, move it to a file whose `surface` leaves this host out"
            return [replace(finding_at(cast, cast.script.at, message, fix), status="skip")]
        try:
            found = list(findings(cast, self._lab, play(cast, self._lab)))
            return found or list(variants.findings(cast, self._lab))
        except Blocked as blocked:
            return [replace(finding_at(cast, cast.script.at, str(blocked), blocked.hint), status="blocked")]


def contracts_of(target: Scripted) -> list[Contract[ScenarioEvidence]]:
    def contract(cast: BoundScenario) -> Contract[ScenarioEvidence]:
        script = cast.script
        return Contract(
            script.id,
            "fail",
            script.name,
            script.document.file,
            judge=lambda evidence: evidence.start(cast).result(),
            prepare=lambda evidence: evidence.start(cast),
        )

    return list(map(contract, target.casts))
