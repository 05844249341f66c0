"""Contracts and scenarios as pytest items, with the verdicts of the command line."""

import os
import shlex
import sys
from collections import Counter
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

import pytest

from hookproof.common.signals import fatal_stops_unwind
from hookproof.engine.gate import UNTESTED
from hookproof.engine.job import Job
from hookproof.engine.lab import Lab
from hookproof.engine.plan import plan
from hookproof.engine.running import GateJob, run_jobs
from hookproof.model.errors import Blocked, Exit, UsageError
from hookproof.model.results import Result, TargetReport
from hookproof.model.suite import Contract
from hookproof.pytest.properties import COVERAGE, RAN_PORTABLE, STATUS, TARGET, WARNINGS
from hookproof.report.coverage import share_that_ran
from hookproof.report.terminal import Palette, visible
from hookproof.report.text import render_result
from hookproof.sandbox.levels import PORTABLE

_REPORTS = pytest.StashKey[dict[int, TargetReport]]()  # by the id of a job
_GATES_CONTRACTS = pytest.StashKey[set[tuple[Path, str]]]()


class ContractItem(pytest.Item):
    def __init__(self, *, job: Job, **arguments: Any) -> None:
        super().__init__(**arguments)
        self.job = job

    def runtest(self) -> None:
        self.user_properties.append((TARGET, f"{self.job.target.path} ({self.job.target.surface})"))
        try:
            results = [result for result in self._results_of_its_job() if result.contract == self.name]
        except Blocked as blocked:
            results = [Result(self.name, "blocked", str(blocked), fix=blocked.hint)]
        except UsageError as error:
            self.user_properties.append((STATUS, "refused"))
            raise pytest.fail.Exception(f"hookproof: {visible(str(error))}", pytrace=False) from None
        except Exception:
            self.user_properties.append((STATUS, "bug"))
            raise
        statuses = {result.status for result in results}
        if self.config.getoption("hookproof_strict") and "warn" in statuses:
            statuses.add("fail")
        status = next(s for s in ("fail", "blocked", "warn", "waived", "pass", "skip") if s in statuses)
        text = "\n\n".join(render_result(result, Palette()) for result in results)
        self.user_properties.append((STATUS, status))
        if status in ("fail", "blocked"):
            pytest.fail(text, pytrace=False)
        if status == "skip":
            pytest.skip(visible(results[0].message))
        if status == "waived":
            pytest.xfail(visible(f"waived: {next(result.reason for result in results if result.reason)}"))
        if status == "warn":
            self.user_properties.append((WARNINGS, text))

    def _results_of_its_job(self) -> tuple[Result, ...]:
        """The first item runs the jobs of all, side by side. An xdist worker runs only those it gets."""
        reports, option = self.config.stash.setdefault(_REPORTS, {}), self.config.getoption
        if id(self.job) not in reports:
            items = [] if hasattr(self.config, "workerinput") else self.session.items
            due = [item.job for item in (*items, self) if isinstance(item, ContractItem)]
            # The second is syrupy's own --snapshot-update.
            update = option("hookproof_update_snapshots") or option("update_snapshots", False)
            isolation, jobs, host = (option(f"hookproof_{name}") for name in ("isolation", "jobs", "host"))
            with Lab(
                isolation, jobs, update_snapshots=update, host=host, deep=option("hookproof_deep")
            ) as lab:
                run_jobs(due, lab, reports)
        outcome = reports[id(self.job)]
        if self.name == UNTESTED and (ran := share_that_ran(outcome.coverage)):
            self.user_properties.append((COVERAGE, ran))
        if outcome.isolation == PORTABLE:
            self.user_properties.append(RAN_PORTABLE)
        if error := outcome.errors.get(self.name):
            raise error
        return outcome.results

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, f"{self.name} on {self.path.name}"


def _pairs(jobs: list[Job]) -> Iterator[tuple[Job, Contract[Any]]]:
    """Scenarios share no evidence, so each is a job, and only those that are selected are played."""
    pieces: dict[int, list[Job]] = {}
    for job in jobs:
        if job.suite.follows and not job.waivers:
            pieces[id(job)] = [replace(job, contracts=(contract,)) for contract in job.contracts]
        elif isinstance(job, GateJob):
            after = (piece for other in job.after for piece in pieces.get(id(other), [other]))
            pieces[id(job)] = [replace(job, after=tuple(after))]
        yield from ((piece, contract) for piece in pieces.get(id(job), [job]) for contract in piece.contracts)


