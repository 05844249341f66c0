"""Declare a contract of the manager as the steps that put it to the test."""

from collections.abc import Callable, Iterator

from hookproof import Finding
from hookproof_contracts.prism.manager.evidence import ManagerEvidence, Scenario
from hookproof_contracts.prism.manager.suite import SUITE
from hookproof_contracts.prism.names import GUIDE
from hookproof_contracts.promises import BrokenPromise


def scenario(id: str, rule: str, section: str) -> Callable[[Scenario], Scenario]:
    def register(steps: Scenario) -> Scenario:
        @SUITE.contract(id, rule, source=f"{GUIDE}: {section}.", prepare=lambda manager: manager.run(steps))
        def judge(manager: ManagerEvidence) -> Iterator[Finding]:
            try:
                manager.run(steps).result()
            except BrokenPromise as broken:
                yield Finding(str(broken), fix=f"make the manager keep this rule: {rule}")

        return steps

    return register
