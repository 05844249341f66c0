"""Authors' scenarios on command hooks: their steps as a session, and its firings as what happened."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from hookproof import Blocked, Target
from hookproof.common.lazy import lazy
from hookproof.common.words import excerpt
from hookproof.engine.lab import Lab
from hookproof.fakes.mcp.fixture import FixtureError, check_fixture, read_fixture
from hookproof.hosts.command_hooks.adapter import Adapter
from hookproof.hosts.command_hooks.host import HookHost
from hookproof.hosts.command_hooks.needs import unmet_needs
from hookproof.hosts.command_hooks.plugin import LoadedPlugin
from hookproof.hosts.command_hooks.prerequisites import prerequisites
from hookproof.hosts.command_hooks.scenario import HookScenario, HookWorld, Turn, UserPermissions
from hookproof.hosts.command_hooks.trace import HookRun, HookTrace
from hookproof.hosts.command_hooks.user_config import misfits
from hookproof.model.scenario import Event
from hookproof.sandbox.project import ProjectKind
from hookproof.scenarios.clock import require_known_clocks
from hookproof.scenarios.player import Notable
from hookproof.scenarios.stage import Stage
from hookproof.scenarios.step_results import PluginFault, StepResult, script_result
from hookproof.scenarios.texts import rules_of
from hookproof.scenarios.world_files import require_declarations
from hookproof.scenarios.written import Table, WrittenScenario, WrittenStep
from hookproof_contracts.command_hooks.evidence import HookEvidence
from hookproof_contracts.command_hooks.gathering.guard_hooks import act_tools
from hookproof_contracts.command_hooks.gathering.starts import ended_in_its_runner, never_started, turned_away
from hookproof_contracts.command_hooks.gathering.symptoms import error_text
from hookproof_contracts.command_hooks.scripted.noticed import notable_in
from hookproof_contracts.command_hooks.scripted.own_names import with_own_names
from hookproof_contracts.command_hooks.scripted.step_results import happened_in
from hookproof_contracts.command_hooks.scripted.steps import host_steps

_BACKGROUND_GRACE = 3  # seconds


class HookPlayer:
    kinds = ("tool", "prompt", "command", "subagent", "event", "session", "wait", "list", "run")
    world_keys = ("env", "project", "branch", "origin", "mcp", "user_config")

    def __init__(self, adapter: Adapter, target: Target) -> None:
        self.host, self._facts, self._adapter, self._target = (
            adapter.facts.title,
            adapter.facts,
            adapter,
            target,
        )
        self._host: HookHost | None = None
        self.act_tools = act_tools(adapter.facts)

    @lazy
    def _plugin(self) -> LoadedPlugin:
        return self._adapter.load(self._target, self._facts)

    def in_own_names(self, script: WrittenScenario) -> WrittenScenario:
        return with_own_names(self._facts, script)

    def refuse_mistakes(self, script: WrittenScenario) -> None:
        list(host_steps(self._plugin, script))
        for step in script.steps:
            _refuse_idle_result(script, step)
        for name in script.world.get("mcp", ()):
            _fixture(script, name)
        if values := script.world.get("user_config"):
            for key, why in misfits(self._plugin, values):
                raise script.refusal(script.in_world("user_config", key), why)

    def play(self, script: WrittenScenario, stage: Stage, lab: Lab) -> list[StepResult]:
        if not self._host or self._host.lab is not lab:
            self._host = self._adapter.open_host(self._plugin, lab)
        host = self._host
        stage.require_own_tmp(script.code for script in host.all_scripts)
        if stage.moves_clock:
            require_known_clocks(s.code for s in host.all_scripts if s.language == "bash")
        require_declarations(script, {handler.file for handler in self._plugin.handlers})
        steps = list(host_steps(self._plugin, script))
        stage.owners = [number for number, _ in steps]
        trace = self._trace(host, script, stage, [made for _, made in steps]) if steps else None
        firings, scripts = (trace.firings, trace.script_runs) if trace else ((), ())
        found = [
            self._listing()
            if step.kind == "list"
            else happened_in(host, [firing for firing in firings if stage.owners[firing.step] == number])
            for number, step in enumerate(script.steps)
        ]
        for run in scripts:
            found[stage.owners[run.step]] = script_result(run.completed)
        for problem in (p for p in self._plugin.problems if not p.harmless):
            if not self._plugin.loads or (problem.topic == "hooks" and not self._plugin.handlers):
                found[0].faults.append(
                    PluginFault(problem.message, problem.file, problem.line, is_of_loading=True)
                )
            elif problem.topic in ("hooks", "misplaced", "frontmatter"):
                for happened in found:
                    happened.clues.append(f"{problem.file}:{problem.line}: {problem.message}")
        return found

    def _trace(
        self, host: HookHost, script: WrittenScenario, stage: Stage, steps: Sequence[Any]
    ) -> HookTrace:
        fixtures = {name: host.lab.sandboxes.folder() / "server.json" for name in script.world.get("mcp", ())}
        for name, file in fixtures.items():
            file.write_text(json.dumps(_fixture(script, name)))
        world = HookWorld(
            project=ProjectKind(script.world.get("project", ProjectKind.COMMITTED)),
            responder=stage.responder,
            ports=stage.ports,
            permissions=UserPermissions(answer="allow", follows_rules=True),
            env=stage.env,
            binaries=stage.programs(),
            mcp_fakes=fixtures,
            user_config=script.world.get("user_config", {}),
            extras=stage,
            runner=stage.runner,
        )
        first = steps[0]
        is_new = isinstance(first, Turn) or (
            isinstance(first, Event)
            and self._facts.events[first.name].role == "SessionStart"
            and first.fields.get("source", first.variant or "startup") == "startup"
        )
        trace = host.play(
            HookScenario(script.id, steps, world, not is_new, background_grace=_BACKGROUND_GRACE)
        )
        # What a damaged plugin lacks is the scenario's doing, unless it is a program.
        is_damaged = _is_damaged(host, script)
        needs = [need for run in trace.runs for need in unmet_needs(host, run)]
        if is_damaged and not any(need.kind == "program" and "/" not in need.name for need in needs):
            return trace
        for need in needs or prerequisites(host, [trace], host.play).values():
            if need.name not in script.world.get("binaries", ()):
                fix = need.hint + (", or fake it under `binaries`" if need.kind == "program" else "")
                raise Blocked(f"{need.lack}, and the hook needs it.", fix)
        for run in filter(_proves_nothing, trace.runs):
            said = excerpt(error_text(run)) or f"it exited {run.completed.exit}"
            fix = "provide what its command needs, under `env`, `files` or `binaries`"
            raise Blocked(f"The {run.handler.event} hook never started its own code: {said}", fix)
        return trace

    def _listing(self) -> StepResult:
        names = [*self._plugin.commands, *self._plugin.agents]
        return StepResult(("succeeds",), bool(names), model=sorted(names))

    def noticed(self, lab: Lab) -> Iterator[Notable]:
        evidence = HookEvidence(self._adapter, self._target, lab)
        evidence.play()
        return notable_in(self._facts, evidence.record.traces)

    def starters(self) -> Iterator[Table]:
        for handler in sorted(self._plugin.handlers, key=lambda handler: handler.role != "PreToolUse"):
            if handler.facts.about_a_tool:
                tools = [tool for tool in self._facts.tool_names if tool in handler.matcher] or [
                    self._facts.default_tool
                ]
                yield from ({"event": handler.event, "tool": tool} for tool in tools[:2])
            elif self._facts.is_recorded(handler.event):
                yield {"event": handler.event}
        yield {"list": "skills"}


def _is_damaged(host: HookHost, script: WrittenScenario) -> bool:
    names = (name.removeprefix("<plugin>/") for name in script.world.get("files", ()) if "<plugin>/" in name)
    return any(map(host.plugin.ships, names))


def _proves_nothing(run: HookRun) -> bool:
    """A command that fails by its own fault is the step's failure instead."""
    is_silent = run.completed.exit == 0 and not run.completed.stderr.strip()
    return not turned_away(run) and (ended_in_its_runner(run) or (never_started(run) and is_silent))


def _refuse_idle_result(script: WrittenScenario, step: WrittenStep) -> None:
    is_given = "result" in step.spec or any(key.startswith("tool_response") for key in step.fields)
    if rules_of(step.expect.get("result", True)).keys() == {"excludes"} and not is_given:
        raise script.refusal(
            (*step.at, "expect", "result"),
            "no tool runs, so nothing could be in this result; give the step a `result`, "
            "or send `event: PostToolUse` with a `tool_response`",
        )


def _fixture(script: WrittenScenario, name: str) -> Table:
    spec = script.world["mcp"][name]
    try:
        return read_fixture(str(script.folder / spec)) if isinstance(spec, str) else check_fixture(spec)
    except FixtureError as error:
        raise script.refusal(script.in_world("mcp", name), str(error)) from None
