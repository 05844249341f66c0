"""A hook that refuses to work until its user has set a variable, such as an API key, is not broken."""

import re
from collections.abc import Collection, Mapping, Sequence

from hookproof.diagnosis.needs import Need
from hookproof.diagnosis.settings import Attempt, lacked
from hookproof.hosts.command_hooks.host import HookHost
from hookproof.hosts.command_hooks.prerequisites import Play, Trial
from hookproof.hosts.command_hooks.trace import HookRun, HookTrace
from hookproof.source.variables import environment_reads
from hookproof_contracts.command_hooks.gathering.breakage import breakage_in
from hookproof_contracts.command_hooks.gathering.variable_names import TAKEN_FOR_THE_HOSTS

# With one of these a broken hook stops failing too, since it does nothing.
_SWITCH = re.compile(r"(^|_)(SKIP|DISABLED?|ALLOW|FORCE|BYPASS|NO|OFF|DRY|QUIET|SILENT|DEBUG|ACTIVE|CI)(_|$)")


def lacked_variables(
    host: HookHost, traces: Sequence[HookTrace], play: Play, harmless: Collection[HookRun]
) -> dict[HookRun, Need]:
    steps = {run: firing.step for trace in traces for firing in trace.firings for run in firing.runs}
    refusals = {run.handler: run for run in reversed(steps) if run in harmless and _gave_up(run)}
    found: dict[HookRun, Need] = {}
    for handler, first in refusals.items():
        if need := _variable_for(host, first, Trial(host, first, steps[first], play)):
            ending = _attempt(first).ending
            alike = (run for run in steps if run.handler is handler and _attempt(run).ending == ending)
            found |= dict.fromkeys(alike, need)
    return found


def _gave_up(run: HookRun) -> bool:
    return 0 < (run.completed.exit or 0) < 126 and not breakage_in(run)


def _attempt(run: HookRun) -> Attempt:
    return Attempt(False, run.completed.exit, run.places.masked(run.completed.stderr[-20_000:]))


def _variable_for(host: HookHost, first: HookRun, trial: Trial) -> Need | None:
    # A refusal names what it wants. That only picks the suspects, and the trial decides.
    said = _attempt(first).said + first.completed.stdout[:20_000]
    reads = {
        read.name: read
        for read in reversed(environment_reads(host.scripts[first.handler]))
        if re.search(rf"\b{re.escape(read.name)}\b", said)
        and not _SWITCH.search(read.name)
        and not re.fullmatch(TAKEN_FOR_THE_HOSTS, read.name)
    }

    def attempt(values: Mapping[str, str]) -> Attempt:
        return _attempt(trial.with_variables(values) or first)

    given = {*host.plugin.config.env, *host.plugin.env}
    if not reads or not (names := lacked(_attempt(first), [*reads], given, attempt)):
        return None
    name, read = names[0], reads[names[0]]
    hint = f'give it a made-up value in hookproof.toml: `{name} = "made-up"` under `[env]`'
    return Need(name, "variable", hint, (read.script.file, read.line))
