"""A manager for CortexPrism's MCP plugins. The names in `__all__` are its whole Python surface."""

from typing import TYPE_CHECKING

from cortex_ref.memory.errors import CortexError
from cortex_ref.prism.errors import ServerError

if TYPE_CHECKING:
    from cortex_ref.prism.manager import Manager

__all__ = ["CortexError", "Manager", "ServerError"]


def __getattr__(name: str) -> object:
    if name != "Manager":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from cortex_ref.prism.manager import Manager  # late, since most commands only talk to the supervisor

    return Manager
