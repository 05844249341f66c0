"""The suite, and how it finds its targets."""

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from hookproof import Suite, Target
from hookproof.engine.lab import Lab
from hookproof.engine.registry import installed_suites
from hookproof.engine.server_targets import ServerTarget
from hookproof.model.suite import Search
from hookproof_contracts.agent_plugins.names import CONFIG, HOST, MANIFEST

if TYPE_CHECKING:
    from hookproof_contracts.agent_plugins.evidence import PackageEvidence


_NAMES_THE_FORMAT = re.compile(rb"(?i)schema\W{1,20}(https?\W{1,6})?(www\.)?agent-?plugins\.org")
_NAMES_A_FORMAT = re.compile(rb"\$schema\W{1,20}https?:")
_FIELDS = {
    *("$schema", "name", "version", "description", "author"),
    *("homepage", "repository", "license", "keywords", "extensions"),
}
_MOST_READ = 2 * 1024**2


def _discover(path: str) -> Iterator[Target]:
    folder = (os.path.dirname(path) or ".") if os.path.basename(path) == MANIFEST else path
    if os.path.basename(os.path.abspath(folder)) == ".claude-plugin" or not os.path.exists(path):
        return
    if os.path.lexists(os.path.join(folder, MANIFEST)) or _NAMES_THE_FORMAT.search(_start(folder, CONFIG)):
        yield ServerTarget(path, Path(folder).resolve(), "agent-plugin")


def _names_the_format(target: Target) -> bool:
    return any(_NAMES_THE_FORMAT.search(_start(target.root, name)) for name in (MANIFEST, CONFIG))


def _needs_no_naming(target: Target) -> bool:
    return _names_the_format(target) or any(os.path.exists(target.root / name) for name in ("skills", CONFIG))


def _is_meant_for_us(target: Target) -> bool:
    """Grafana, Copilot CLI and many other tools have a plugin.json too."""
    if _names_the_format(target):
        return True
    text = _start(target.root, MANIFEST)
    try:
        fields = json.loads(text)
    except (ValueError, RecursionError):
        fields = None
    if _NAMES_A_FORMAT.search(text) or (isinstance(fields, dict) and not fields.keys() <= _FIELDS):
        return False
    others = (suite for suite in installed_suites() if suite is not SUITE and not suite.follows)
    return not any(suite.applies(found) for suite in others for found in suite.discover(target.path))


def _start(folder: str | Path, name: str) -> bytes:
    """Without NUL bytes, so that UTF-16 is recognised. A pipe is not opened."""
    try:
        if os.path.isfile(path := os.path.join(folder, name)):
            with open(path, "rb") as file:
                return file.read(min(os.path.getsize(path), _MOST_READ)).replace(b"\0", b"")
    except OSError:
        pass  # the contracts say why
    return b""


def _evidence(target: Target, lab: Lab) -> "PackageEvidence":
    from hookproof_contracts.agent_plugins.evidence import PackageEvidence

    return PackageEvidence(target, lab)


def _player(target: Target) -> object:
    from hookproof_contracts.agent_plugins.player import player_for

    return player_for(target)


class _PackageSuite(Suite["PackageEvidence"]):
    def files_for(self, target: Target) -> Iterator[Path]:
        from cortex_ref.agent_plugins.package import inspect
        from hookproof_contracts.mcp.reach import files_behind

        for entry in inspect(target.root).servers.values():
            if entry["type"] == "stdio":
                yield from files_behind(target.root, [entry["command"], *entry.get("args", ())])


SUITE: "Suite[PackageEvidence]" = _PackageSuite(
    "agent-plugin",
    HOST,
    _discover,
    _evidence,
    _is_meant_for_us,
    topics=[
        f"{__package__}.{topic}" for topic in ("manifest", "layout", "skills", "config", "secrets", "running")
    ],
    player=_player,
    search=Search([MANIFEST, CONFIG], _needs_no_naming),
)
