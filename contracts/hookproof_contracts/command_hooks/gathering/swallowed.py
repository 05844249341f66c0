"""Programming errors that a hook catches and drops, so that it exits 0 without doing its work."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from hookproof.hosts.command_hooks.host import HookHost
from hookproof.hosts.command_hooks.locations import Place, place_of_frames
from hookproof.hosts.command_hooks.plugin import Hook
from hookproof.hosts.command_hooks.trace import HookRun
from hookproof.sandbox.notes import Raised
from hookproof.source.programs import catches_everything
from hookproof_contracts.command_hooks.gathering.breakage import breakage_in
from hookproof_contracts.command_hooks.gathering.scenarios import Kind
from hookproof_contracts.command_hooks.gathering.symptoms import symptom_of

NEVER_INTENDED = ("NameError", "UnboundLocalError", "ReferenceError")


def swallowed_errors(host: HookHost, runs: Sequence[HookRun]) -> Iterator[tuple[HookRun, Raised, Place]]:
    """An undefined name always counts. Others count if every plain run has them and nothing works."""
    by_handler: dict[Hook, list[HookRun]] = defaultdict(list)
    for run in runs:
        if run.scenario.name not in (Kind.MACHINE, Kind.SERVICE):
            by_handler[run.handler].append(run)
    for handler, own in by_handler.items():
        plain = [run for run in own if run.scenario.name == Kind.SESSION]
        never_acts = not any(map(_has_an_effect, own))
        for run in (run for run in own if run.completed.exit == 0 and not _is_open_about_it(run)):
            for error in run.notes.raised:
                place = place_of_frames(host, run, error.frames[:1], "")
                is_lost_block = (error.name, error.message) == ("SystemExit", "2")
                is_constant = (
                    never_acts
                    and error.name != "SystemExit"
                    and bool(plain)
                    and all(_raises(r, error) for r in plain)
                )
                scripts = [script for script in host.scripts[handler] if script.file == place[0]]
                is_unexpected = all(catches_everything(script, place[1]) for script in scripts)
                if is_lost_block or (is_unexpected and (error.name in NEVER_INTENDED or is_constant)):
                    yield run, error, place


def _is_open_about_it(run: HookRun) -> bool:
    """A stack trace that the hook prints of a caught error is no proof, so the tracer's record decides."""
    broke = breakage_in(run)
    return bool(symptom_of(run)) and (not broke or broke.is_sure)


def _raises(run: HookRun, error: Raised) -> bool:
    return any((other.name, other.message) == (error.name, error.message) for other in run.notes.raised)


def _has_an_effect(run: HookRun) -> bool:
    answer, notes = run.answer, run.notes
    return bool(answer.decision or answer.deliveries or run.changes or notes.connections or notes.spawns)
