"""Declare a contract of the manager as the steps that put it to the test."""

from collections.abc import Callable

from hookproof_contracts.prism.manager.evidence import Scenario
from hookproof_contracts.prism.manager.suite import SUITE
from hookproof_contracts.prism.names import GUIDE
from hookproof_contracts.promises import stepwise


def scenario(id: str, rule: str, section: str) -> Callable[[Scenario], Scenario]:
    return stepwise(SUITE, id, rule, f"{GUIDE}: {section}.", "manager")
