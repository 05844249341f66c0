"""Authors' scenarios in OpenCode: their steps as a session, and its calls as what happened."""

from collections.abc import Iterator

from hookproof import Blocked, Target
from hookproof.common.lazy import lazy
from hookproof.engine.lab import Lab
from hookproof.hosts.opencode import HOST, facts
from hookproof.hosts.opencode.choice import open_host
from hookproof.hosts.opencode.host import OpenCodeHost
from hookproof.hosts.opencode.needs import unmet_needs
from hookproof.hosts.opencode.plugin import LoadedPlugin
from hookproof.hosts.opencode.scenario import OpenCodeScenario, OpenCodeWorld
from hookproof.model.errors import CouldNotTest
from hookproof.sandbox.project import ProjectKind
from hookproof.scenarios.player import Notable
from hookproof.scenarios.stage import Stage
from hookproof.scenarios.step_results import PluginFault, StepResult, unplayed
from hookproof.scenarios.written import Table, WrittenScenario
from hookproof_contracts.opencode.evidence import OpenCodeEvidence
from hookproof_contracts.opencode.guard_plugin import TOOLS
from hookproof_contracts.opencode.scripted.noticed import notable_in
from hookproof_contracts.opencode.scripted.step_results import happened_in, loading_faults
from hookproof_contracts.opencode.scripted.steps import TranslatedSteps


class OpenCodePlayer:
    host = HOST
    kinds = ("tool", "prompt", "command", "subagent", "event", "session", "wait", "list", "run")
    world_keys = ("env", "project", "branch", "origin")
    act_tools = TOOLS

    def __init__(self, target: Target) -> None:
        self._target = target
        self._host: OpenCodeHost | None = None

    @lazy
    def _plugin(self) -> LoadedPlugin:
        return LoadedPlugin(self._target)

    def refuse_mistakes(self, script: WrittenScenario) -> None:
        TranslatedSteps(script, self._plugin)

    def play(self, script: WrittenScenario, stage: Stage, lab: Lab) -> list[StepResult]:
        if not self._plugin.modules:
            return unplayed(script, PluginFault("The host finds no module to load.", is_of_loading=True))
        if not self._host or self._host.lab is not lab:
            self._host = open_host(self._plugin, lab)
        if any(step.kind == "run" for step in script.steps) and not lab.sandboxes.is_confined:
            raise CouldNotTest("A plugin's own scripts are not run under `portable` isolation.")
        session = TranslatedSteps(script, self._plugin)
        stage.owners, stage.start_owner, stage.moves_clock = session.owners, session.start_owner, False
        stage.require_own_tmp([self._plugin.text])
        world = OpenCodeWorld(
            project=ProjectKind(script.world.get("project", ProjectKind.COMMITTED)),
            responder=stage.responder,
            ports=stage.ports,
            env=stage.env,
            binaries=stage.programs(),
            extras=stage,
        )
        trace = self._host.play(OpenCodeScenario(script.id, session.steps, world, session.focuses))
        for need in unmet_needs(self._plugin, trace):
            fix = need.hint + (", or fake it under `binaries`" if need.kind == "program" else "")
            raise Blocked(f"The plugin needs the {need.kind} `{need.name}`, which is missing here.", fix)
        found = [happened_in(self._plugin, trace, session, number) for number in range(len(script.steps))]
        found[0].faults[:0] = loading_faults(self._plugin, trace, session)
        return found

    def noticed(self, lab: Lab) -> Iterator[Notable]:
        evidence = OpenCodeEvidence(self._target, lab)
        evidence.start_all()
        return notable_in(evidence.traces)

    def starters(self) -> Iterator[Table]:
        if facts.BEFORE in self._plugin.text:
            yield {"tool": "bash", "with": {"command": "ls"}}
        yield from ({"prompt": "Add a greeting to the app."}, {"tool": "read"}, {"session": "compact"})
        yield from ({"list": "tools"}, {"event": "load"})
