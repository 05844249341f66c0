"""All that a package needs to add a host of command hooks. The names in `__all__` are public.

Every command loads a host's registration. So the first two names are at hand, and the others are imported
when they are first used.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from hookproof.engine.host_entry import HostEntry
from hookproof_contracts.command_hooks.suite import command_hook_suite

if TYPE_CHECKING:
    from hookproof.hosts.command_hooks.adapter import Adapter
    from hookproof.hosts.command_hooks.answer import Answer
    from hookproof.hosts.command_hooks.facts import HostFacts
    from hookproof.hosts.command_hooks.fire_command import commands_of
    from hookproof.hosts.command_hooks.host import HookHost
    from hookproof.hosts.command_hooks.plugin import LoadedPlugin
    from hookproof.hosts.command_hooks.session import EventOrder
    from hookproof.model.scenario import Event

__all__ = [
    "Adapter",
    "Answer",
    "Event",
    "EventOrder",
    "HookHost",
    "HostEntry",
    "HostFacts",
    "LoadedPlugin",
    "command_hook_suite",
    "commands_of",
]
_MODULES = ("adapter", "answer", "facts", "fire_command", "host", "plugin", "scenario", "session")


def __getattr__(name: str) -> object:
    for module in _MODULES if name in __all__ else ():
        if found := getattr(import_module(f"hookproof.hosts.command_hooks.{module}"), name, None):
            return found
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