class Mistake(pytest.Item):
    """Stands for a file that was refused. Under xdist an error of collection would exit 1, and not 2."""

    def __init__(self, *, error: UsageError, **arguments: Any) -> None:
        super().__init__(**arguments)
        self._error = error
        self.user_properties.append((STATUS, "usage"))

    def runtest(self) -> None:
        pytest.fail(f"hookproof: {visible(str(self._error))}", pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.path.name


class ScenarioFile(pytest.File):
    def __init__(self, *, on_use: Callable[[pytest.Config], None], **arguments: Any) -> None:
        super().__init__(**arguments)
        self._on_use = on_use

    def collect(self) -> Iterator[pytest.Item]:
        self._on_use(self.config)
        try:
            jobs = plan([os.path.relpath(self.path)], ["scenarios"])
        except UsageError as error:
            yield Mistake.from_parent(self, name="mistake", error=error)
            return
        taken = self.config.stash.get(_GATES_CONTRACTS, set())
        for job, contract in _pairs(jobs):
            if (job.target.root, contract.id) not in taken:
                yield ContractItem.from_parent(self, name=contract.id, job=job)


class Gate:
    """The pytest hooks that are active when `--hookproof` or `--hookproof-mcp` is given."""

    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        config.add_cleanup((signals := ExitStack()).close)
        signals.enter_context(fatal_stops_unwind())  # so that after SIGTERM, xdist ends its workers first
        try:
            options = (
                "",
                "_suite",
                "_only",
                "_mcp",
                "_mcp_call",
                "_changed",
                "_shard",
                "_pedantic",
                "_min_coverage",
                "_for",
            )
            self._jobs = plan(*(config.getoption(f"hookproof{option}") for option in options))
        except UsageError as error:
            pytest.exit(f"hookproof: {visible(str(error))}", Exit.USAGE)
        except Blocked as blocked:
            pytest.exit(f"BLOCKED: {blocked}\n  fix    {blocked.hint}", Exit.BLOCKED)
        config.stash[_GATES_CONTRACTS] = {
            (job.target.root, c.id) for job in self._jobs for c in job.contracts
        }

    @pytest.hookimpl(wrapper=True)
    def pytest_make_collect_report(
        self, collector: pytest.Collector
    ) -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
        if not isinstance(collector, pytest.Session):
            return (yield)
        report = yield
        # With no test paths named, the contracts are all that was asked for.
        if self._config.args_source != pytest.Config.ArgsSource.ARGS:
            report.result.clear()
        uses = Counter((job.target.path, contract.id) for job in self._jobs for contract in job.contracts)
        for job, contract in _pairs(self._jobs):
            path, surface = job.target.path, job.target.surface
            nodeid = f"{path}::{contract.id}" + (f"[{surface}]" if uses[path, contract.id] > 1 else "")
            report.result.append(
                ContractItem.from_parent(
                    collector, name=contract.id, nodeid=nodeid, path=job.target.root, job=job
                )
            )
        return report

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_setupnodes(self, specs: list[Any]) -> None:
        """Workers keep Python's -P. Without it, a `struct.py` in the checked folder would run unconfined."""
        for spec in specs if sys.flags.safe_path else ():
            if spec.popen and not spec.python:
                spec.python = shlex.join([sys.executable, "-P"])

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if self._jobs.note:
            terminalreporter.line(f"NOTHING TO CHECK: {self._jobs.note}")

    @pytest.hookimpl(wrapper=True)
    def pytest_sessionfinish(self, session: pytest.Session, exitstatus: int) -> Generator[None, None, None]:
        yield
        all_skipped = (exitstatus, session.exitstatus) == (pytest.ExitCode.OK, Exit.USAGE)
        if all_skipped:
            self._jobs.note = self._jobs.note_if_idle
        if self._jobs.note and (all_skipped or exitstatus == pytest.ExitCode.NO_TESTS_COLLECTED):
            session.exitstatus = Exit.PASS
