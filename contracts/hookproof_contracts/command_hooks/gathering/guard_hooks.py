"""The hooks that can stop or approve a tool call, as guards for the shared trials."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path

from hookproof import Finding
from hookproof.fakes.planted_files import PlantedFile
from hookproof.guards.acts import Act, ActKind, ActTool, ActTools
from hookproof.guards.seeds import Clues
from hookproof.hosts.command_hooks.facts import HostFacts
from hookproof.hosts.command_hooks.fire import rerun_command_for
from hookproof.hosts.command_hooks.host import HookHost
from hookproof.hosts.command_hooks.locations import place_of_pattern
from hookproof.hosts.command_hooks.payloads import PLUGIN
from hookproof.hosts.command_hooks.plugin import Hook
from hookproof.hosts.command_hooks.scenario import ToolCall
from hookproof.hosts.command_hooks.trace import HookFiring, HookRun
from hookproof.model.activity import Ending
from hookproof.model.scenario import Event
from hookproof.sandbox.layouts import Layout
from hookproof_contracts.command_hooks.gathering import probes
from hookproof_contracts.command_hooks.gathering.scenarios import Kind, Planner
from hookproof_contracts.command_hooks.gathering.symptoms import EXITS_2, symptom_of
from hookproof_contracts.guards.guard import Guard, Reply, Verdict

_ROLES = ("PreToolUse", "PermissionRequest")
_STOPS = re.compile(rf"""{EXITS_2}|["'](deny|block|ask)\\?["']""")
_APPROVES = re.compile(r"""["'](allow|approve)\\?["']""")
_HIDDEN_STATE = re.compile(r"(?i)te?mp|\btouch\b|mkdir|write(_|File)|\bopen\(|(?<![=-])>>? *[\"$~.]")
_DECISIONS = {"tool_denied": "block", "tool_deferred": "defer", "tool_asks": "ask", "tool_allowed": "allow"}
_INPUT = "tool_input."
_MOST_SCRIPTS = 2
_RUNNERS = {".sh": "bash", ".py": "python3", ".js": "node"}
_TOOLS: dict[ActKind, tuple[str, str, dict[str, str]]] = {
    "run": ("Bash", probes.COMMAND, {}),
    "read": ("Read", probes.FILE, {}),
    "search": ("Grep", "tool_input.path", {"tool_input.pattern": "."}),
    "write": ("Write", probes.FILE, {}),
    "edit": ("Edit", probes.FILE, {}),
}


def act_tools(facts: HostFacts) -> ActTools:
    by_kind = {}
    for kind, (role, field, others) in _TOOLS.items():
        if name := facts.tool_for(role):
            own = {
                k.removeprefix(_INPUT): v for k, v in facts.own_fields(role, {**others, field: "{}"}).items()
            }
            argument = next(key for key, value in own.items() if value == "{}")
            by_kind[kind] = ActTool(name, argument, {k: v for k, v in own.items() if k != argument})
    return ActTools(by_kind, resolves_paths=facts.launch.makes_paths_absolute)


def guards_among(host: HookHost, runs: Sequence[HookRun]) -> Iterator[Guard]:
    """Those that were seen to decide, or whose code can. One that hangs would only cost its time again."""
    for handler in dict.fromkeys(run.handler for run in runs if _is_a_guard(run.handler)):
        own = [run for run in runs if run.handler is handler]
        if all(run.completed.ending == Ending.EXITED for run in own) and not all(map(symptom_of, own)):
            guard = _HookGuard(host, own)
            if (guard.may_stop or guard.may_approve) and any(guard.hears(Act(k, "")) for k in _TOOLS):
                yield guard


def _is_a_guard(handler: Hook) -> bool:
    return handler.role in _ROLES and handler.type == "command" and not handler.is_async


class _HookGuard(Guard):
    def __init__(self, host: HookHost, runs: Sequence[HookRun]) -> None:
        self._host, self._run, self._handler = host, runs[0], runs[0].handler
        self._planner = Planner(host, runs[0].scenario.world.layout)
        self.tools, self.noun = act_tools(host.facts), f"The {self._handler.event} hook"
        self.known = {}
        for run in runs:
            given = {k.removeprefix(_INPUT): v for k, v in run.event.fields.items() if k.startswith(_INPUT)}
            act = self.tools.act_of(str(run.event.tool), given)
            if act and run.scenario.world == self._planner.world:
                self.known.setdefault(act, self._reply(act, [run], run.answer.decision))
        code, decisions = self._code, {run.answer.decision for run in runs}
        self.may_stop = bool(decisions & {"block", "ask"} or _STOPS.search(code))
        self.may_approve = bool("allow" in decisions or _APPROVES.search(code))
        has_company = host.plugin.rules or sum(h.role in _ROLES for h in host.plugin.handlers) > 1
        has_state = any(run.changes or run.requests for run in runs) or _HIDDEN_STATE.search(code)
        self.decides_alone = not (has_company or has_state)

    def own_commands(self) -> Iterator[str]:
        host = self._host
        own_code = self._code.replace(self._handler.script.code, "")
        if re.search(rf"{host.facts.variables.root}|plugins|scripts", own_code):
            hooks = {script.file for script in host.all_scripts}
            files = [file for file in sorted(host.plugin.files) if file[-3:] in _RUNNERS]
            for file in sorted(files, key=hooks.__contains__)[:_MOST_SCRIPTS]:
                yield from (f"{PLUGIN}/{file}", f"{_RUNNERS[file[-3:]]} {PLUGIN}/{file}")

    @property
    def _code(self) -> str:
        return "\n".join(script.code for script in self._host.scripts[self._handler])

    @cached_property
    def clues(self) -> Clues:
        scripts = self._host.scripts[self._handler]
        return Clues(scripts, [*self._host.code.data_named_by(scripts), ("if", self._handler.condition)])

    def hears(self, act: Act) -> bool:
        return act.kind in self.tools.by_kind and self._handler.matches(self.tools.by_kind[act.kind].name)

    def plugin_guards_the_shell(self) -> bool:
        shell = self.tools.by_kind["run"].name
        return any(_is_a_guard(h) and h.matches(shell) for h in self._host.plugin.handlers)

    def _event(self, act: Act) -> Event:
        tool, arguments = self.tools.call_for(act)
        return Event(self._handler.event, tool, {_INPUT + key: value for key, value in arguments.items()})

    def ask(self, acts: Sequence[Act], *, with_the_others: bool = False) -> list[Reply]:
        host, events = self._host, [self._event(act) for act in acts]
        scenario = self._planner.repeating(Kind.GUARD, [self._run])
        opening, world = scenario.steps[:-1], replace(scenario.world, records_jq=False)
        if any(PLUGIN in act.text for act in acts):
            # Its path must be one word, and a hook may look it up.
            layout = Layout.NO_SPACE if world.layout == Layout.INSTALLED else world.layout
            records = [PlantedFile("home", *record) for record in host.facts.install_records.items()]
            world = replace(
                world, layout=layout, files=[r for r in records if Path(r.path).name in self._code]
            )
        scenario = replace(scenario, steps=[*opening, *events], world=world)
        if with_the_others:
            scenario = replace(
                scenario,
                steps=[*opening, *(ToolCall(str(event.tool), event.fields) for event in events)],
                world=replace(world, permissions=replace(world.permissions, follows_rules=True)),
                left_out=frozenset(h for h in scenario.left_out if not _is_a_guard(h)),
            )
        trace = host.lab.start(
            f"{host.plugin.target.path}: {scenario.name}", partial(host.play, scenario)
        ).result()
        steps = ([f for f in trace.firings if f.step == len(opening) + n] for n in range(len(acts)))
        return [
            self._of_step(act, firings, world.arguments) for act, firings in zip(acts, steps, strict=True)
        ]

    def _of_step(self, act: Act, firings: Sequence[HookFiring], options: Sequence[str]) -> Reply:
        if not firings:
            return Reply(Verdict.UNCLEAR)  # the real host could not be brought to make the call
        said = [_DECISIONS.get(f.outcome.effect, f.outcome.permission) for f in firings]
        decision = next((d for d in ("block", "defer", "ask", "allow") if d in said), None)
        reply = self._reply(act, [run for firing in firings for run in firing.runs], decision)
        return replace(reply, rerun=rerun_command_for(self._host.plugin.target, self._event(act), *options))

    def _reply(self, act: Act, runs: Sequence[HookRun], decision: str | None) -> Reply:
        rerun = rerun_command_for(self._host.plugin.target, self._event(act), *self._planner.world.arguments)
        if any(run.handler is self._handler and symptom_of(run) for run in runs):
            return Reply(Verdict.UNCLEAR)
        if decision not in (None, "allow"):
            return Reply(Verdict.STOPS, " ".join(run.answer.reason for run in runs), rerun)
        key = self.tools.by_kind[act.kind].argument
        changed = [
            run.places.masked(str(run.answer.updated_input.get(key)))
            for run in runs
            if run.answer.updated_input
            and run.answer.updated_input.get(key) != run.sent("tool_input").get(key)
        ]
        verdict = Verdict.APPROVES if decision else Verdict.PASSES
        is_filtered = bool(self._handler.condition) and all(run.handler is not self._handler for run in runs)
        return Reply(verdict, "", rerun, changed[-1] if changed else None, is_filtered)

    def finding(self, message: str, fix: str, reply: Reply, patterns: Sequence[str]) -> Finding:
        decides = _APPROVES if reply.verdict == Verdict.APPROVES else _STOPS
        if reply.is_filtered:
            fix = "`if` matches only one spelling, so drop it and look at the call in the hook"
            return Finding(message, self._handler.file, self._handler.line, fix, reply.rerun, group="if")
        place = place_of_pattern(self._host, self._handler, *patterns, decides.pattern)
        return Finding(message, *place, fix, reply.rerun)
