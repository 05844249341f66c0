"""A loader for Agent Plugins 1.0.0. The names in `__all__` are its whole Python surface."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from cortex_ref.agent_plugins.loader import Loader
    from cortex_ref.agent_plugins.package import inspect

__all__ = ["Loader", "inspect"]


def __getattr__(name: str) -> object:
    # Late, since inspecting needs nothing of what loading imports.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{'loader' if name == 'Loader' else 'package'}"), name)
