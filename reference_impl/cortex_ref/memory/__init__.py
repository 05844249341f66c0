"""Cortex memory: the store and its HTTP API, usable without a socket."""

from cortex_ref.memory.api import Api
from cortex_ref.memory.errors import CortexError
from cortex_ref.memory.messages import Request, Response
from cortex_ref.memory.observations import Filter
from cortex_ref.memory.store import Store

__all__ = ["Api", "CortexError", "Filter", "Request", "Response", "Store"]
