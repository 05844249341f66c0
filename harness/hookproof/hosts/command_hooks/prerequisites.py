"""Programs that a hook looks for, and gives up without. An experiment decides, and not what the hook says."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace

from hookproof.diagnosis import patterns
from hookproof.diagnosis.needs import Need, program_need
from hookproof.fakes.binaries import FakeBinary
from hookproof.hosts.command_hooks.host import HookHost
from hookproof.hosts.command_hooks.locations import place_of_text
from hookproof.hosts.command_hooks.needs import is_outside_program, unmet_needs
from hookproof.hosts.command_hooks.plugin import Hook
from hookproof.hosts.command_hooks.scenario import HookScenario, HookWorld
from hookproof.hosts.command_hooks.trace import HookRun, HookTrace
from hookproof.model.activity import Ending
from hookproof.source import programs
from hookproof.source.best_effort import names_one_of, runs_code, uses_output

MOST_ENDINGS = 3  # of one handler, each tried once
MOST_SUSPECTS = 8  # tried one by one, where no fake was called

Play = Callable[[HookScenario], HookTrace]


def prerequisites(
    host: HookHost, traces: Iterable[HookTrace], play: Play, harmless: Collection[HookRun] = ()
) -> dict[HookRun, Need]:
    """`harmless` are runs on input that no guard should stop."""
    steps = {run: firing.step for trace in traces for firing in trace.firings for run in firing.runs}
    alike: dict[Hook, dict[object, list[HookRun]]] = defaultdict(lambda: defaultdict(list))
    for run in steps:
        if run.completed.ending == Ending.EXITED:
            alike[run.handler][_ending(run)].append(run)
    found: dict[HookRun, Need] = {}
    for handler, endings in alike.items():
        first = next(iter(endings.values()))[0]
        faked = {fake.name for fake in first.scenario.world.binaries}
        probed = sorted(programs.probed(host.scripts[handler]) - faked)
        absent = [name for name in probed if is_outside_program(host, first, name)]
        suspects = [runs for runs in endings.values() if absent and _may_have_given_up(host, runs, absent)]
        for runs in suspects[:MOST_ENDINGS]:
            trial = Trial(host, runs[0], steps[runs[0]], play)
            if name := trial.wanted_among(absent, is_harmless=runs[0] in harmless):
                found |= dict.fromkeys(runs, program_need(name, place_of_text(host, handler, name)))
    return found


def _ending(run: HookRun) -> tuple[object, ...]:
    said = run.places.masked(run.completed.stderr[:400]) if run.completed.exit else ""
    return run.completed.exit, re.sub(r"\d+", "", said)


def _may_have_given_up(host: HookHost, runs: Sequence[HookRun], absent: Sequence[str]) -> bool:
    if unmet_needs(host, runs[0]) or patterns.BUG.search(runs[0].completed.stderr[-20_000:]):
        return False
    ran = {file for run in runs for file in run.covered}
    has_idle_script = any(not s.inline and s.file not in ran for s in host.scripts[runs[0].handler])
    return runs[0].completed.exit != 0 or (has_idle_script and any(map(runs_code, absent)))


class Trial:
    """One run again, with and without fakes of some programs, or with some variables."""

    def __init__(self, host: HookHost, run: HookRun, step: int, play: Play) -> None:
        self._host, self._run, self._step, self._play = host, run, step, play

    def wanted_among(self, absent: Sequence[str], *, is_harmless: bool) -> str | None:
        if not (faked := self._again(absent)):
            return None
        scripts, calls = self._host.scripts[self._run.handler], [c.argv for c in faked.notes.calls]
        called = [argv for argv in calls if argv[0] in absent]
        if self._run.completed.exit == 0:
            # Only a runner that would have started a script of the hook's is missed by a hook that succeeds.
            idle = (argv for argv in called if set(names_one_of(argv, scripts)) - self._run.covered.keys())
            return next((argv[0] for argv in idle if runs_code(argv[0])), None)
        if _ending(faked) == _ending(self._run) or not (control := self._again([])):
            return None

        def cures(run: HookRun | None) -> bool:
            return bool(run and _ending(run) != _ending(control))

        alone = (name for name in absent[:MOST_SUSPECTS] if len(absent) == 1 or cures(self._again([name])))
        name = (called[0][0] if called else next(alone, None)) if cures(faked) else None
        # A fake prints nothing. That alone changes a guard which would have parsed its input with it.
        is_parser = any(call.program == name and uses_output(call) for _, call in programs.calls(scripts))
        return name if is_harmless or not is_parser or str(name) in control.completed.stderr else None

    def with_variables(self, values: Mapping[str, str]) -> HookRun | None:
        world = self._run.scenario.world
        return self._in(replace(world, env={**world.env, **values}), f"with made-up {', '.join(values)}")

    def _again(self, names: Sequence[str]) -> HookRun | None:
        world = self._run.scenario.world
        fakes = [*world.binaries, *(FakeBinary(name, reads_stdin=False) for name in names)]
        return self._in(replace(world, binaries=fakes), f"{'with' if names else 'without'} missing programs")

    def _in(self, world: HookWorld, difference: str) -> HookRun | None:
        scenario, handler = self._run.scenario, self._run.handler
        others = {h for h in self._host.plugin.handlers if h is not handler and h.role != "SessionStart"}
        trace = self._play(
            replace(
                scenario,
                name=f"{scenario.name}, {difference}",
                steps=scenario.steps[: self._step + 1],
                world=replace(world, extras=None, responder=None),
                left_out=frozenset(others),
            )
        )
        runs = (run for firing in trace.firings if firing.step == self._step for run in firing.runs)
        same = (handler, self._run.event.name, self._run.event.tool)
        return next((run for run in runs if (run.handler, run.event.name, run.event.tool) == same), None)
