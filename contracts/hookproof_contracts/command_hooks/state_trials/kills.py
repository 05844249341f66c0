"""Leave what a killed run would leave, and see whether later runs get over it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import cycle

from hookproof.hosts.command_hooks.locations import find_text
from hookproof.hosts.command_hooks.plugin import Hook
from hookproof_contracts.command_hooks.state_trials.live import Live
from hookproof_contracts.command_hooks.state_trials.samples import varied
from hookproof_contracts.command_hooks.state_trials.survey import Use, conduct_of
from hookproof_contracts.stored_state.damage import Conduct, broken_ever_after, cut_short, stale_locks
from hookproof_contracts.stored_state.files import State
from hookproof_contracts.stored_state.footprint import is_named_like_a_lock
from hookproof_contracts.stored_state.watching import Act

_AGE_THAT_CANNOT_BE_SET = r"birthtime|\bctime|st_ctime|getctime|%[WZ]\b|-cmin"


@dataclass(frozen=True)
class Breakdown:
    path: str
    damage: str  # such as "empty"
    writer: Hook
    broken: Hook
    how: str


def cut_files(live: Live, uses: Sequence[Use]) -> Iterator[Breakdown | None]:
    state = live.files.save()
    for path in state:
        writer = next((use for use in uses if _may_leave_cut(use, path)), None)
        users = [use for use in uses if use.later.acts_on(path)]
        if writer and any(Act.CLOSE_READER in use.later.acts_on(path) for use in users):
            found = (
                Breakdown(live.shown(path), name, writer.handler, *broken)
                for name, damage in cut_short(path, state[path])
                if (broken := _broken_by(live, damage, users))
            )
            yield next(found, None)


def _may_leave_cut(use: Use, path: str) -> bool:
    """A log is created by its first line, so a later write says more than the first."""
    return (use.later if path in use.later.changed else use.first).writes_in_place(path)


def left_locks(live: Live, uses: Sequence[Use]) -> Iterator[Breakdown | None]:
    for locks, users in {**_locks_of_a_run(uses), **_locks_of_a_session(live, uses)}.items():
        if any(find_text(live.host, use.handler, _AGE_THAT_CANNOT_BE_SET) for use in users):
            continue
        # Its true content is not known, so each kind must break the hook.
        for damage in stale_locks(locks):
            if not (broken := _broken_by(live, damage, users)):
                break
        yield broken and Breakdown(live.shown(locks[0]), "left behind", broken[0], *broken)


def _locks_of_a_run(uses: Sequence[Use]) -> dict[tuple[str, ...], list[Use]]:
    """Each with its users, and with the next session's start, which may clear it away."""
    return {
        locks: [u for u in uses if any(map(u.later.acts_on, locks)) or u.handler.role == "SessionStart"]
        for locks in (tuple(use.locks) for use in uses if use.locks)
    }


def _locks_of_a_session(live: Live, uses: Sequence[Use]) -> dict[tuple[str, ...], list[Use]]:
    """Those that a start takes for some other work, and that only a clean end gives up."""
    ends = [use.first for use in uses if use.handler.role == "SessionEnd"]
    given_up = {path for end in ends for path in end.before.keys() - end.after.keys()}
    return {
        (path,): [replace(use, healthy=use.at_first)]
        for use in uses
        if use.handler.role == "SessionStart"
        for path in sorted(given_up & use.first.after.keys() - use.first.before.keys())
        if is_named_like_a_lock(path) and live.first.id not in path
        if use.at_first.speaks or use.first.changed - {path}
    }


def _broken_by(live: Live, damage: State, users: Sequence[Use]) -> tuple[Hook, str] | None:
    numbers = cycle(range(2, 8))

    def again(use: Use) -> Conduct:
        return conduct_of(*live.watched(use.handler, varied(use.sample, next(numbers))))

    runs = [(use.healthy, partial(again, use)) for use in users]
    if not (broken := broken_ever_after(live.files, damage, runs)):
        return None
    use = users[broken[0]]
    # A hook may fall silent by itself, after so many runs or within so many seconds.
    return (use.handler, broken[1]) if again(use) == use.healthy else None
