"""Give each target its gate."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from hookproof.engine import gate, unchecked
from hookproof.engine.config import Config, read_config
from hookproof.engine.job import Job
from hookproof.engine.running import GateJob
from hookproof.engine.server_targets import is_on_disk


def gates_for(jobs: Sequence[Job], min_coverage: float | None, *, has_every_suite: bool) -> Iterator[GateJob]:
    """The limits in hookproof.toml are for a whole check, so they do not hold for some suites alone."""
    leading = (job for job in jobs if not (job.suite.follows or job.error or job.suite is unchecked.SUITE))
    roots: set[Path] = set()
    for target in {job.target.key: job.target for job in leading}.values():
        if not (os.path.exists(target.path) or target.surface == "mcp"):
            continue  # a host or a service under test, which has no parts of a plugin
        config = read_config(target.root) if has_every_suite and is_on_disk(target) else Config()
        least = config.min_coverage if min_coverage is None else min_coverage
        is_due = {gate.COVERAGE: least is not None, gate.BUDGET: bool(config.budget)}
        contracts = tuple(c for c in gate.SUITE.contracts if is_due.get(c.id, True))
        is_first = os.path.isdir(target.path) and is_on_disk(target) and target.root not in roots
        roots.update([target.root] if is_first else [])
        yield GateJob(
            target,
            gate.SUITE,
            contracts,
            min_coverage=least,
            budget=config.budget,
            lists_other_hosts=is_first,
        )


def linked(chosen: Sequence[Job], offered: Sequence[Job]) -> Iterator[Job]:
    """Tell each gate what it waits for: a chosen job where that is whole, and otherwise the one on offer."""
    by_target: dict[object, list[Job]] = {}
    for job in offered:
        if not isinstance(job, GateJob):
            by_target.setdefault(job.target.key, []).append(job)
    whole = {(job.target.key, id(job.suite)): job for job in chosen if job.is_whole}
    for job in chosen:
        if isinstance(job, GateJob):
            after = (
                whole.get((other.target.key, id(other.suite)), other)
                for other in by_target.get(job.target.key, ())
            )
            job = replace(job, after=tuple(after))
        yield job
