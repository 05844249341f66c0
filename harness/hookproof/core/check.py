"""From paths to a report: choose targets and contracts, then judge."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from itertools import islice
from pathlib import Path
from shlex import join
from typing import Any

from hookproof.core.errors import Blocked, UsageError
from hookproof.core.results import Report, Result, Target, TargetReport
from hookproof.core.suite import Contract, Suite, installed_suites
from hookproof.core.words import suggestion
from hookproof.sandbox.lab import Lab

NESTED_FOLDERS_SEARCHED = 400


@dataclass(frozen=True)
class Job:
    """The contracts of one suite that apply to one target."""

    target: Target
    suite: Suite[Any]
    contracts: tuple[Contract[Any], ...]

    def run(self, lab: Lab) -> TargetReport:
        evidence = self.suite.study(self.target, lab)
        results = tuple(result for contract in self.contracts for result in self._judge(contract, evidence))
        return TargetReport(self.target.path, self.target.surface, lab.isolation, self.suite.host, results)

    def _judge(self, contract: Contract[Any], evidence: object) -> Iterable[Result]:
        try:
            results = contract.results(evidence)
        except Blocked as blocked:
            results = [Result(contract.id, "blocked", str(blocked), fix=blocked.hint)]
        again = join(["hookproof", "check", self.target.path, "--only", contract.id])
        return (r if r.rerun or r.status in ("pass", "skip") else replace(r, rerun=again) for r in results)


def plan(paths: Sequence[str], suites: Sequence[str] = (), only: Sequence[str] = ()) -> list[Job]:
    chosen = _suites_named(suites)
    ids = [contract.id for suite in chosen for contract in suite.contracts]
    for glob in only:
        if not any(fnmatchcase(id, glob) for id in ids):
            raise UsageError(f"no contract matches {glob!r}{suggestion(glob, ids)}; see `hookproof list`")
    jobs = []
    for path in dict.fromkeys(paths or ["."]):
        if not os.path.exists(path):
            raise UsageError(f"{path} does not exist")
        found = [(suite, target) for suite in chosen for target in suite.discover(path)]
        if not found:
            raise UsageError(_nothing_at(path, chosen))
        for suite, target in found:
            wanted = [c for c in suite.contracts if not only or any(fnmatchcase(c.id, glob) for glob in only)]
            if wanted:
                jobs.append(Job(target, suite, tuple(wanted)))
    return jobs


def check(
    paths: Sequence[str | os.PathLike[str]] = (),
    *,
    suites: Sequence[str] = (),
    only: Sequence[str] = (),
    strict: bool = False,
    jobs: int | None = None,
    isolation: str | None = None,
    progress: Callable[[str], None] | None = None,
) -> Report:
    """Run the contracts on the plugins at `paths`, as `hookproof check` does."""
    planned = plan([os.fspath(path) for path in paths], suites, only)
    with Lab(isolation, jobs, progress) as lab:
        return Report(tuple(lab.each_target(lambda job: job.run(lab), planned)), strict)


def _suites_named(names: Sequence[str]) -> list[Suite[Any]]:
    known = {suite.name: suite for suite in installed_suites()}
    for name in names:
        if name not in known:
            raise UsageError(f"no suite is named {name!r}; installed: {', '.join(known)}")
    return [suite for name, suite in known.items() if not names or name in names]


def _nothing_at(path: str, suites: Sequence[Suite[Any]]) -> str:
    def below() -> Iterable[str]:
        for folder, children, _ in os.walk(path):
            children[:] = sorted(c for c in children if not c.startswith(".") and c != "node_modules")
            yield str(Path(folder))

    folders = islice(below(), NESTED_FOLDERS_SEARCHED)
    nested = [folder for folder in folders if any(list(suite.discover(folder)) for suite in suites)]
    if nested:
        more = f" and {len(nested) - 3} more" if len(nested) > 3 else ""
        return f"no plugin at {path}, but there are some below it. Name them: {join(nested[:3])}{more}"
    return (
        f"no plugin found at {path}: expected .claude-plugin/plugin.json, hooks/hooks.json "
        "or a settings file with hooks"
    )
