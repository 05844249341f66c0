"""From paths to jobs. The command line and pytest both start here, and so get the same verdicts."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hookproof.common.words import suggestion
from hookproof.engine import gate, unchecked, waivers
from hookproof.engine.config import read_config
from hookproof.engine.discovery import Found, NothingFound, found_at, suites_named
from hookproof.engine.for_host import with_hosts
from hookproof.engine.gate_plan import gates_for, linked
from hookproof.engine.job import Job
from hookproof.engine.running import GateJob
from hookproof.engine.server_targets import ServerSuite, allowing_calls, server_targets
from hookproof.engine.waiver_plan import with_waivers
from hookproof.model.errors import UsageError
from hookproof.model.suite import Suite

if TYPE_CHECKING:
    from hookproof.engine.selection import Selection


class Plan(list[Job]):
    note = ""  # why it is empty, where that is no fault: --changed or --shard left nothing
    note_if_idle = ""  # likewise, should all that they left be skipped


def plan(
    paths: Sequence[str],
    suites: Sequence[str] = (),
    only: Sequence[str] = (),
    mcp: Sequence[str] = (),
    mcp_call: Sequence[str] = (),
    changed: str | None = None,
    shard: str | None = None,
    pedantic: bool = False,
    min_coverage: float | None = None,
    for_hosts: Sequence[str] = (),
) -> Plan:
    if min_coverage is not None and not 0 <= min_coverage <= 100:
        raise UsageError(f"the minimum coverage is a percentage from 0 to 100, not {min_coverage:g}")
    given = list(dict.fromkeys(paths or ([] if mcp else ["."])))
    chosen, selection = suites_named(suites), _selection(given, changed, shard)
    found: list[Found] = []
    for path in given:
        try:
            found += found_at(path, chosen, bool(suites))
        except NothingFound:
            if not (selection and selection.deleted(path)):
                raise
    found = with_hosts(found, for_hosts, chosen)
    for server in server_targets(mcp):
        takers = [s for s in chosen if isinstance(s, ServerSuite) and (suites or s.applies(server))]
        if not takers:
            raise UsageError("no chosen suite checks a server given with --mcp: add --suite mcp")
        found += ((suite, server) for suite in takers)
    offers = list(_offers(found, mcp_call))
    if not any(job.suite is unchecked.SUITE for job in offers):  # or else the id may be in what was not read
        _refuse_unknown(only, offers, chosen)
    offers = _with_waivers([*offers, *gates_for(offers, min_coverage, has_every_suite=not suites)])
    only = [*only, gate.COVERAGE] if only and min_coverage is not None else only
    jobs = _narrowed(offers, only, pedantic)
    selected = list(_each_cause_once(_selected(jobs, offers, selection)))
    planned = Plan(linked(selected, _narrowed(offers, (), pedantic)))
    _raise_if_alone(planned)
    if selection and not planned and (jobs or not found):
        planned.note = f"No plugin {selection.condition}."
    elif selection and len(planned) < len(jobs):
        planned.note_if_idle = f"No plugin {selection.condition} and has anything for the chosen contracts."
    return planned


def _selection(paths: Sequence[str], changed: str | None, shard: str | None) -> "Selection | None":
    if changed is None and shard is None:
        return None
    from hookproof.engine.selection import Selection

    return Selection(paths, changed, shard)


def _selected(jobs: list[Job], offers: Sequence[Job], selection: "Selection | None") -> list[Job]:
    """Nothing can be said to be unchanged, or another shard's, if it could not be discovered."""
    if not selection:
        return jobs
    plain = [job for job in offers if not isinstance(job, GateJob)]
    taken = [job for job in plain if job.suite is unchecked.SUITE or selection.takes(job.suite, job.target)]
    wanted = {(job.target.key, id(job.suite)) for job in taken}
    wanted |= {(job.target.key, id(gate.SUITE)) for job in taken if not job.suite.follows}
    return [job for job in jobs if (job.target.key, id(job.suite)) in wanted]


