"""All that is known about one plugin. A contract that reads runs declares `prepare=HookEvidence.play`."""

import re
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from functools import reduce
from operator import or_

from hookproof import Finding, NotExercised, Target
from hookproof.common.lazy import lazy, played_once
from hookproof.diagnosis.needs import Need
from hookproof.engine.lab import REAL, Lab
from hookproof.hosts.command_hooks.adapter import Adapter
from hookproof.hosts.command_hooks.fire import rerun_command
from hookproof.hosts.command_hooks.host import HookHost
from hookproof.hosts.command_hooks.locations import Place, entry_script
from hookproof.hosts.command_hooks.needs import unmet_needs
from hookproof.hosts.command_hooks.plugin import Hook, LoadProblem, Topic
from hookproof.hosts.command_hooks.prerequisites import prerequisites
from hookproof.hosts.command_hooks.scenario import HookScenario, Step
from hookproof.hosts.command_hooks.trace import HookRun, HookTrace
from hookproof.model.comparison import HandlerSummary
from hookproof.model.cost import Costs
from hookproof.model.coverage import Coverage
from hookproof.model.errors import CouldNotTest
from hookproof.model.results import Status, UntestedPart
from hookproof.model.scenario import Event
from hookproof_contracts.command_hooks.gathering.causes import Cause, Trouble, cause_of, with_one_cause_each
from hookproof_contracts.command_hooks.gathering.costs import costs_of
from hookproof_contracts.command_hooks.gathering.dead_handlers import is_only_for_others
from hookproof_contracts.command_hooks.gathering.effects import was_still_at_work
from hookproof_contracts.command_hooks.gathering.experiments import Sessions, experiment
from hookproof_contracts.command_hooks.gathering.obstacles import Obstacle, obstacles
from hookproof_contracts.command_hooks.gathering.reads import FieldRead, Reads
from hookproof_contracts.command_hooks.gathering.scenarios import Kind
from hookproof_contracts.command_hooks.gathering.starts import (
    did_without,
    ended_in_its_runner,
    never_started,
    turned_away,
)
from hookproof_contracts.command_hooks.gathering.symptoms import Symptom, symptom_of
from hookproof_contracts.command_hooks.gathering.trials import Trials
from hookproof_contracts.command_hooks.gathering.user_variables import lacked_variables
from hookproof_contracts.command_hooks.summaries import summaries
from hookproof_contracts.command_hooks.untested import (
    cannot_be_run,
    left_unreached,
    part_for,
    refused_hooks,
    too_large,
)
from hookproof_contracts.findings import first_at_each_place as first_at_each_place


