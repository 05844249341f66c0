"""What `--watch` need not do again: the jobs that no changed file concerns, and most runs of the others."""

import os
from collections.abc import Hashable, Sequence
from contextlib import suppress
from pathlib import Path

from hookproof.engine.config import FILE
from hookproof.engine.job import Job
from hookproof.engine.memory import Memory
from hookproof.engine.running import GateJob
from hookproof.engine.server_targets import is_on_disk
from hookproof.model.errors import Blocked, UsageError
from hookproof.model.results import TargetReport
from hookproof.sandbox.files import find_shipment
from hookproof.sandbox.shipped_files import is_too_broad
from hookproof.sandbox.toolchain import forget_programs

# These bear on the plugins below them too.
_FAR_REACHING = (FILE, ".gitignore", "marketplace.json", "package.json")
_PACKAGES = {"node_modules", "site-packages"}  # of which the reads are not followed


class Watching:
    def __init__(self) -> None:
        self.memory = Memory()
        self._reports: dict[Hashable, tuple[set[Path], TargetReport]] = {}

    def saw(self, changed: Sequence[Path]) -> None:
        if has_new_packages := any(_PACKAGES.intersection(path.parts) for path in changed):
            self.memory = Memory()
        concerned = [{key for key, (own, _) in self._reports.items() if _concerns(p, own)} for p in changed]
        if has_new_packages or not all(concerned) or any(path.name in _FAR_REACHING for path in changed):
            self._reports.clear()
        for key in set[Hashable]().union(*concerned):
            self._reports.pop(key, None)

    def unaffected(self, jobs: Sequence[Job]) -> dict[int, TargetReport]:
        """Call it as a check starts. By the id of the job."""
        self.memory.next_check()
        forget_programs()
        return {id(job): self._reports[_key(job)][1] for job in jobs if _key(job) in self._reports}

    def keep(self, jobs: Sequence[Job], done: dict[int, TargetReport]) -> None:
        """Not a gate, an index or an author's scenarios, which rest on more, nor what was blocked."""
        self._reports = {
            _key(job): (places_of(job), done[id(job)])
            for job in jobs
            if not (isinstance(job, GateJob) or job.suite.follows or job.suite.search.members)
            and is_on_disk(job.target)
            and all(result.status != "blocked" for result in done[id(job)].results)
        }


def places_of(job: Job) -> set[Path]:
    """The files and folders that its verdicts depend on."""
    root, entry = job.target.root, job.target.entry
    if not is_on_disk(job.target):
        return set()
    if is_too_broad(root):
        return {entry.parent} if entry else set()
    places = {root}
    with suppress(Blocked, UsageError, OSError):  # the check says what is wrong
        places.update(job.suite.files_for(job.target))
        places.update(
            Path(os.path.realpath(root / f)) for f in find_shipment(root, packages_apart=True).files
        )
    return {place for place in places if place == root or not place.is_relative_to(root)}


def _concerns(path: Path, places: set[Path]) -> bool:
    return any(path.is_relative_to(place) or place.is_relative_to(path) for place in places)


def _key(job: Job) -> Hashable:
    return job.target.key, job.target.entry, job.suite.name, tuple(c.id for c in job.contracts), job.is_whole
