"""Fill in what every host's runs have, from what is known of a hook once its scenario has ended."""

from collections.abc import Iterable
from dataclasses import replace

from hookproof.fakes.network import connections
from hookproof.hosts.command_hooks.fire import rerun_command
from hookproof.hosts.command_hooks.plugin import LoadedPlugin
from hookproof.hosts.command_hooks.trace import HookFiring, HookRun
from hookproof.model.activity import Ending


def finished(plugin: LoadedPlugin, firings: Iterable[HookFiring]) -> tuple[HookFiring, ...]:
    return tuple(
        replace(
            firing, runs=tuple(_run(plugin, run) for run in firing.runs), requests=firing.runs[0].requests
        )
        if firing.runs
        else firing
        for firing in firings
    )


def _run(plugin: LoadedPlugin, run: HookRun) -> HookRun:
    done = run.completed
    return replace(
        run,
        result=_result(run),
        went_wrong=bool(run.answer.error) or done.ending != Ending.EXITED or done.exit not in (0, 2),
        error=run.answer.error,
        spawns=run.notes.calls,
        connections=connections(run.notes),
        rerun=rerun_command(plugin.target, run),
    )


def _result(run: HookRun) -> str:
    if run.completed.ending not in (Ending.EXITED, Ending.NOT_STARTED):
        return "hung" if run.completed.ending == Ending.ABANDONED else f"stopped: {run.completed.ending}"
    return "error" if run.answer.error else run.answer.decision or "ok"
