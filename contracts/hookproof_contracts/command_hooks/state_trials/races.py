"""Hold one run in the middle of its update, let another do the whole of its own, and see what is left."""

import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass

from hookproof.hosts.command_hooks.plugin import Hook
from hookproof.hosts.command_hooks.session import EventOrder
from hookproof.hosts.command_hooks.trace import HookRun
from hookproof_contracts.command_hooks.gathering.symptoms import error_text, symptom_of
from hookproof_contracts.command_hooks.state_trials.live import Live
from hookproof_contracts.command_hooks.state_trials.samples import varied
from hookproof_contracts.command_hooks.state_trials.survey import Use
from hookproof_contracts.stored_state.files import Stored
from hookproof_contracts.stored_state.held_file import HeldFile
from hookproof_contracts.stored_state.lost_update import lost_update

_PATIENCE = 2.0  # seconds after which the other run is taken to wait for a lock that the held one has
_MOST_PAIRS = 2  # for each file
_IN_SUBAGENTS = ("SubagentStart", "SubagentStop")


@dataclass(frozen=True)
class Race:
    path: str
    held: Hook
    other: Hook
    occasion: str
    lost: str | None = None
    error: str | None = None  # where the two share a temporary file, which is then `path`


@dataclass(frozen=True)
class _Pair:
    held: Use
    other: Use
    occasion: str
    session: EventOrder  # of the other


def races(live: Live, uses: Sequence[Use]) -> Iterator[Race | None]:
    for path in sorted({path for use in uses for path in use.later.changed}):
        writers = [use for use in uses if path in use.later.changed and use.later.text_of(path)]
        pairs = list(_pairs(live, writers, path))
        stale = [pair for pair in pairs if pair.held.later.unguarded_reads(path, pair.held.locks)]
        race = next(filter(None, (_lost_update(live, pair, path) for pair in stale[:_MOST_PAIRS])), None)
        drafts = ((pair, draft) for pair in pairs for draft in _shared_drafts(pair, path))
        if not race and (shared := next(drafts, None)):
            race = _clash(live, *shared)
        if pairs:
            yield race


def _pairs(live: Live, writers: Sequence[Use], path: str) -> Iterator[_Pair]:
    """Those that the host runs side by side, the likeliest first."""
    pairs = [(held, other) for held in writers for other in writers]
    for held, other in pairs:
        if held is not other and held.handler.event == other.handler.event:
            tool = held.sample.event.tool
            if (
                not held.handler.facts.matches
                or (tool and other.handler.matches(tool))
                or not other.handler.matcher
            ):
                yield _Pair(held, other, "as handlers of one event", live.first)
    for held, other in sorted(pairs, key=lambda pair: pair[0] is not pair[1]):
        if _runs_in_parallel(held.handler) and _runs_in_parallel(other.handler):
            yield _Pair(held, other, "on parallel tool calls or subagents", live.first)
    for use in writers if live.first.id not in path else ():
        if not _runs_in_parallel(use.handler):
            yield _Pair(use, use, "in two sessions", live.new_session())


def _runs_in_parallel(handler: Hook) -> bool:
    return handler.facts.about_a_tool or handler.role in _IN_SUBAGENTS


def _shared_drafts(pair: _Pair, path: str) -> list[str]:
    """Those with the same name in every run."""
    footprints = (pair.held.first, pair.held.later, pair.other.later)
    return sorted(set.intersection(*(footprint.drafts(path, pair.held.locks) for footprint in footprints)))


def _lost_update(live: Live, pair: _Pair, path: str) -> Race | None:
    start = live.files.save()
    if path not in start:
        return None

    def text() -> str:
        return (live.files.read(path) or b"").decode(errors="replace")

    def after(use: Use) -> str:
        live.run(use.handler, varied(use.sample, 2))
        return text()

    first, reads = text(), pair.held.later.unguarded_reads(path, pair.held.locks)
    lost = None
    if _overlap(live, pair, HeldFile(live.files, path, start[path], reads), path):
        overlapped = text()
        live.files.restore(start)
        _run_other(live, pair)
        if (other := text()) != first and (in_turn := after(pair.held)) != overlapped:
            live.files.restore(start)
            lost = lost_update(first, other, in_turn, after(pair.held), overlapped)
    live.files.restore(start)
    return _race(live, pair, path, lost=live.shown(lost)) if lost else None


def _clash(live: Live, pair: _Pair, draft: str) -> Race | None:
    start = live.files.save()
    held = _overlap(live, pair, HeldFile(live.files, draft, Stored(b""), 0), draft)
    live.files.restore(start)
    if held and (symptom_of(held) or (held.completed.stderr and not pair.held.sample.completed.stderr)):
        return _race(live, pair, draft, error=live.shown(error_text(held)).partition(": '")[0][:120])
    return None


def _race(live: Live, pair: _Pair, path: str, lost: str | None = None, error: str | None = None) -> Race:
    return Race(live.shown(path), pair.held.handler, pair.other.handler, pair.occasion, lost, error)


def _run_other(live: Live, pair: _Pair, file: HeldFile | None = None) -> bool:
    """Whether it got through without waiting for the run that `file` holds."""
    began, has_waited = time.monotonic(), False

    def give_way(starved: float) -> None:
        nonlocal has_waited
        if file and time.monotonic() - began - starved > _PATIENCE:
            has_waited = True
            file.close()

    run = live.run(pair.other.handler, varied(pair.other.sample, 3), pair.session, give_way)
    return not has_waited and not symptom_of(run)


def _overlap(live: Live, pair: _Pair, file: HeldFile, path: str) -> HookRun | None:
    """The held run, if the other has changed the file in the middle of it."""
    has_overlapped = False

    def let_the_other_run(_: float) -> None:
        nonlocal has_overlapped
        if file.has_caught_the_run():
            before = live.files.read(path)
            has_overlapped = _run_other(live, pair, file) and live.files.read(path) != before
            file.close()

    with closing(file):
        run = live.run(pair.held.handler, varied(pair.held.sample, 2), meanwhile=let_the_other_run)
    return run if has_overlapped else None
