"""Run a hook with and without a field or a variable, to learn whether it depends on it."""

from collections.abc import Iterable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, replace
from typing import Any

from hookproof.fakes.binaries import FakeBinary
from hookproof.hosts.command_hooks.host import HookHost
from hookproof.hosts.command_hooks.scenario import HookScenario
from hookproof.hosts.command_hooks.supplied import Supplied
from hookproof.hosts.command_hooks.trace import HookRun, HookTrace
from hookproof.model.activity import Ending
from hookproof.source import programs
from hookproof.source.jq import KeyPath
from hookproof_contracts.command_hooks.gathering.dependence import Effect, compare
from hookproof_contracts.command_hooks.gathering.effects import INTERPRETERS, PLUMBING, READERS
from hookproof_contracts.command_hooks.gathering.observations import observe, words_of
from hookproof_contracts.command_hooks.gathering.scenarios import Kind, Planner

_MOST_RUNS = {Kind.SESSION: 4, Kind.LITERALS: 12, Kind.TRIGGERS: 6}
_MOST_STEPS = 24
_MOST_QUESTIONS = 6  # for each handler


@dataclass(frozen=True, eq=False)
class Question:
    """Does the handler of these runs depend on this field, or on this variable?"""

    runs: Sequence[HookRun]
    values: Sequence[Any]
    field: KeyPath = ()
    variable: str = ""

    @property
    def key(self) -> tuple[object, ...]:
        return self.runs[0].handler, self.field, self.variable


class Trials:
    def __init__(self, host: HookHost) -> None:
        self._host = host
        self._effects: dict[object, Effect] = {}
        self.cured: set[HookRun] = set()  # runs that broke only for want of such a name

    def effect(self, question: Question) -> Effect:
        return self._effects.get(question.key, Effect.NONE)

    def ask(self, questions: Iterable[Question]) -> None:
        """Where two plays differ, a third one without the name tells what varies by itself."""
        new: dict[object, Question] = {}
        for question in questions:
            asked = sum(other.runs[0].handler is question.runs[0].handler for other in new.values())
            if question.key not in self._effects and asked < _MOST_QUESTIONS and _sample(question):
                new.setdefault(question.key, question)
        plays = {key: [self._start(q, given=True), self._start(q, given=False)] for key, q in new.items()}
        for key, question in new.items():
            if (
                max(_effects(question, *(play.result() for play in plays[key])), default=Effect.NONE)
                > Effect.NONE
            ):
                plays[key].append(self._start(question, given=False, again=True))
        for key, question in new.items():
            effects = _effects(question, *(play.result() for play in plays[key]))
            self._effects[key] = max(effects, default=Effect.NONE)
            if self._effects[key] == Effect.CURES:
                steps = [None, *_sample(question)]  # the session's start comes first
                self.cured.update(
                    run for run, e in zip(steps, effects, strict=False) if run and e == Effect.CURES
                )

    def _start(self, question: Question, *, given: bool, again: bool = False) -> Future[HookTrace]:
        scenario = self._scenario(question, given=given)
        return self._host.start(scenario, key=(question.runs[0].handler, repr(scenario), again))

    def _scenario(self, question: Question, *, given: bool) -> HookScenario:
        host, runs = self._host, _sample(question)
        handler = runs[0].handler
        scenario = Planner(host, runs[0].scenario.world.layout).repeating(Kind.TRIAL, runs)
        if handler.role == "SessionStart":
            scenario = replace(scenario, left_out=frozenset(host.plugin.handlers) - {handler})
        if given:
            supplied = Supplied(handler, question.field, question.variable, question.values)
        elif question.field:
            # The same value under a meaningless name, for a hook that logs or forwards all of its input
            supplied = Supplied(handler, (*question.field[:-1], _decoy(question)), "", question.values)
        else:
            supplied = Supplied(handler)
        # Nothing else would tell what a shell script passes to a formatter or a notifier.
        called = {command.program for _, command in programs.calls(host.scripts[handler])}
        fakes = [FakeBinary(name) for name in sorted(called - READERS - INTERPRETERS - PLUMBING)]
        return replace(scenario, supplied=supplied, world=replace(scenario.world, binaries=fakes))


def _decoy(question: Question) -> str:
    return "q" * len(question.field[-1])


def _sample(question: Question) -> list[HookRun]:
    """Some runs of each kind, each once for each value."""
    chosen: dict[str, HookRun] = {}
    for kind, most in _MOST_RUNS.items():
        own = (r for r in question.runs if r.scenario.name == kind and r.completed.ending == Ending.EXITED)
        chosen |= list({repr(run.event): run for run in own}.items())[:most]
    return [run for run in chosen.values() for _ in question.values][:_MOST_STEPS]


def _effects(question: Question, given: HookTrace, *without: HookTrace) -> list[Effect]:
    """One for each step."""
    handler, supplied = question.runs[0].handler, Supplied(question.runs[0].handler, values=question.values)
    ours, *theirs = (
        {firing.step: run for firing in trace.firings for run in firing.runs if run.handler is handler}
        for trace in (given, *without)
    )
    names = {*words_of(question.runs[0], question.field[-1]), _decoy(question)} if question.field else set()
    effects = [Effect.NONE] * len(given.scenario.steps)
    for step, run in ours.items():
        if all(step in other for other in theirs):
            value = words_of(run, supplied.value(run.payload, step, run.places.stand_ins) or "")
            others = [observe(other[step]) for other in theirs]
            effects[step] = compare(observe(run), others, set(value) - names, names)
    return effects
