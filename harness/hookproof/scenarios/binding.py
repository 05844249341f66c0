"""Find the plugin and the surface that a scenario is about."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from hookproof.common.documents import Document
from hookproof.engine.config import read_config
from hookproof.engine.registry import hosts_of_command_hooks, installed_hosts, installed_suites
from hookproof.engine.server_targets import SURFACE as MCP
from hookproof.engine.server_targets import ServerTarget
from hookproof.model.errors import UsageError
from hookproof.model.results import Target
from hookproof.scenarios.mistakes import refuse_mistakes
from hookproof.scenarios.player import Player, as_played_by
from hookproof.scenarios.validation import refusal
from hookproof.scenarios.written import WrittenScenario, scripts_in
from hookproof.scenarios.yaml_file import read_yaml

Candidate = tuple[Target, Player]


@dataclass(frozen=True)
class BoundScenario:
    script: WrittenScenario
    target: Target
    player: Player
    written: WrittenScenario  # before it was given this host's names
    misfit: str = ""  # why this host, as one of several, cannot play it

    @property
    def names_its_hosts(self) -> bool:
        return "surface" in self.script.document.value

    @property
    def private_tag(self) -> str:
        return read_config(self.target.root).private_tag or "private"


def casts_in(file: str) -> list[BoundScenario]:
    """Raises UsageError, with the line, for any mistake in the file."""
    document = read_yaml(Path(file), file)
    scripts = list(scripts_in(document, Path(file).parent.resolve()))
    for script in scripts:
        if not script.expectations:
            raise script.refusal(script.at, f"`{script.name}` has no `expect`, so it could not fail")
    if isinstance(surface := document.value.get("surface"), list):
        hosts = [_candidates(document, each)[0] for each in surface]
        return [cast for script in scripts for cast in _on_each(script, hosts)]
    candidates = _candidates(document, surface)
    return [cast_of(script, candidates) for script in scripts]


def _on_each(script: WrittenScenario, hosts: Sequence[Candidate]) -> list[BoundScenario]:
    """What no host can play is a mistake."""
    casts = [on_host(script, host) for host in hosts]
    return casts if any(not cast.misfit for cast in casts) else [cast_of(script, hosts[:1])]


def on_host(script: WrittenScenario, host: Candidate) -> BoundScenario:
    try:
        return cast_of(script, [host])
    except UsageError as error:
        why = re.sub(rf"^{re.escape(script.document.file)}:\d+: ", "", str(error))
        return BoundScenario(script, *host, script, misfit=why)


def players_at(path: str, surface: str | None = None) -> list[Candidate]:
    found = [
        (target, suite.player(target))
        for suite in installed_suites()
        if suite.player
        for target in suite.discover(path)
        if (target.surface == surface if surface else suite.applies(target))
    ]
    if found or surface not in hosts_of_command_hooks():
        return found
    others = (target for target, _ in players_at(path) if target.surface in hosts_of_command_hooks())
    return [player_on(target, surface) for target in islice(others, 1)]


def player_on(target: Target, surface: str) -> Candidate:
    """For a host that the plugin need not declare."""
    return next(
        (own, suite.player(own))
        for suite in installed_suites()
        if suite.player and (own := suite.on_host(target, surface))
    )


def server_player(command: str, folder: Path) -> Candidate:
    target = ServerTarget(command, folder.resolve(), MCP, is_given=True)
    return target, next(s.player for s in installed_suites() if s.name == MCP and s.player)(target)


def nearest_players(folder: str, surface: str | None = None) -> list[Candidate]:
    return next(filter(None, (players_at(path, surface) for path in _upwards(folder))), [])


def cast_of(script: WrittenScenario, candidates: Sequence[Candidate]) -> BoundScenario:
    """A folder can hold several plugins. The steps usually fit only one, or else several of its hosts."""
    kinds = {step.kind for step in script.steps}
    fitting, refusals = [], []
    for target, player in [each for each in candidates if kinds <= set(each[1].kinds)] or candidates[:1]:
        try:
            refuse_mistakes(own := as_played_by(player, script), player)
            fitting.append(BoundScenario(own, target, player, script))
        except UsageError as error:
            refusals.append(error)
    later_hosts = [cast for cast in fitting if cast.target.surface in hosts_of_command_hooks()][1:]
    fitting = [cast for cast in fitting if cast not in later_hosts]
    if len(fitting) > 1:
        choices = " or ".join(cast.target.surface for cast in fitting)
        raise script.refusal(
            script.at, f"the steps fit more than one kind of plugin here; set `surface` to {choices}"
        )
    if not fitting:
        raise refusals[0]
    return fitting[0]


def _candidates(document: Document, surface: str | None) -> list[Candidate]:
    value, folder = document.value, os.path.dirname(document.file) or "."
    if "mcp" in value:
        if surface not in (None, MCP):
            raise refusal(document, ("surface",), "`mcp` names a server, whose surface is mcp")
        if not os.path.isdir(path := _joined(folder, value.get("plugin", "."))):
            raise refusal(document, ("plugin",), f"{path} is no folder for the server to run in")
        return [server_player(value["mcp"], Path(path))]
    kind = f"{surface} plugin" if surface else "plugin"
    if "plugin" not in value:
        if found := nearest_players(folder, surface) or _settings_in(_upwards(folder), surface):
            return found
        raise refusal(document, (), f"there is no {kind} around this file; name it with `plugin: PATH`")
    path = _joined(folder, value["plugin"])
    if os.path.exists(path) and (found := players_at(path, surface) or _settings_in([path], surface)):
        return found
    raise refusal(document, ("plugin",), f"there is no {kind} at {path}")


def _settings_in(folders: Iterable[str], surface: str | None) -> list[Candidate]:
    """Settings that start no code are no plugin by themselves, but a scenario can be about their rules."""
    names = [host.config_folder for host in installed_hosts() if host.config_folder]
    paths = (os.path.join(folder, name) for folder in folders for name in names)
    return next(filter(None, (players_at(path, surface) for path in paths if os.path.isdir(path))), [])


def _joined(folder: str, name: str) -> str:
    """As short as it can be spelled. Behind a link, `..` leads elsewhere than it seems to."""
    whole = os.path.join(folder, name.replace("\0", ""))
    short = os.path.normpath(whole)
    return short if os.path.realpath(short) == os.path.realpath(whole) else whole


def _upwards(folder: str) -> Iterator[str]:
    """As far as the repository reaches. The home folder's own settings are nobody's plugin under test."""
    yield folder
    while not os.path.exists(os.path.join(folder, ".git")):
        above = _joined(folder, "..")
        if Path(above).resolve() in (Path(folder).resolve(), Path.home().resolve()):
            return
        yield (folder := above)
