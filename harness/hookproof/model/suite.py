"""Contracts, and the suites that hold them."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from importlib import import_module
from pathlib import Path
from typing import Any, Generic, Literal, TypeVar

from hookproof.model.errors import CouldNotTest, NotExercised
from hookproof.model.results import Finding, Result, SkipCause, Target

Evidence = TypeVar("Evidence")
Judge = Callable[[Evidence], Iterable[Finding]]
Level = Literal["fail", "warn", "blocked"]


@dataclass(frozen=True)
class Contract(Generic[Evidence]):
    id: str
    level: Level
    rule: str
    source: str
    judge: Judge[Evidence]
    # Starts all that `judge` reads. To plan follow-ups it may `yield`, and goes on once all work has ended.
    prepare: Callable[[Evidence], object] | None = None
    is_pedantic: bool = False  # it is seldom useful, so it runs only with --pedantic or by its exact id

    def results(self, evidence: Evidence) -> list[Result]:
        """One result per finding, or a single `pass` or `skip`."""
        results: dict[Result, None] = {}
        try:
            for found in self.judge(evidence):
                results[self._result_of(found)] = None
        except NotExercised as reason:
            cause: SkipCause = "untested" if isinstance(reason, CouldNotTest) else "not-applicable"
            return [*results] or [Result(self.id, "skip", str(reason), cause=cause)]
        return [*results] or [Result(self.id, "pass", self.rule)]

    def _result_of(self, found: Finding) -> Result:
        status = found.status or self.level
        result = Result(self.id, status, found.message, found.file, found.line, found.fix, found.rerun)
        cause: SkipCause | None = "untested" if status == "skip" else None
        return replace(result, cause=cause, group=found.group, edits=found.edits)


@dataclass(frozen=True)
class Search:
    """How a suite's plugins are found below the folder that the user named."""

    marks: Sequence[str] = ()  # a folder is tried if it holds one of these paths, or their first part
    is_sure: Callable[[Target], bool] = lambda _: True  # nobody has said that it is meant for this host
    is_a_package: Callable[[Target], bool] = lambda _: True  # and no project, which may hold anything
    is_a_lone_file: Callable[[Path], bool] | None = None  # for a plugin that is one file, outside any package
    # Where the first mark lists plugins: from its folder and content, their folders and what it says of each.
    members: Callable[[Path, bytes], Mapping[Path, object]] | None = None
    last_resort: Callable[[str], Iterable[Target]] = lambda _: ()  # asked of a path where nothing is found


@dataclass
class Suite(Generic[Evidence]):
    """Contracts for one surface. `study` gathers the evidence once, and each contract only judges it."""

    name: str
    host: str
    discover: Callable[[str], Iterable[Target]]
    study: Callable[[Target, Any], Evidence]  # given the target and a lab
    applies: Callable[[Target], bool] = lambda _: True  # asked unless the suite is chosen by name
    contracts: list[Contract[Evidence]] = field(default_factory=list)
    topics: Sequence[str] = ()  # modules that register contracts, in the order in which reports list them
    follows: bool = False  # it adds to plugins that other suites find, and searches the folders below a path
    player: Callable[[Target], Any] | None = None  # gives the `Player` for authors' scenarios on a target
    is_only_simulated: Callable[[], bool] = lambda: False  # although its host can be run for real
    search: Search = field(default_factory=Search)

    def load(self) -> list[Contract[Evidence]]:
        """All of its contracts. Every run imports every suite, so topics wait until a target needs them."""
        for topic in self.topics:
            import_module(topic)
        # A topic may have been imported early. A contract from elsewhere stays behind the one before it.
        ranks, rank = {}, -1
        for contract in self.contracts:
            if (module := getattr(contract.judge, "__module__", "")) in self.topics:
                rank = self.topics.index(module)
            ranks[contract.id] = rank
        return sorted(self.contracts, key=lambda contract: ranks[contract.id])

    def host_for(self, target: Target) -> str:
        return self.host

    def contracts_for(self, target: Target) -> Sequence[Contract[Evidence]]:
        return self.load()

    def on_host(self, target: Target, surface: str) -> Target | None:
        """For `--for`: another host's target as one of this suite's on that surface, if it takes it."""
        return None

    def files_for(self, target: Target) -> Iterable[Path]:
        """The files and folders outside the target's own that its verdicts depend on, for `--changed`."""
        return ()

    def contract(
        self,
        id: str,
        rule: str,
        *,
        source: str,
        level: Level = "fail",
        prepare: Callable[[Evidence], object] | None = None,
        pedantic: bool = False,
    ) -> Callable[[Judge[Evidence]], Judge[Evidence]]:
        def register(judge: Judge[Evidence]) -> Judge[Evidence]:
            self.contracts.append(Contract(id, level, rule, source, judge, prepare, pedantic))
            return judge

        return register