class HookEvidence:
    def __init__(self, adapter: Adapter, target: Target, lab: Lab) -> None:
        self.facts, self.plugin = adapter.facts, adapter.load(target, adapter.facts)
        self._adapter, self._lab = adapter, lab
        self._prerequisites: dict[HookRun, Need] = {}
        self._played: Sessions | Exception | None = None

    @lazy
    def host(self) -> HookHost:
        return self._adapter.open_host(self.plugin, self._lab)

    @lazy
    def _own_handlers(self) -> list[Hook]:
        return [h for h in self.plugin.handlers if not is_only_for_others(h, self.plugin)]

    def handlers(self, *types: str) -> list[Hook]:
        """Without those that are there for another host, and that this one never calls."""
        found = [handler for handler in self._own_handlers if not types or handler.type in types]
        if not found:
            kind = f"{' or '.join(types)} " if types else ""
            raise NotExercised(f"The plugin has no {kind}handler." if self.plugin.loads else "No hook loads.")
        return found

    @lazy
    def obstacles(self) -> list[Obstacle]:
        return [found for handler in self.handlers("command") for found in obstacles(self.host, handler)]

    def play(self) -> None:
        """Play the scenarios and their follow-ups, once. An error waits for the judges that read runs."""
        if self._played is None and any(handler.type == "command" for handler in self._own_handlers):
            try:
                record = experiment(self.host)
                plain = {run for run in record.runs if run.scenario.name == Kind.SESSION}
                for find in (lacked_variables, prerequisites):
                    self._prerequisites |= find(self.host, record.traces, self._play_one, plain)
                self._played = record
            except Exception as error:
                self._played = error

    def _play_one(self, scenario: HookScenario) -> HookTrace:
        return self.host.start(scenario).result()

    def play_if_real(self) -> None:
        """For `_gaps`, of which the simulated host has none."""
        if self._lab.host == REAL:
            self.play()

    @played_once
    def _loading(self) -> Future[list[LoadProblem]] | None:
        if self._lab.host != REAL or self.plugin.scope != "plugin":
            return None
        return self._lab.start(f"{self.plugin.target.path}: loading", self.host.load_problems)

    def load_if_real(self) -> object:
        return self._loading

    def load_problems(self, topic: Topic) -> Iterator[LoadProblem]:
        """The real host's follow the loader's, unless they may have the same cause."""
        yield from (problem for problem in self.plugin.problems if problem.topic == topic)
        explained = {problem.topic for problem in self.plugin.problems if not problem.harmless}
        if self.plugin.loads and topic in {"manifest", "hooks"} - explained and self._loading:
            yield from (problem for problem in self._loading.result() if problem.topic == topic)

    @property
    def record(self) -> Sessions:
        self.handlers("command")
        if self._played is None:
            raise RuntimeError("a contract that reads runs must declare prepare=HookEvidence.play")
        if isinstance(self._played, Exception):
            raise self._played
        return self._played

    def _gaps(self, handler: Hook) -> list[str]:
        """What the real host could not be brought to do with this handler."""
        if self._lab.host != REAL or handler.type != "command":
            return []
        found = [
            why
            for trace in self.record.traces
            for step, why in trace.unplayed
            if handler not in trace.scenario.left_out and _concerns(step, why, handler)
        ]
        has_run = any(run.handler.command == handler.command for run in self.record.runs)
        return list(dict.fromkeys(found if found or has_run else ["the real host never started it"]))

    @lazy
    def needs(self) -> dict[HookRun, list[Need]]:
        noted = {run: needs for run in self.record.runs if (needs := unmet_needs(self.host, run))}
        return {run: [need] for run, need in self._prerequisites.items()} | noted

    @lazy
    def reads(self) -> list[FieldRead]:
        reader = Reads(self.host)
        return [read for run in self.record.runs for read in reader.of(run)]

    @lazy
    def trials(self) -> Trials:
        return Trials(self.host)

    @lazy
    def troubles(self) -> list[Trouble]:
        own = (run for run in self.record.runs if run not in self.needs and not ended_in_its_runner(run))
        symptoms = {
            run: symptom
            for run in own
            if (symptom := symptom_of(run)) and not was_still_at_work(self.host, run)
        }
        symptoms = {
            run: s
            for run, s in symptoms.items()
            if s != Symptom.HIDDEN_ERROR or not did_without(self.host, run)
        }
        plain = {
            (run.handler, symptom) for run, symptom in symptoms.items() if run.scenario.name == Kind.SESSION
        }
        unlaunchable = {obstacle.handler for obstacle in self.obstacles if obstacle.finding.status is None}
        troubles = []
        for run, symptom in symptoms.items():
            cannot_launch, plain_too = run.handler in unlaunchable, (run.handler, symptom) in plain
            if cause := cause_of(self.host, run, symptom, cannot_launch=cannot_launch, plain_too=plain_too):
                troubles.append(Trouble(run, symptom, cause))
        return with_one_cause_each(self.host, troubles)

    def troubled(self, causes: Iterable[Cause], *symptoms: Symptom) -> list[Trouble]:
        return [t for t in self.troubles if t.cause in causes and (not symptoms or t.symptom in symptoms)]

    @lazy
    def _sound_runs(self) -> list[HookRun]:
        void = {*self.needs, *(trouble.run for trouble in self.troubled([Cause.LAUNCH, Cause.UNSHIPPED]))}
        commands = (run for run in self.record.runs if run.handler.type == "command")
        return [run for run in commands if run not in void and not never_started(run)]

    def runs(
        self, wanted: Callable[[HookRun], object] = bool, otherwise: str = "No hook ran."
    ) -> list[HookRun]:
        """Runs that got as far as the hook's own work. With none, the contract is skipped."""
        if found := [run for run in self._sound_runs if wanted(run)]:
            return found
        if not self._sound_runs or any(
            wanted(run) for run in self.record.runs if run.handler.type == "command"
        ):
            raise CouldNotTest("The hooks that it applies to never got as far as their own code.")
        raise NotExercised(otherwise)

    def cost(self) -> Costs:
        return costs_of(self.record.traces[0], self.record.counted) if self.record.traces else {}

    def handled(self) -> Iterator[HandlerSummary]:
        if isinstance(self._played, Exception):
            raise CouldNotTest("No hook could be run.")
        if self._played:
            yield from summaries(self.host, self._played.runs, self.needs)
        elif self.plugin.handlers:
            yield from summaries(self.host, (), ())

    def untested(self) -> Iterator[UntestedPart]:
        yield from refused_hooks(self.plugin)
        yield from self.plugin.not_run
        is_played = isinstance(self._played, Sessions)  # not so without command hooks
        parts = (
            self._untested_in(h) if is_played else cannot_be_run(h, self.plugin) for h in self.plugin.handlers
        )
        yield from dict.fromkeys(filter(None, parts))
        if is_played:
            yield from too_large(self.plugin)

    def _untested_in(self, handler: Hook) -> UntestedPart | None:
        """At most one part, for the first reason."""
        runs = [run for run in self.record.runs if run.handler.command == handler.command]
        runs = [run for run in runs if run.handler.event == handler.event and handler.type == "command"]
        if not runs:
            if handler.type == "command" and any(
                o.handler is handler and not o.finding.status for o in self.obstacles
            ):
                return cannot_be_run(handler, self.plugin) or part_for(
                    handler, "a fault stops it", is_reported=True
                )
            never = next(iter(self._gaps(handler)), "no event that it matches could be fired")
            return cannot_be_run(handler, self.plugin) or part_for(handler, never)
        if need := next((self.needs[run][0] for run in runs if run in self.needs), None):
            return part_for(handler, need.lack[:1].lower() + need.lack[1:], is_reported=True)
        if cut := next((run for run in runs if was_still_at_work(self.host, run)), None):
            why = f"it was still at work after {cut.time_limit:g} s; raise `hook_limit` in hookproof.toml"
            return part_for(handler, why)
        crashed = {t.run for t in self.troubles if t.symptom == Symptom.CRASH or t.cause == Cause.LAUNCH}
        if not set(runs).intersection(self._sound_runs) - crashed and not all(map(turned_away, runs)):
            is_offline = any(trouble.run in runs for trouble in self.troubled([Cause.OUTSIDE_HOST]))
            why = "it stops when it cannot reach the network" if is_offline else "a fault stops it"
            return part_for(handler, why, is_reported=not is_offline)
        if gaps := self._gaps(handler):
            return part_for(handler, gaps[0])
        if handler in self.record.withheld:
            why = "inputs made from its own literals are not sent under `portable` isolation"
            return part_for(handler, why)
        script = entry_script(self.host, handler)
        sharing = [run for run in self.record.runs if entry_script(self.host, run.handler) == script]
        return left_unreached(self.host, handler, sharing, self._lab.traces.coverage)

    @lazy
    def plain_coverage(self) -> Coverage:
        return reduce(or_, (trace.coverage for trace in self.record.traces), Coverage())

    def finding(
        self, run: HookRun, message: str, place: Place, fix: str, status: Status | None = None
    ) -> Finding:
        rerun = rerun_command(self.plugin.target, run)
        return Finding(run.places.masked(message), *place, fix, rerun, status)


def _concerns(step: Step, why: str, handler: Hook) -> bool:
    if isinstance(step, Event):
        return step.name == handler.event and (not step.tool or handler.matches(step.tool))
    return handler.facts.about_a_tool and any(
        handler.matches(tool) for tool in re.findall(r"call of (\w+)", why)
    )


def occasion(run: HookRun) -> str:
    """Such as "PreToolUse (Bash) with quotes and backslashes"."""
    tool = f" ({run.sent('tool_name')})" if run.tool else ""
    world = run.scenario.world
    setting = {
        "no-git": " outside a git repository",
        "no-commit": " in a repository with no commit",
        "subfolder": " after the session has changed into a subfolder",
        "spaced-project": " in a project with a space in its path",
        "legacy-encoding": " under a legacy text encoding",
        "module-parent": ' below a package.json with "type": "module"',
    }
    where = "".join(setting.get(name, "") for name in (world.project, *world.quirks))
    return f"{run.handler.event}{tool}{f' with {run.event.probe}' if run.event.probe else ''}{where}"
