"""Explore a plugin's command hooks in made-up worlds."""

import json
import re
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

from hookproof.exploration.made_up import MadeUpWorld, Slot
from hookproof.exploration.proposals import at
from hookproof.exploration.subject import Subject, Visit
from hookproof.fakes.planted_files import SESSION, plantable
from hookproof.hosts.command_hooks.host import HookHost
from hookproof.hosts.command_hooks.own_scripts import OwnScript, own_scripts
from hookproof.hosts.command_hooks.payloads import sent_fields
from hookproof.hosts.command_hooks.scenario import HookScenario, Padded, RunScript, Step
from hookproof.hosts.command_hooks.trace import HookRun
from hookproof.model.activity import Ending
from hookproof.sandbox import lookups
from hookproof.source.flow.origins import Origin
from hookproof_contracts.command_hooks.gathering.experiments import Sessions
from hookproof_contracts.command_hooks.gathering.scenarios import Kind, Planner
from hookproof_contracts.command_hooks.gathering.symptoms import calls_local_service
from hookproof_contracts.command_hooks.gathering.variable_names import TAKEN_FOR_THE_HOSTS

_STARTS = (Kind.SESSION, Kind.TRIGGERS, Kind.LITERALS)
_FREE_TEXT = ("prompt", "last_assistant_message", "message", "error", "custom_instructions")
_SOUNDS_LIKE_THE_HOSTS = r"\w*(PLUGIN|PROJECT)_(ROOT|DIR|DATA)|\w*(SESSION_ID|ENV_FILE|CONFIG_DIR)"
# Set, such a variable would make a hook answer as if another host had started it.
_OF_A_HOST = re.compile(r"CLAUDE|CODEX|COPILOT|CURSOR|GEMINI|OPENCODE|QWEN|DROID|KIRO|VSCODE")


