"""Contract tests for agent hooks and plugins.

The names in `__all__` are public. Those for adding a host are in `hookproof_contracts.host_api`.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from hookproof.engine.check import check
    from hookproof.model.errors import Blocked, CouldNotTest, NotExercised, UsageError
    from hookproof.model.results import Finding, Report, Result, Target, TargetReport, UntestedPart
    from hookproof.model.suite import Suite

__all__ = [
    "Blocked",
    "CouldNotTest",
    "Finding",
    "NotExercised",
    "Report",
    "Result",
    "Suite",
    "Target",
    "TargetReport",
    "UntestedPart",
    "UsageError",
    "check",
]


def __getattr__(name: str) -> object:
    # Late, because pytest imports this package into every run.
    for module in ("model.errors", "model.results", "model.suite", "engine.check") if name in __all__ else ():
        if found := getattr(import_module(f"{__name__}.{module}"), name, None):
            return found
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
