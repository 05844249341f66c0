"""Where a host looks for a plugin and for a project's hooks. Every command imports this."""

import json
import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from hookproof.model.results import Target
from hookproof.model.suite import Search

HOOKS = "hooks/hooks.json"
# By surface. Each of these hosts reads HOOKS, unless its manifest says otherwise.
MANIFESTS = {
    "claude-code": ".claude-plugin/plugin.json",
    "codex": ".codex-plugin/plugin.json",
    "copilot": ".github/plugin/plugin.json",
    "gemini": "gemini-extension.json",
    "cursor": ".cursor-plugin/plugin.json",
}
_ONLY_COPILOTS = re.compile(rb'"(bash|timeoutSec|userPromptSubmitted|agentStop)"\s*:')
_HOLDS_HOOKS = re.compile(rb'"hooks"\s*:')


def mentions(keys: re.Pattern[bytes], file: Path) -> bool:
    """By its text, so that a file which does not parse is still found, and reported."""
    try:
        return file.is_file() and bool(keys.search(file.read_bytes().replace(b"\0", b"")))
    except OSError:
        return False


def declared_hosts(root: Path) -> list[str]:
    found = [surface for surface, manifest in MANIFESTS.items() if os.path.exists(root / manifest)]
    return found + ["copilot"] * ("copilot" not in found and _has_a_bare_copilot_manifest(root))


def _has_a_bare_copilot_manifest(root: Path) -> bool:
    """Many formats have a plugin.json at the top. It is for Copilot if its hooks have Copilot's own keys."""
    if not os.path.isfile(root / "plugin.json"):  # a pipe of that name would never end
        return False
    with suppress(OSError, ValueError, AttributeError, RecursionError):
        named = json.loads((root / "plugin.json").read_bytes()).get("hooks")
        files = [named] if isinstance(named, str) else ["plugin.json", "hooks.json", HOOKS]
        return any(mentions(_ONLY_COPILOTS, root / file) for file in files)
    return False


@dataclass(frozen=True)
class HostLayout:
    surface: str
    settings: str  # a pattern for the files that hold a project's hooks, such as .codex/hooks.json
    is_declared_otherwise: Callable[[Path], bool] = lambda _: False  # than by its manifest
    other_marks: Sequence[str] = ()

    @property
    def manifest(self) -> str:
        return MANIFESTS[self.surface]

    @property
    def expected(self) -> str:
        return f"{self.manifest} or {self.settings}"

    @property
    def search(self) -> Search:
        marks = [self.manifest, self.settings, *self.other_marks]
        return Search(marks, is_a_package=lambda target: not target.entry)

    def settings_in(self, root: Path) -> list[Path]:
        return [file for file in sorted(root.glob(self.settings)) if mentions(_HOLDS_HOOKS, file)]

    def discover(self, path: str) -> Iterator[Target]:
        """A folder that is a plugin and a project gives both. The project is named by its settings."""
        given, folder = Path(path).resolve(), os.path.dirname(self.settings)
        if given.match(self.manifest) and given.is_file():
            yield Target(path, given.parents[self.manifest.count("/")], self.surface)
        elif given.match(HOOKS) and self.surface in declared_hosts(given.parents[1]):
            yield Target(path, given.parents[1], self.surface)
        elif given.match(self.settings) and mentions(_HOLDS_HOOKS, given):
            yield Target(path, given.parents[self.settings.count("/")], self.surface, given)
        elif given.match(folder) and (files := self.settings_in(root := given.parents[folder.count("/")])):
            yield Target(path, root, self.surface, files[0])
        elif given.is_dir():
            declared = declared_hosts(given)
            if is_own := self.surface in declared or self.is_declared_otherwise(given):
                yield Target(path, given, self.surface)
            if is_own or declared:
                path = os.path.join(path, folder)
            for file in self.settings_in(given)[:1]:
                yield Target(path, given, self.surface, file)
