"""What the runs of one step came to, in a scenario's words. It is the same on every host."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from hookproof.common.words import excerpt
from hookproof.fakes.http import is_local
from hookproof.model.activity import Completed, Ending
from hookproof.model.trace import Firing
from hookproof.scenarios.routes import json_of
from hookproof.scenarios.written import Table, WrittenScenario

# By effect, the most telling first.
_OUTCOMES = {
    **dict.fromkeys(("prompt_blocked", "tool_denied", "compaction_blocked"), ("denied",)),
    "tool_deferred": ("deferred",),
    "tool_asks": ("asks",),
    "ends_turn": ("halts",),
    **dict.fromkeys(("forces_continuation", "wakes_model"), ("continues",)),
    "tool_allowed": ("approved", "allowed"),
    "tool_error": ("fails",),
    "tool_result": ("succeeds",),
}


@dataclass(frozen=True)
class PluginFault:
    """The plugin broke. That fails a scenario, whatever it expects."""

    message: str
    file: str | None = None
    line: int | None = None
    fix: str = "mend the plugin"
    is_of_loading: bool = False  # so that not even `expect: crashes` accepts it
    exit: int | None = None  # where the fault is that of a hook's exit code or stderr


@dataclass
class StepResult:
    """What came of one step."""

    outcomes: tuple[str, ...] = ()  # the words that fit, the most telling first
    ran: bool = False  # some of the plugin was used
    model: list[str] = field(default_factory=list)
    user: list[str] = field(default_factory=list)
    result: str = ""  # a tool's, as the model gets it
    carried: list[str] = field(default_factory=list)  # what reaches the model, though not from the plugin
    stdout: list[str] = field(default_factory=list)
    stderr: list[str] = field(default_factory=list)
    exit: int | None = None  # the highest; None where nothing exited
    outputs: list[Table] = field(default_factory=list)  # what each handler gave back as data
    input: Table | None = None
    json: Any = None
    mcp_calls: list[tuple[str, Table]] = field(default_factory=list)
    faults: list[PluginFault] = field(default_factory=list)
    clues: list[str] = field(default_factory=list)  # sentences, for a reader whose expectation failed
    is_script: bool = False
    unsure: str = ""  # what could not be run here, and might have decided the outcome


def result_of(firings: Sequence[Firing], faults: Iterable[PluginFault], *, has_routes: bool) -> StepResult:
    """A host then adds what only it knows."""
    effects = {firing.outcome.effect for firing in firings}
    step = StepResult(
        next((words for effect, words in _OUTCOMES.items() if effect in effects), ("allowed",)),
        any(firing.runs for firing in firings),
        [text for firing in firings for text in firing.outcome.model],
        [text for firing in firings for text in firing.outcome.user],
        faults=list(faults),
        clues=[clue for firing in firings for clue in _clues(firing, has_routes)],
    )
    add_streams(step, [run.completed for firing in firings for run in firing.runs])
    if effects & {"tool_result", "tool_error"}:
        step.result = "".join(step.model)
        step.json = json_of(step.result)
    if step.faults:
        step.outcomes = ("crashes",)
    elif not step.ran:
        step.outcomes += ("ignored",)
    return step


def add_streams(step: StepResult, ended: Sequence[Completed]) -> None:
    step.stdout = [done.stdout for done in ended if done.stdout]
    step.stderr = [done.stderr for done in ended if done.stderr]
    step.outputs = [data for data in map(json_of, step.stdout) if isinstance(data, dict)]
    step.exit = max((done.exit for done in ended if done.exit is not None), key=abs, default=None)


def script_result(done: Completed) -> StepResult:
    """Of a `run` step."""
    step = StepResult(("succeeds",) if done.exit == 0 else ("fails",), ran=True, is_script=True)
    add_streams(step, [done])
    if done.ending != Ending.EXITED:
        step.outcomes, step.faults = ("crashes",), [PluginFault(f"The command did not end: {done.ending}.")]
    elif done.exit:
        step.clues.append(f"It exited {done.exit}. {excerpt(done.stderr, 300)}".rstrip())
    return step


def _clues(firing: Firing, has_routes: bool) -> Iterator[str]:
    outcome = firing.outcome
    if outcome.effect == "tool_error":
        yield f'It answered "{excerpt("".join(outcome.model), 200)}".'
    for dropped in outcome.dropped:
        yield f'The host dropped "{excerpt(dropped.text, 80)}": {dropped.why}.'
    for run in () if has_routes else firing.runs:
        for host in [*(attempt.host for attempt in run.connections), *(sent.host for sent in run.requests)]:
            if not is_local(host):
                yield f"The plugin could not reach {host}; answer for it under `routes`."


def unplayed(script: WrittenScenario, fault: PluginFault) -> list[StepResult]:
    return [StepResult(faults=[] if number else [fault]) for number in range(len(script.steps))]


def listing(descriptions: Table) -> StepResult:
    lines = [f"{name}: {text or ''}".rstrip() for name, text in sorted(descriptions.items())]
    return StepResult(("succeeds",), True, model=lines)
