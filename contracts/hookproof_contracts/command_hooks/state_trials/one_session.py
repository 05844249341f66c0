"""The follow-up that surveys the state once, for the races and the kills."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field

from hookproof.engine.follow_up import FollowUp
from hookproof.hosts.command_hooks.host import HookHost
from hookproof.hosts.command_hooks.locations import find_text
from hookproof.hosts.command_hooks.trace import HookRun
from hookproof_contracts.command_hooks.evidence import HookEvidence
from hookproof_contracts.command_hooks.state_trials.kills import Breakdown, cut_files, left_locks
from hookproof_contracts.command_hooks.state_trials.live import Live, Tried, try_live
from hookproof_contracts.command_hooks.state_trials.races import Race, races
from hookproof_contracts.command_hooks.state_trials.samples import (
    TAKES_A_LOCK,
    files_written,
    may_write,
    samples,
    world_of,
)
from hookproof_contracts.command_hooks.state_trials.survey import survey

_HANDLERS = 6  # that are surveyed, in two or three runs each
_RUNS = 45


@dataclass
class FileTrials:
    races: Tried[Race] = field(default_factory=Tried)
    cut_files: Tried[Breakdown] = field(default_factory=Tried)
    locks: Tried[Breakdown] = field(default_factory=Tried)


@FollowUp
def file_trials(evidence: HookEvidence) -> FileTrials:
    evidence.play()
    host, plain = evidence.host, samples(evidence)
    writers = [run for run in plain if may_write(host, run)]
    if not writers:
        return FileTrials()
    names = {name for run in writers for name in files_written(run)}
    users = [run for run in plain if run in writers or _names_one(host, run, names)]
    room = host.lab.budget(_HANDLERS)
    likeliest = sorted(users, key=lambda run: (run not in writers, not _reads_back(host, run)))
    chosen = {run for run in likeliest if room.take(1)}

    def trial(live: Live) -> Iterator[tuple[str, Race | Breakdown | None]]:
        uses = list(survey(live, [run for run in users if run in chosen]))
        for kind in (left_locks, races, cut_files):
            yield from ((kind.__name__, result) for result in kind(live, uses))

    tried = try_live(host, "stored state", world_of(plain), _RUNS, trial)
    by_kind = {
        kind: [found[1] for found in tried.results if found and found[0] == kind.__name__]
        for kind in (races, cut_files, left_locks)
    }
    return FileTrials(*(Tried(results, tried.why_cut_short) for results in by_kind.values()))  # type: ignore[arg-type]


def _names_one(host: HookHost, run: HookRun, names: set[str]) -> bool:
    opened = {os.path.basename(file.name) for file in run.notes.opened}
    return any(name in opened or any(name in s.code for s in host.scripts[run.handler]) for name in names)


def _reads_back(host: HookHost, run: HookRun) -> bool:
    return _names_one(host, run, set(files_written(run))) or bool(find_text(host, run.handler, TAKES_A_LOCK))
