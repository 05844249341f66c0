"""Run a hook with a stand-in that refuses as macOS does, to learn whether a hidden error matters."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial
from shlex import quote

from hookproof.engine.lab import REAL
from hookproof.fakes.binaries import FakeBinary
from hookproof.hosts.command_hooks.host import HookHost
from hookproof.hosts.command_hooks.supplied import Supplied
from hookproof.hosts.command_hooks.trace import HookRun
from hookproof.source.platforms.fallbacks import Handling
from hookproof.source.platforms.uses import Use
from hookproof_contracts.command_hooks.gathering.observations import Observation, observe
from hookproof_contracts.command_hooks.gathering.scenarios import Kind, Planner

_BUDGET = 18  # runs, for the whole plugin
_MOST_EVENTS = 2
_WORKED = "hookproof-worked"  # noted as a call, where the real program did what macOS refuses


@dataclass(frozen=True)
class StandIn(FakeBinary):
    """The real program, but for calls with `option`, or all if there is none."""

    real: str = ""
    option: str = ""
    refuses: bool = False

    def script(self) -> str:
        real, option = quote(self.real), quote(self.option)
        is_short = len(self.option) == 2  # which may follow others in one word
        pattern = f"{option}* | -[!-]*{self.option[1]}" if is_short else f"{option}*"
        if self.refuses:
            action = f"echo {quote(self.name)}: refused >&2; exit {1 if self.option else 127}"
        else:
            action = f'{real} "$@" || exit\n{FakeBinary(_WORKED, reads_stdin=False).script()}'
        return f'for word in "$@" ""; do case $word in {pattern}) {action}\n;; esac; done\nexec {real} "$@"\n'


def harmless_uses(host: HookHost, runs: Iterable[HookRun], uses: Iterable[Use]) -> set[Use]:
    """Those whose call works here, and whose refusal changes nothing that the hook says, writes or sends."""
    budget, harmless = host.lab.budget(_BUDGET), set()
    runs = sorted(runs, key=lambda run: run.scenario.name != Kind.SESSION)
    for use in uses if host.lab.host != REAL else ():
        option = "" if use.gap.is_a_missing_program else use.culprit
        real = use.program and host.toolchain.which(use.program)
        if use.handling != Handling.HIDDEN or not real or not (option == "" or option.startswith("-")):
            continue
        reaching = [run for run in runs if _reaches(host, run, use)]
        own = {repr(run.event): run for run in reaching if run.handler is reaching[0].handler}
        if (sample := [*own.values()][:_MOST_EVENTS]) and budget.take(2 * len(sample)):
            stand_in = StandIn(use.program, real=real, option=option)
            here, has_worked = _play(host, sample, stand_in)
            if has_worked and here == _play(host, sample, replace(stand_in, refuses=True))[0]:
                harmless.add(use)
    return harmless


def _reaches(host: HookHost, run: HookRun, use: Use) -> bool:
    if use.script.inline or use.script.under_sh:  # no lines are known, and the stand-in will tell
        return use.script in host.scripts[run.handler]
    return use.line in run.covered.get(use.script.file, ())


def _play(host: HookHost, runs: list[HookRun], stand_in: StandIn) -> tuple[list[Observation], bool]:
    handler = runs[0].handler
    scenario = Planner(host, runs[0].scenario.world.layout).repeating(Kind.STAND_IN, runs)
    scenario = replace(
        scenario,
        left_out=frozenset(host.plugin.handlers) - {handler},
        supplied=Supplied(handler),
        world=replace(scenario.world, binaries=[stand_in]),
    )
    label = f"{host.plugin.target.path}: {scenario.name}"
    played = host.lab.start(label, partial(host.play, scenario), key=(handler, repr(scenario))).result().runs
    calls = {run: [call for call in run.notes.calls if call.argv[0] != _WORKED] for run in played}
    seen = [observe(replace(run, notes=replace(run.notes, calls=calls[run]))) for run in played]
    return seen, any(calls[run] != run.notes.calls for run in played)
