"""The follow-up that surveys the state once, for the races and the kills."""

import os
import re
from collections.abc import Collection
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
    locks: Tried[Breakdown] = field(default_factory=Tried)
    races: Tried[Race] = field(default_factory=Tried)
    cut_files: Tried[Breakdown] = field(default_factory=Tried)


@FollowUp
def file_trials(evidence: HookEvidence) -> FileTrials:
    evidence.play()
    host, plain = evidence.host, samples(evidence)
    writers = [run for run in plain if may_write(host, run)]
    if not writers:
        return FileTrials()
    names = {name for run in writers for name in files_written(run)}
    users = [run for run in plain if run in writers or _may_use(host, run, names)]
    room = host.lab.budget(_HANDLERS)
    likeliest = sorted(
        users, key=lambda run: (run not in writers, not _may_use(host, run, files_written(run)))
    )
    chosen = {run for run in likeliest if room.take(1)}

    def trial(live: Live) -> FileTrials:
        surveyed = Tried.of(survey(live, [run for run in users if run in chosen]))
        uses = list(filter(None, surveyed.results))
        found = FileTrials(
            Tried.of(left_locks(live, uses)), Tried.of(races(live, uses)), Tried.of(cut_files(live, uses))
        )
        for tried in vars(found).values():
            tried.why_cut_short = tried.why_cut_short or surveyed.why_cut_short
        return found

    return try_live(host, "stored state", world_of(plain), _RUNS, trial)


def _may_use(host: HookHost, run: HookRun, names: Collection[str]) -> bool:
    """It has read or names one of these files, or it names a lock."""
    has_read = any(os.path.basename(file.name) in names for file in run.notes.opened)
    return has_read or bool(find_text(host, run.handler, TAKES_A_LOCK, *map(re.escape, names)))
