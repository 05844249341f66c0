"""The scenarios that a plugin is put through. Those that could not touch its hooks are left out."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from hookproof.fakes.http import Behaviour
from hookproof.hosts.command_hooks.facts import HostFacts
from hookproof.hosts.command_hooks.host import HookHost
from hookproof.hosts.command_hooks.launch import why_not_simulated
from hookproof.hosts.command_hooks.matching import parse_rule
from hookproof.hosts.command_hooks.plugin import Hook
from hookproof.hosts.command_hooks.repeats import Interest
from hookproof.hosts.command_hooks.scenario import (
    Clear,
    Compaction,
    HookScenario,
    HookWorld,
    Step,
    ToolCall,
    Turn,
    UserPermissions,
)
from hookproof.hosts.command_hooks.trace import HookRun
from hookproof.model.coverage import Coverage
from hookproof.model.scenario import Event
from hookproof.sandbox.layouts import Layout, Quirk
from hookproof.sandbox.project import ProjectKind
from hookproof.source.literals import listed_texts, sought_texts
from hookproof_contracts.command_hooks.gathering import probes
from hookproof_contracts.command_hooks.gathering.concerns import Concerns, has_run_whole
from hookproof_contracts.command_hooks.gathering.matching_events import (
    selected_values,
    tools_by_ending,
    witnesses,
)
from hookproof_contracts.command_hooks.gathering.translation import for_host

MOST_LITERALS = 32  # for each handler
_SHARED_LITERALS, _FEWEST_LITERALS = 160, 6  # of a large plugin: in all, and for each handler
_START = Event("SessionStart", variant="startup")
_END = Event("SessionEnd", variant="other")
_BEFORE_ANY_INPUT = ("SessionStart", "SessionEnd", "Setup", "InstructionsLoaded")
_PROTOCOL_WORDS = (
    "allow deny ask block approve true false null utf-8 __main__ string object hookSpecificOutput"
)


class Kind(StrEnum):
    SESSION = "session"
    ORDINARY = "ordinary input"
    INJECTION = "injection"
    TRIGGERS = "triggers"
    LITERALS = "literals"
    SURROUNDED = "surrounded triggers"
    PROJECT = "other projects"
    MACHINE = "other machines"
    EXPLORATION = "made-up world"
    SERVICE = "service"
    RETRY = "retries"
    TRANSCRIPT = "a long transcript"
    GUARD = "other spellings"
    TRIAL = "with and without"
    STAND_IN = "the tools of macOS"


TRIGGERING = (Kind.TRIGGERS, Kind.LITERALS)
WATCHED_FOR_LEFTOVERS = (Kind.SESSION, *TRIGGERING)
LEFTOVER_GRACE = 3.0  # seconds for background work to end by itself


@dataclass(frozen=True)
class Planner:
    host: HookHost
    layout: Layout
    stuck: frozenset[Hook] = frozenset()  # left out, since each would only cost its time again
    concerns: Concerns | None = None  # of a plugin that is too large to play in full

    @property
    def facts(self) -> HostFacts:
        return self.host.facts

    @property
    def handlers(self) -> list[Hook]:
        return [h for h in self.host.plugin.handlers if h not in self.stuck and not why_not_simulated(h)]

    @property
    def world(self) -> HookWorld:
        return HookWorld(self.layout, permissions=UserPermissions(answer="allow"), forgives_timeout_unit=True)

    @property
    def sends_literals(self) -> bool:
        """A literal from a hook's code or `if` rule is not ours to vouch for, and a hook may execute it."""
        return self.host.lab.sandboxes.is_confined

    @property
    def withheld(self) -> list[Hook]:
        if self.sends_literals:
            return []
        return [handler for handler in self.handlers if _has_pattern(handler) or self.literal_steps(handler)]

    def _scenario(
        self, kind: Kind, steps: Iterable[Step], about: Iterable[Hook], world: HookWorld
    ) -> HookScenario:
        """SessionStart hooks run too, since later hooks may rely on what they set up."""
        starting = {handler for handler in self.handlers if handler.role == "SessionStart"}
        kept = {*about, *starting.difference(self.concerns.idle_at_start if self.concerns else ())}
        grace = LEFTOVER_GRACE if kind in WATCHED_FOR_LEFTOVERS else HookScenario.background_grace
        left_out = frozenset(self.host.plugin.handlers) - kept
        return HookScenario(
            kind,
            tuple(for_host(self.facts, (_START, *steps))),
            world,
            left_out=left_out,
            may_skip_steps=True,
            http_handlers_succeed=True,
            background_grace=grace,
        )

    def _mentioning(self, pattern: str) -> list[Hook]:
        return [h for h in self.handlers if any(re.search(pattern, s.code) for s in self.host.scripts[h])]

    def session(self) -> HookScenario:
        """Harmless work that fires every recorded event, and each handler at least once."""
        code = " ".join(script.code for script in self.host.all_scripts)
        built_in = [
            tool for tool in self.facts.tool_names if tool in code and re.search(rf"\b{tool}\b", code)
        ]
        from_servers = re.findall(r"\bmcp__[\w-]+?__[\w-]+", code)[:4]
        samples = [*filter(None, [self.facts.sample_mcp_tool])]
        by_ending = (tool for h in self.handlers for tool in tools_by_ending(h, self.host))
        from_servers += [*dict.fromkeys(by_ending)][:4]
        tools = dict.fromkeys([*self.facts.tools, *built_in, *from_servers, *samples])
        in_subagent = [ToolCall("Bash", {probes.COMMAND: "ls"})]
        calls = [
            ToolCall(tool, inner=in_subagent if self.facts.role_of_tool(tool) == "Agent" else [])
            for tool in tools
        ]
        failing = [Event("PostToolUseFailure", tool) for tool in ("Bash", "Read", *samples)]
        extra = [
            event
            for handler in self.handlers
            if self.sends_literals or not _has_pattern(handler)
            for event in witnesses(handler, self.host.plugin)
            if event.fields
            or event.name not in self.facts.session_events
            or (event.tool and event.tool not in tools)
        ]
        steps: list[Step] = [
            Turn(probes.PLAIN_PROMPT, calls),
            *failing,
            Event("PostToolUse", "Agent", variant="background"),
            *{repr(event): event for event in extra}.values(),
            Compaction(),
            Turn("Now run the tests"),
            Clear(),
            _END,
            Event("SessionStart", variant="resume"),
        ]
        return self._scenario(Kind.SESSION, steps, self.handlers, self.world)

    @property
    def _listening(self) -> list[Hook]:
        return [h for h in self.handlers if h.type == "command" and h.role not in _BEFORE_ANY_INPUT]

    def _sparing(self, scenario: HookScenario) -> HookScenario:
        return replace(scenario, interests=self.concerns.interests) if self.concerns else scenario

    def literals(self) -> Iterator[HookScenario]:
        listening = self._listening if self.sends_literals else []
        for handler in listening:
            most = (
                max(_SHARED_LITERALS // len(listening), _FEWEST_LITERALS) if self.concerns else MOST_LITERALS
            )
            if steps := self.literal_steps(handler, min(most, MOST_LITERALS)):
                yield self._scenario(
                    Kind.LITERALS, [Turn(probes.PLAIN_PROMPT), *steps], [handler], self.world
                )

    def triggers(self, coverage: Coverage, triggered: Collection[Hook]) -> Iterator[HookScenario]:
        """Not for a handler that has run whole, if its own texts set it off or the plugin is large."""
        done = (h for h in self._listening if self.concerns or h in triggered)
        spared = {handler for handler in done if has_run_whole(self.host, handler, coverage)}
        if due := [handler for handler in self._listening if handler not in spared]:
            yield self._sparing(self._scenario(Kind.TRIGGERS, probes.guard_steps(), due, self.world))

    def variations(self) -> Iterator[HookScenario]:
        commands = [handler for handler in self.handlers if handler.type == "command"]
        listening, scripts = self._listening, self.host.all_scripts
        if listening:
            ordinary = probes.ordinary_steps(scripts, all_at_once=bool(self.concerns))
            yield self._sparing(self._scenario(Kind.ORDINARY, ordinary, listening, self.world))
        if exposed := [h for h in listening if not self.concerns or h not in self.concerns.cannot_execute]:
            injections = probes.injection_steps(scripts)
            yield self._sparing(self._scenario(Kind.INJECTION, injections, exposed, self.world))
        using_git = self._mentioning(r"\bgit\b(?! *(push|reset)\b)")
        for kind in (ProjectKind.NO_GIT, ProjectKind.NO_COMMIT) if using_git else ():
            yield self._short(Kind.PROJECT, using_git, replace(self.world, project=kind))
        python = [h for h in commands if any(s.language == "python" for s in self.host.scripts[h])]
        # A package.json above says nothing of a file that ends in .cjs.
        common_js = [
            handler
            for handler in self._mentioning(r"\brequire\(")
            if not all(s.file.endswith(".cjs") for s in self.host.scripts[handler] if "require(" in s.code)
        ]
        for kind_of_change, quirk, handlers in (
            (Kind.PROJECT, Quirk.SUBFOLDER, listening if self.facts.launch.follows_cd else []),
            (Kind.PROJECT, Quirk.SPACED_PROJECT, self._mentioning(r"(?i)cwd|pwd|project_dir|_path|toplevel")),
            (Kind.MACHINE, Quirk.LEGACY_ENCODING, python),
            (Kind.MACHINE, Quirk.MODULE_PARENT, common_js),
        ):
            if handlers:
                yield self._short(kind_of_change, handlers, replace(self.world, quirks=frozenset([quirk])))

    def _short(self, kind: Kind, handlers: Sequence[Hook], world: HookWorld) -> HookScenario:
        calls = [ToolCall(tool) for tool in ("Bash", "Write", "Edit", "Agent")]
        if world.project != ProjectKind.COMMITTED:
            calls.append(ToolCall("Bash", {probes.COMMAND: probes.COMMIT}, probe=f"`{probes.COMMIT}`"))
        steps: list[Step] = [Turn(probes.PLAIN_PROMPT, calls), Compaction(), _END]
        once_each = tuple(map(Interest, handlers)) if self.concerns else ()
        return replace(self._scenario(kind, steps, handlers, world), interests=once_each)

    def literal_steps(self, handler: Hook, most: int = MOST_LITERALS) -> list[Step]:
        known = {
            *self.facts.tool_names,
            *self.facts.retired_tools,
            *self.facts.events,
            *_PROTOCOL_WORDS.split(),
            *handler.facts.all_fields,
        }
        known.update(key for tool in self.facts.tools.values() for key in tool.inputs)
        known.update(probes.GUARDED_COMMANDS, probes.GUARDED_FILES)
        in_code = sought_texts(self.host.scripts[handler], known)
        data = self.host.code.data_named_by(self.host.scripts[handler])
        in_data = [text for file, content in data for text in listed_texts(file, content, known)]
        half = most // 2
        literals = list(dict.fromkeys([*in_code[:half], *in_data[:half], *in_code, *in_data]))[:most]
        tools: list[str | None] = [None]
        if handler.facts.about_a_tool:
            code = " ".join(script.code for script in self.host.scripts[handler])
            selected = [
                tool for tool in selected_values(handler, self.host.plugin) if tool in self.facts.tools
            ]
            roles = {tool: self.facts.role_of_tool(tool) for tool in selected}
            tested = [
                role
                for tool, role in roles.items()
                if role in ("Bash", "Write") or re.search(rf"\b{tool}\b", code)
            ]
            tools = [
                *(
                    [tool for tool in tested if tool != "Edit" or "Write" not in tested]
                    or [*roles.values()][:1]
                )
            ]
        steps = (
            probes.literal_step(handler.role, tool, literal) for literal in literals for tool in tools[:3]
        )
        return [step for step in steps if step]

    def surrounded(self, triggered: Sequence[HookRun]) -> HookScenario:
        """For one handler."""
        events = {repr(run.event.fields) + run.event.name: run.event for run in triggered}.values()
        steps: list[Step] = [
            Turn(probes.PLAIN_PROMPT),
            *(e for event in events for e in probes.surrounded(self.facts, event)),
        ]
        return self._scenario(Kind.SURROUNDED, steps, [triggered[0].handler], self.world)

    def repeating(self, kind: Kind, runs: Sequence[HookRun]) -> HookScenario:
        """One handler's events again, in mid-session."""
        scenario = self._scenario(kind, [run.event for run in runs], [runs[0].handler], self.world)
        return replace(scenario, has_history=True)

    def service(self, leading_up: Sequence[HookRun], behaviour: Behaviour) -> HookScenario:
        """Repeat a handler's runs, the last of them against a service that misbehaves."""
        handler = leading_up[-1].handler
        start = [*for_host(self.facts, [_START])]
        steps = [run.event for run in leading_up if run.event not in start]
        scenario = self._scenario(Kind.SERVICE, steps, [handler], replace(self.world, service=behaviour))
        return replace(scenario, subject=handler, has_history=leading_up[-1].had_transcript)


def _has_pattern(handler: Hook) -> bool:
    rule = parse_rule(handler.host_facts, handler.condition)
    return bool(rule and rule[1])
