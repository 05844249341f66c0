"""The shared contracts, as the suite of one host."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from importlib import import_module
from threading import Lock
from typing import TYPE_CHECKING, Any

from hookproof import Suite, Target
from hookproof.engine.host_entry import HostEntry
from hookproof.engine.lab import Lab
from hookproof.model.suite import Contract

if TYPE_CHECKING:
    from hookproof.hosts.command_hooks.adapter import Adapter
    from hookproof_contracts.command_hooks.evidence import HookEvidence

_TOPICS = (
    "load",
    "wiring",
    "launch",
    "install_layout",
    "not_started",
    "environment",
    "platforms",
    "fields",
    "stdin",
    "ordinary",
    "output",
    "lost",
    "exits",
    "guards",
    "worlds",
    "timing",
    "timeouts",
    "service",
    "state",
    "lasting_state",
    "settings",
    "worktree",
    "limits",
    "cost",
    "transcript_cost",
    "unrun_lines",
)

# They rest on parts of a plugin, or on ways of the host, that are recorded only for Claude Code.
CLAUDE_CODE_ONLY = (
    *("load.frontmatter", "load.mcp", "load.misplaced", "wiring.not-run"),
    *("settings.*", "state.exported-variable", "output.worktree-path"),
)
# Topics that Claude Code has no need of, for `own_topics`.
UNLIKE_CLAUDE_CODE = {"fields": f"{__package__}.unset_folders", "lost": f"{__package__}.replaced_result"}


@dataclass
class _PrefixedSuite(Suite["HookEvidence"]):
    prefix: str = ""
    without: Sequence[str] = ()
    _is_loaded: bool = False
    _loading: Lock = field(default_factory=Lock)

    def on_host(self, target: Target, surface: str) -> Target | None:
        own = Target(target.path, target.root, surface, target.entry, is_undeclared=True)
        return own if surface == self.name else None

    def load(self) -> "list[Contract[HookEvidence]]":
        from hookproof_contracts.command_hooks.shared import HOST

        with self._loading:
            if not self._is_loaded:
                self.contracts[:0] = [
                    replace(
                        found, id=f"{self.prefix}.{found.id}", source=found.source.replace(HOST, self.host)
                    )
                    for topic in self.topics
                    for found in vars(import_module(topic)).values()
                    if isinstance(found, Contract) and not any(fnmatchcase(found.id, g) for g in self.without)
                ]
                self._is_loaded = True
        return self.contracts


def command_hook_suite(
    entry: HostEntry,
    version: str,
    prefix: str,
    adapter: "Callable[[], Adapter]",
    own_topics: Mapping[str, str] | None = None,
    **settings: Any,
) -> "Suite[HookEvidence]":
    """`own_topics` holds the host's own modules, each by the topic before it.

    `settings` are a `Suite`'s, and `without`: patterns for the shared contracts whose premise the host lacks.
    """

    def evidence(target: Target, lab: Lab) -> "HookEvidence":
        from hookproof_contracts.command_hooks.evidence import HookEvidence

        return HookEvidence(adapter(), target, lab)

    def player(target: Target) -> object:
        from hookproof_contracts.command_hooks.scripted.player import HookPlayer

        return HookPlayer(adapter(), target)

    own = own_topics or {}
    if unknown := own.keys() - _TOPICS:
        raise ValueError(f"no shared topic is named {min(unknown)!r}; there are: {', '.join(_TOPICS)}")
    topics = [module for topic in _TOPICS for module in (f"{__package__}.{topic}", own.get(topic)) if module]
    host = f"{entry.title} {version}"
    return _PrefixedSuite(
        entry.surface,
        host,
        entry.discover,
        evidence,
        topics=topics,
        player=player,
        is_only_simulated=lambda: not adapter().runs_contracts_for_real,
        prefix=prefix,
        **settings,
    )