def _each_cause_once(jobs: list[Job]) -> Iterator[Job]:
    """Several suites and searches meet the same bad file."""
    told = {str(job.error) for job in jobs if job.error and job.suite is not unchecked.SUITE}
    for job in jobs:
        cause = str(job.error) if isinstance(job.error, UsageError) else f"{job.target.root}: {job.error}"
        if job.suite is not unchecked.SUITE or cause not in told:
            yield job
        told.add(cause)


def _raise_if_alone(jobs: Sequence[Job]) -> None:
    """A mistake in the files of the only plugin is told at once."""
    plugins = {job.target.root for job in jobs if job.suite is not unchecked.SUITE}
    if len(plugins) == 1 and all(job.target.root.is_relative_to(*plugins) for job in jobs):
        for error in (job.error for job in jobs if isinstance(job.error, UsageError)):
            raise error
    elif len(jobs) == 1 and jobs[0].error:
        raise jobs[0].error


def _offers(found: Sequence[Found], mcp_call: Sequence[str]) -> Iterator[Job]:
    """Each contract once for a target, however many suites and paths lead to it."""
    taken: dict[tuple[str, Path, str], set[str]] = {}
    for suite, target in found:
        if isinstance(target, unchecked.Unchecked):
            yield Job(target, suite, (unchecked.CONTRACT,), error=target.error)
            continue
        ids = taken.setdefault((os.path.abspath(target.path), target.root, target.surface), set())
        try:
            contracts = tuple(contract for contract in suite.contracts_for(target) if contract.id not in ids)
        except Exception as error:
            yield Job(target, unchecked.SUITE, (unchecked.CONTRACT,), error=error)
            continue
        ids.update(contract.id for contract in contracts)
        if contracts:
            yield Job(
                allowing_calls(target, mcp_call), suite, contracts, error=_mistake_in_config(target.root)
            )


def _mistake_in_config(root: Path) -> UsageError | None:
    try:
        read_config(root)
    except UsageError as error:
        return error
    return None


def _with_waivers(jobs: list[Job]) -> list[Job]:
    has_any = any(os.path.lexists(job.target.root / waivers.WAIVERS) for job in jobs)
    return with_waivers(jobs) if has_any else jobs


def _narrowed(jobs: list[Job], only: Sequence[str], pedantic: bool) -> list[Job]:
    """With the chosen contracts alone, and their waivers."""

    def is_chosen(id: str) -> bool:
        return not only or any(fnmatchcase(id, glob) for glob in only)

    narrowed = []
    for job in jobs:
        own = tuple(
            waiver for waiver in job.waivers if is_chosen(waiver.contract) or is_chosen(waivers.STALE)
        )
        usual = [c for c in job.contracts if pedantic or not c.is_pedantic or c.id in only]
        chosen = [c for c in usual if is_chosen(c.id) or c is unchecked.CONTRACT]
        is_whole = len(chosen) == len(usual)
        if own or (job.error and not chosen and is_chosen(waivers.STALE)):
            chosen += waivers.SUITE.load()
        narrowed.append(replace(job, contracts=tuple(chosen), waivers=own, is_whole=is_whole))
    return [job for job in narrowed if job.contracts]


def _refuse_unknown(globs: Sequence[str], jobs: Sequence[Job], suites: Sequence[Suite[Any]]) -> None:
    """Loading a suite takes time, so the search ends at the first match."""

    def ids() -> Iterator[str]:
        yield waivers.STALE
        yield from (contract.id for job in jobs for contract in job.contracts)
        yield from (contract.id for suite in suites for contract in suite.load())

    for glob in globs:
        if not any(fnmatchcase(id, glob) for id in ids()):
            hint = suggestion(glob, list(ids()))
            raise UsageError(f"no contract matches {glob!r}{hint}; see `hookproof list`")
