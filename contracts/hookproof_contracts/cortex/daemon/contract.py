"""Declare a contract of the daemon."""

from collections.abc import Callable

from hookproof_contracts.cortex.daemon.evidence import Steps
from hookproof_contracts.cortex.daemon.suite import SUITE
from hookproof_contracts.promises import stepwise


def scenario(name: str, rule: str, source: str) -> Callable[[Steps], Steps]:
    return stepwise(SUITE, f"cortex.daemon.{name}", rule, source, "daemon")
