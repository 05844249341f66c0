"""Run each handler that keeps state twice, and see what it does with which file."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from hookproof.hosts.command_hooks.plugin import Hook
from hookproof.hosts.command_hooks.trace import HookRun
from hookproof_contracts.command_hooks.gathering.symptoms import Symptom, symptom_of
from hookproof_contracts.command_hooks.state_trials.live import Live
from hookproof_contracts.command_hooks.state_trials.samples import TAKES_A_LOCK, speaks, varied
from hookproof_contracts.stored_state.damage import HANGS, Conduct
from hookproof_contracts.stored_state.files import Stored
from hookproof_contracts.stored_state.footprint import Footprint, is_named_like_a_lock

_HIDDEN_FOLDER = re.compile(r"""["'/](\.(?!git\b|lock\b|tmp\b|json\b)[a-z][\w-]+)["'/]""")


@dataclass(frozen=True)
class Use:
    """One handler's use of state: in its first run, and in a later one."""

    sample: HookRun
    first: Footprint
    later: Footprint
    at_first: Conduct
    healthy: Conduct  # in the later run

    @property
    def handler(self) -> Hook:
        return self.sample.handler

    @property
    def locks(self) -> list[str]:
        return self.later.locks(self.first.passing)


def survey(live: Live, samples: Sequence[HookRun]) -> Iterator[Use]:
    for sample in samples:
        run, first = live.watched(sample.handler, varied(sample, 0))
        made = first.after.keys() - first.before.keys()
        folders = [path for path in made if path.endswith("/") and not is_named_like_a_lock(path)]
        if not first.changed and not first.passing and not made:
            folders = _folders_to_opt_in(live, sample.handler)
        if folders:  # nothing was seen in them, so start again with them in place
            live.files.restore(first.before | dict.fromkeys(folders, Stored(None)))
            run, first = live.watched(sample.handler, varied(sample, 0))
        if first.accesses or sample.handler.role == "SessionStart":  # which may clear up after a kill
            again, later = live.watched(sample.handler, varied(sample, 1))
            yield Use(sample, first, later, conduct_of(run, first), conduct_of(again, later))


def _folders_to_opt_in(live: Live, handler: Hook) -> list[str]:
    """A hook with a lock has work to guard, but may do it only in a project that has its folder."""
    code = "\n".join(script.code for script in live.host.scripts[handler])
    names = _HIDDEN_FOLDER.findall(code)[:4] if re.search(TAKES_A_LOCK, code) else []
    return [f"{live.places.project}/{name}/" for name in names]


def conduct_of(run: HookRun, footprint: Footprint) -> Conduct:
    told = {Symptom.HANG: HANGS, Symptom.CRASH: "crashes", Symptom.REJECTED: "gives an invalid answer"}
    symptom = symptom_of(run)
    trouble = told.get(symptom) if symptom else "blocks" if run.answer.decision == "block" else None
    return Conduct(trouble, speaks(run), bool(footprint.changed or run.requests))
