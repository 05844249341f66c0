"""A hook does not make every prompt or tool call pay more than it must."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from hookproof import Finding, NotExercised
from hookproof.hosts.command_hooks.locations import (
    find_text,
    place_of_pattern,
    place_of_text,
    place_of_wording,
)
from hookproof.hosts.command_hooks.trace import HookRun
from hookproof.model.activity import Ending
from hookproof_contracts import heavy_use
from hookproof_contracts.command_hooks.evidence import HookEvidence, first_at_each_place
from hookproof_contracts.command_hooks.gathering import costs
from hookproof_contracts.command_hooks.gathering.scenarios import Kind
from hookproof_contracts.command_hooks.shared import contract, reported

_SOURCE = reported("cost")
_FREQUENT = (*costs.AT_A_PROMPT, *costs.AT_A_TOOL_CALL)
_SLEEPS = r"\b(sleep|setTimeout)\b"
_SLEEPS_IN_THE_BACKGROUND = r"(?m)\bsleep\b[\s\S]{0,300}?(?<![&>])&\s*\)?\s*(;|$|\w+=\$!)"
_DURATION = re.compile(r"(\d*\.?\d+)([sm]?)")
_UNITS = {"": 1, "s": 1, "m": 60}


def _by_handler(evidence: HookEvidence, *kinds: Kind) -> list[list[HookRun]]:
    """The runs of each hook on a prompt or a tool call."""
    found = defaultdict(list)
    for run in evidence.runs(
        lambda run: run.handler.role in _FREQUENT, "No hook runs on a prompt or a call."
    ):
        if run.scenario.name in kinds and run.completed.ending == Ending.EXITED:
            found[run.handler].append(run)
    return list(found.values())


@contract("cost.processes", heavy_use.PROCESSES_RULE, source=_SOURCE, level="warn", prepare=HookEvidence.play)
def processes(evidence: HookEvidence) -> Iterator[Finding]:
    fewest = {}
    for runs in _by_handler(evidence, Kind.SESSION):
        counted = [run for run in evidence.record.counted if run.handler is runs[0].handler] or runs
        fewest[runs[0].handler] = min(map(costs.programs_of, counted), key=len)
    moments = costs.moments(evidence.record.traces[0])
    for kind in ("prompt", "tool_call"):
        each = (
            [run for run in moment.runs if run.handler in fewest] for moment in moments if moment.kind == kind
        )
        runs = max(each, key=lambda runs: sum(len(fewest[run.handler]) for run in runs), default=[])
        programs = [program for run in runs for program in fewest[run.handler]]
        if what := heavy_use.too_many(programs):
            run = max(runs, key=lambda run: len(fewest[run.handler]))
            when = "prompt" if kind == "prompt" else f"call of {run.event.tool}"
            is_one_hook = 2 * len(fewest[run.handler]) > len(programs)
            yield evidence.finding(
                run,
                f"Every {when} starts {what}{f', in {len(runs)} hooks' * (len(runs) > 1)}.",
                place_of_text(evidence.host, run.handler, max(programs, key=programs.count))
                if is_one_hook
                else (run.handler.file, run.handler.line),
                "do the work in one process" if is_one_hook else "join the hooks of an event into one script",
            )


def _seconds_slept(evidence: HookEvidence, run: HookRun) -> float:
    """In sleeps that it lasted through. One in the background holds nothing up."""
    sleeps = [sleep.seconds for sleep in run.notes.sleeps]
    if not find_text(evidence.host, run.handler, _SLEEPS_IN_THE_BACKGROUND):
        given = (_DURATION.fullmatch(word) for name, word in run.notes.started if name == "sleep")
        sleeps += (float(duration[1]) * _UNITS[duration[2]] for duration in given if duration)
    return sum(seconds for seconds in sleeps if seconds <= run.completed.seconds and not run.answer.is_async)


@contract("cost.sleep", heavy_use.SLEEP_RULE, source=_SOURCE, level="warn", prepare=HookEvidence.play)
def sleep(evidence: HookEvidence) -> Iterator[Finding]:
    findings = []
    for run, *others in _by_handler(evidence, Kind.SESSION):
        counted = [other for other in evidence.record.counted if other.handler is run.handler]
        seconds = min((_seconds_slept(evidence, other) for other in counted), default=0)
        # Only the first run may have been counted.
        if seconds >= heavy_use.LONG_SLEEP and all(other.completed.seconds >= seconds for other in others):
            message = f"On every {run.handler.event}, the session waits for a sleep of {seconds:g} s."
            last = "make the hook async" if evidence.facts.launch.has_async else "wait in the background"
            fix = f"wait for the thing itself, clear the timer, or {last}"
            findings.append(
                evidence.finding(run, message, place_of_pattern(evidence.host, run.handler, _SLEEPS), fix)
            )
    return first_at_each_place(findings)


@contract("cost.repeated-text", heavy_use.TEXT_RULE, source=_SOURCE, level="warn", prepare=HookEvidence.play)
def repeated_text(evidence: HookEvidence) -> Iterator[Finding]:
    each = [runs for runs in _by_handler(evidence, Kind.SESSION, Kind.ORDINARY) if any(map(_for_model, runs))]
    if not each:
        raise NotExercised("No hook gives the model text on a prompt or a tool call.")
    return first_at_each_place(finding for runs in each for finding in _repeats(evidence, runs))


def _repeats(evidence: HookEvidence, runs: Sequence[HookRun]) -> Iterator[Finding]:
    # A short or empty prompt may be passed over.
    texts = [_for_model(run) for run in runs if run.payload.get("prompt") != ""]
    if runs[0].handler.role != "Stop" and (what := heavy_use.repeated_text(texts)):
        message = f"On every {runs[0].handler.event}, {what}"
        place = place_of_wording(evidence.host, runs[0].handler, texts[0])
        yield evidence.finding(runs[0], message, place, heavy_use.TEXT_FIX)


def _for_model(run: HookRun) -> str:
    return "".join(said.text for said in run.answer.deliveries if said.audience == "model")
