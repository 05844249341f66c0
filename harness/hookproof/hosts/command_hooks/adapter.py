"""One version of one host, as the shared contracts and commands get it."""

from collections.abc import Callable
from dataclasses import dataclass

from hookproof.engine.lab import Lab
from hookproof.hosts.command_hooks.facts import HostFacts
from hookproof.hosts.command_hooks.host import HookHost
from hookproof.hosts.command_hooks.plugin import LoadedPlugin
from hookproof.model.results import Target


@dataclass(frozen=True)
class Adapter:
    facts: HostFacts
    load: Callable[[Target, HostFacts], LoadedPlugin]
    open_host: Callable[[LoadedPlugin, Lab], HookHost]
    runs_contracts_for_real: bool = True  # or else its real host plays only events and authors' scenarios
