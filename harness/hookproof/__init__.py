"""Contract tests for agent hooks and plugins. The names in `__all__` are the whole public Python surface."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from hookproof.core.check import check
    from hookproof.core.errors import Blocked, NotExercised, UsageError
    from hookproof.core.results import Finding, Report, Result, Target, TargetReport
    from hookproof.core.suite import Suite

__all__ = [
    "Blocked",
    "Finding",
    "NotExercised",
    "Report",
    "Result",
    "Suite",
    "Target",
    "TargetReport",
    "UsageError",
    "check",
]


def __getattr__(name: str) -> object:
    # Late, because pytest imports this package into every run.
    for module in ("errors", "results", "suite", "check") if name in __all__ else ():
        if found := getattr(import_module(f"{__name__}.core.{module}"), name, None):
            return found
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
