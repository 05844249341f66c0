"""All that is known about one plugin. A contract that reads runs declares `prepare=HookEvidence.play`."""

import re
from collections.abc import Callable, Iterable, Iterator

from hookproof import Finding, NotExercised, Target
from hookproof.common.lazy import lazy
from hookproof.diagnosis.needs import Need
from hookproof.engine.lab import REAL, Lab
from hookproof.hosts.command_hooks.adapter import Adapter
from hookproof.hosts.command_hooks.fire import rerun_command
from hookproof.hosts.command_hooks.host import HookHost
from hookproof.hosts.command_hooks.locations import Place, find_text
from hookproof.hosts.command_hooks.needs import unmet_needs
from hookproof.hosts.command_hooks.plugin import Hook
from hookproof.hosts.command_hooks.scenario import Step
from hookproof.hosts.command_hooks.trace import HookRun
from hookproof.model.results import Status
from hookproof.model.scenario import Event
from hookproof_contracts.command_hooks.gathering.causes import Cause, Trouble, cause_of, with_one_cause_each
from hookproof_contracts.command_hooks.gathering.experiments import Sessions, experiment
from hookproof_contracts.command_hooks.gathering.obstacles import Obstacle, obstacles
from hookproof_contracts.command_hooks.gathering.reads import FieldRead, Reads
from hookproof_contracts.command_hooks.gathering.scenarios import Kind
from hookproof_contracts.command_hooks.gathering.symptoms import EXITS_2, Symptom, symptom_of
from hookproof_contracts.command_hooks.gathering.trials import Trials
from hookproof_contracts.findings import first_at_each_place as first_at_each_place

_CAN_BLOCK = rf"""{EXITS_2}|["']deny\\?["']|["']block\\?["']"""


class HookEvidence:
    def __init__(self, adapter: Adapter, target: Target, lab: Lab) -> None:
        self.facts, self.plugin = adapter.facts, adapter.load(target, adapter.facts)
        self._adapter, self._lab = adapter, lab
        self._played: Sessions | Exception | None = None

    @lazy
    def host(self) -> HookHost:
        return self._adapter.open_host(self.plugin, self._lab)

    def handlers(self, *types: str) -> list[Hook]:
        found = [handler for handler in self.plugin.handlers if not types or handler.type in types]
        if not found:
            kind = f"{' or '.join(types)} " if types else ""
            raise NotExercised(f"The plugin has no {kind}handler." if self.plugin.loads else "No hook loads.")
        return found

    @lazy
    def obstacles(self) -> list[Obstacle]:
        return [found for handler in self.handlers("command") for found in obstacles(self.host, handler)]

    def play(self) -> None:
        """Play the scenarios and their follow-ups, once. An error waits for the judges that read runs."""
        if self._played is None and any(handler.type == "command" for handler in self.plugin.handlers):
            try:
                self._played = experiment(self.host)
            except Exception as error:
                self._played = error

    def play_if_real(self) -> None:
        """For `gaps`, of which the simulated host has none."""
        if self._lab.host == REAL:
            self.play()

    @property
    def record(self) -> Sessions:
        self.handlers("command")
        if self._played is None:
            raise RuntimeError("a contract that reads runs must declare prepare=HookEvidence.play")
        if isinstance(self._played, Exception):
            raise self._played
        return self._played

    def gaps(self, handler: Hook) -> list[str]:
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
        return list(dict.fromkeys(found if found or has_run else ["The real host never started this hook."]))

    @lazy
    def needs(self) -> dict[HookRun, list[Need]]:
        return {run: needs for run in self.record.runs if (needs := unmet_needs(self.host, run))}

    @lazy
    def reads(self) -> list[FieldRead]:
        reader = Reads(self.host)
        return [read for run in self.record.runs for read in reader.of(run)]

    @lazy
    def trials(self) -> Trials:
        return Trials(self.host)

    @lazy
    def troubles(self) -> list[Trouble]:
        symptoms = {
            run: symptom for run in self.record.runs if run not in self.needs and (symptom := symptom_of(run))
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
        return [run for run in self.record.runs if run not in void and run.handler.type == "command"]

    def runs(
        self, wanted: Callable[[HookRun], object] = bool, otherwise: str = "No hook ran."
    ) -> list[HookRun]:
        """Runs that got as far as the hook's own work. With none, the contract is skipped."""
        found = [run for run in self._sound_runs if wanted(run)]
        if not found:
            raise NotExercised(
                otherwise if self._sound_runs or not self.record.runs else "No hook got to run."
            )
        return found

    def unless_unexercised(self, findings: Iterable[Finding]) -> Iterator[Finding]:
        """For faults that show only in a branch that triggers: with none found, say if a branch never ran."""
        found = list(findings)
        yield from found
        if found:
            return
        if self.record.withheld:
            raise NotExercised(
                "Inputs made from the hook's own literals are not sent under `portable` isolation."
            )
        if self._never_triggered:
            file, line = self._never_triggered
            raise NotExercised(f"No input reached the branch that blocks, at {file}:{line}.")

    @lazy
    def _never_triggered(self) -> Place | None:
        reacted = [
            run for run in self.record.runs if run.completed.exit or run.answer.decision or run.answer.dropped
        ]
        shared = {script for run in reacted for script in self.host.scripts[run.handler]}
        silent = [handler for handler in self.plugin.handlers if not shared & set(self.host.scripts[handler])]
        return next(filter(None, (find_text(self.host, handler, _CAN_BLOCK) for handler in silent)), None)

    def finding(
        self, run: HookRun, message: str, place: Place, fix: str, status: Status | None = None
    ) -> Finding:
        rerun = rerun_command(self.plugin.target.path, run)
        return Finding(run.places.masked(message), *place, fix, rerun, status)


def _concerns(step: Step, why: str, handler: Hook) -> bool:
    if isinstance(step, Event):
        return step.name == handler.event and (not step.tool or handler.matches(step.tool))
    return handler.facts.about_a_tool and any(
        handler.matches(tool) for tool in re.findall(r"call of (\w+)", why)
    )


def occasion(run: HookRun) -> str:
    """Such as "PreToolUse (Bash) with quotes and backslashes"."""
    tool = f" ({run.payload['tool_name']})" if "tool_name" in run.payload else ""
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