class HookSubject(Subject[HookRun]):
    def __init__(self, host: HookHost, runs: Sequence[HookRun], starters: Sequence[HookRun]) -> None:
        """`runs` are one handler's. `starters` are those of SessionStart that left something behind."""
        self.host, self.handler = host, runs[0].handler
        self.scripts = host.scripts[self.handler]
        self.visits = [self._visit(run, MadeUpWorld()) for run in runs]
        self._starters = [] if self.handler.role == "SessionStart" else starters
        self._inputs = {run: run for run in runs}  # for each run, the one whose event it was sent

    def input_of(self, visit: Visit[HookRun]) -> Hashable:
        return repr(self._inputs[visit.played].event)

    def cost(self, like: Visit[HookRun], world: MadeUpWorld) -> int:
        exporters = sum(bool(run.exports) for run in self._starters)
        return (world.get("repeats") or 1) + exporters + len(world.named("script"))

    def play(
        self, like: Visit[HookRun], world: MadeUpWorld, *, from_the_start: bool = False
    ) -> Visit[HookRun] | None:
        """Other hooks run first only if they export variables, since they may undo a planted file."""
        sent = self._inputs[like.played]
        scenario = self._scenario(sent, world, [r for r in self._starters if from_the_start or r.exports])
        name = f"{self.host.plugin.target.path}: {scenario.name}"
        trace = self.host.lab.start(name, partial(self.host.play, scenario)).result()
        if not (runs := [run for run in trace.runs if run.handler is self.handler]):
            return None
        last = next((run for run in runs if run.went_wrong or run.answer.dropped), runs[-1])
        self._inputs[last] = sent
        sought = (plantable(path, run.places.folders) for run in runs for path in run.notes.sought)
        return replace(
            self._visit(last, world),
            covered=trace.coverage.covered,
            sought=[path for path in dict.fromkeys(sought) if path and not self._is_there(path)],
        )

    def _scenario(self, sent: HookRun, world: MadeUpWorld, before: Sequence[HookRun]) -> HookScenario:
        fields = {key: _short(value) for key, value in world.named("field").items()}
        event = replace(sent.event, fields={**sent.event.fields, **fields})
        plain = Planner(self.host, sent.scenario.world.layout).world
        laid_out = replace(
            world.laid_over(replace(plain, env=lookups.TRACING)),
            session_id=SESSION,
            records_jq=False,
            earlier_turns=world.get("transcript", "turns") or 0,
            last_reply=world.get("transcript", "reply"),
            truncates_input=bool(world.get("truncated")),
        )
        steps: list[Step] = [
            *(run.event for run in before[:1]),
            *map(RunScript, world.named("script")),
            *[event] * (world.get("repeats") or 1),
        ]
        others = frozenset(self.host.plugin.handlers) - {self.handler, *(run.handler for run in before)}
        return HookScenario(
            Kind.EXPLORATION,
            steps,
            laid_out,
            has_history=sent.had_transcript,
            left_out=others,
            background_grace=0,
        )

    def _visit(self, run: HookRun, world: MadeUpWorld) -> Visit[HookRun]:
        said = json.dumps(run.payload).replace(str(run.sent("session_id")), SESSION)
        return Visit(
            run,
            run.covered,
            world,
            json.loads(said.replace(str(run.places.project), "<project>")),
            writes=bool(run.changes)
            or any(re.search(r"/tmp\b|te?mp(dir|file)|TMPDIR", s.code) for s in self.scripts),
            lacked=[lookup.name for lookup in run.notes.missing_programs],
            answers=bool(run.answer.document),
            calls_service=calls_local_service(run),
            is_stuck=run.completed.ending != Ending.EXITED,
        )

    def _is_there(self, path: str) -> bool:
        """Bash also names what it found."""
        is_shipped = self.host.plugin.ships(path.removeprefix("<plugin>/").removeprefix("~/").rstrip("/"))
        is_ours = path.startswith(f"~/{self.host.facts.folders.transcripts}") and path.endswith(".jsonl")
        return is_ours or (
            is_shipped and (path.startswith("<plugin>/") or self.host.plugin.scope != "plugin")
        )

    def own_worlds(self, files: Sequence[Origin]) -> Iterator[MadeUpWorld]:
        names = [re.escape(re.split(r"[/*]", name)[-1]) for file in files for name in file.name]
        wanted = "|".join(name for name in names if len(name) > 5) or "(?!)"
        # One that sets something up is likelier to leave the file than one that cancels it.
        writers = sorted(
            (s for s in self._own_scripts if s.mentions(wanted)), key=lambda s: not s.mentions("mkdir")
        )
        return (MadeUpWorld().having(Slot("script", script.step.command), True) for script in writers[:1])

    def harder_worlds(self, visit: Visit[HookRun]) -> Iterator[MadeUpWorld]:
        """More files than a pipe holds the names of, where `head` may close it on them."""
        code = "\n".join(script.code for script in self.scripts)
        if "pipefail" in code and re.search(r"\b(find|ls)\b.*\|\s*head\b", code):
            for path, held in visit.world.named("file").items():
                many = re.sub(r"sample(?=[^/{]*$)", "sample{1..2000}", path, count=1)
                if many != path:
                    yield visit.world.having(Slot("file", path), None).having(Slot("file", many), held)

    @cached_property
    def _own_scripts(self) -> list[OwnScript]:
        return [script for script in own_scripts(self.host.plugin) if not script.is_installer]

    def has_program(self, name: str) -> bool:
        return bool(self.host.toolchain.which(name))

    def is_the_hosts(self, variable: str) -> bool:
        fixed = {*self.host.facts.environment, *self.host.plugin.env}
        bare = variable.removeprefix(self.host.facts.variables.prefix)
        is_anothers = _OF_A_HOST.match(variable) and bare == variable
        return (
            variable in fixed
            or bool(is_anothers)
            or bool(re.fullmatch(f"{TAKEN_FOR_THE_HOSTS}|{_SOUNDS_LIKE_THE_HOSTS}", bare))
        )

    def may_set(self, like: Visit[HookRun], keys: Sequence[str], value: object) -> bool:
        now, facts = at(like.payload, keys), self.host.facts
        if len(keys) == 2 and facts.shared_field(self.handler.facts.usual(".".join(keys))).startswith(
            "tool_"
        ):
            known = sent_fields(facts, self.handler.event, like.played.event.tool, tuple(keys[:1]))
            is_sent = now is not None or (
                keys[1] in (known or ()) and isinstance(at(like.payload, keys[:1]), dict)
            )
            return is_sent and (now is None or type(now) is type(value))
        is_free = isinstance(now, bool) or (len(keys) == 1 and facts.shared_field(keys[0]) in _FREE_TEXT)
        return is_free and type(now) is type(value)

    def has(self, circumstance: str) -> bool:
        return circumstance != "transcript" or any(visit.played.had_transcript for visit in self.visits)


def _short(value: Any) -> Any:
    """A long text, in the form that a rerun command can hold."""
    is_long = isinstance(value, str) and len(value) > 200 and "\n" in value
    return Padded(value[: value.index("\n") + 1], len(value)) if is_long else value


def subjects(host: HookHost, record: Sessions) -> Iterator[HookSubject]:
    """The handlers whose own code ran, and that ran into no limit."""
    plain = sorted(
        (r for r in record.runs if r.scenario.name in _STARTS), key=lambda r: r.scenario.name != Kind.SESSION
    )
    starts = (run for run in plain if run.handler.role == "SessionStart" and run.event.variant == "startup")
    starters = [
        *{
            run.handler: run
            for run in starts
            if run.scenario.name == Kind.SESSION and (run.changes or run.exports)
        }.values()
    ]
    for handler in host.plugin.handlers:
        own = [run for run in plain if run.handler is handler]
        if all(run.completed.ending == Ending.EXITED for run in own) and (
            runs := [r for r in own if r.covered]
        ):
            yield HookSubject(host, runs, starters)
