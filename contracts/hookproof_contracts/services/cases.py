"""Short scripted sessions for suites that know what a plugin should do. Each is played at most once."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from dataclasses import KW_ONLY, dataclass
from typing import Any, Generic, TypeVar

from hookproof import Blocked, Target
from hookproof.diagnosis.needs import Need
from hookproof.engine.lab import Lab
from hookproof.fakes.http import Responder


@dataclass(frozen=True)
class Case:
    """A host's own kind adds its steps, variables and world."""

    name: str  # completes "With ..."; cases with one name are one case
    _: KW_ONLY
    is_down: bool = False
    mostly_waits: bool = False


Service = TypeVar("Service", bound=Responder)
OwnCase = TypeVar("OwnCase", bound=Case)
Played = TypeVar("Played")


class Cases(ABC, Generic[OwnCase, Played]):
    """The evidence of such a suite."""

    def __init__(self, target: Target, lab: Lab) -> None:
        self._path, self.lab = target.path, lab

    @abstractmethod
    def _work_for(self, case: OwnCase) -> Callable[[], Played]: ...

    def start(self, cases: Iterable[OwnCase]) -> None:
        for case in cases:
            self._start(case)

    def played(self, case: OwnCase) -> Played:
        return self._start(case).result()

    def _start(self, case: OwnCase) -> Future[Played]:
        label = f"{self._path}: {case.name}"
        return self.lab.start(label, self._work_for(case), key=case.name, mostly_waits=case.mostly_waits)


def refuse_needs(needs: Iterable[Need]) -> None:
    for need in needs:
        raise Blocked(f"The {need.kind} `{need.name}` is missing here, so this was not tested.", need.hint)


def playing(*cases: Case) -> Callable[[Cases[Any, Any]], None]:
    """A contract's `prepare`."""
    return lambda evidence: evidence.start(cases)
