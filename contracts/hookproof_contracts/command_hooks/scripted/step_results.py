"""What only a host of command hooks knows about a step: its faults, and why a hook did not run."""

import json
import os
import re
from collections.abc import Iterator, Sequence

from hookproof.common.words import excerpt
from hookproof.diagnosis import patterns
from hookproof.diagnosis.crashes import breakage
from hookproof.hosts.command_hooks.host import HookHost
from hookproof.hosts.command_hooks.launch import why_not_simulated
from hookproof.hosts.command_hooks.locations import place_of_error, place_of_frames
from hookproof.hosts.command_hooks.outcome import missing_inputs
from hookproof.hosts.command_hooks.trace import HookFiring, HookRun
from hookproof.model.activity import Ending
from hookproof.scenarios.routes import json_of
from hookproof.scenarios.step_results import PluginFault, StepResult, result_of
from hookproof.source.programs import catches_everything
from hookproof_contracts.command_hooks.gathering.starts import did_without, never_started
from hookproof_contracts.command_hooks.gathering.swallowed import NEVER_INTENDED
from hookproof_contracts.command_hooks.gathering.symptoms import (
    Symptom,
    error_text,
    symptom_of,
)

_SLIPS_IN_A_GUARD = ("TypeError", "AttributeError")


def happened_in(host: HookHost, firings: Sequence[HookFiring]) -> StepResult:
    runs = [run for firing in firings for run in firing.runs]
    faults = [*(fault for run in runs for fault in _faults(host, run)), *_spoilt_inputs(host, firings)]
    happened = result_of(firings, faults, has_routes=any(run.scenario.world.responder for run in runs))
    happened.ran |= any("its `if` rule" in why for firing in firings for _, why in firing.not_run)
    # Where no hook guards calls, one that no rule covers has tested the rules all the same.
    is_unguarded = any(_role(host, f) == "PreToolUse" and not (f.runs or f.not_run) for f in firings)
    happened.ran |= any(f.outcome.rule for f in firings) or (is_unguarded and bool(host.plugin.rules))
    happened.mcp_calls = [
        (call.argv[1], json_of(call.stdin or "") or {})
        for run in runs
        for call in run.spawns
        if run.handler.type == "mcp_tool" and call.argv[:1] == (run.handler.spec["server"],)
    ]
    happened.clues += (clue for firing in firings for clue in _clues(firing))
    for firing in firings:
        given = firing.outcome.updated_input or happened.input or firing.payload.get("tool_input")
        # Under Claude Code's names too, for a scenario that is played on several hosts.
        shared = host.facts.shared_call(firing.event.tool or "", given)[1]
        happened.input = {**shared, **given} if isinstance(given, dict) else given
        for handler, why in firing.not_run:
            if why == why_not_simulated(handler) or re.search("starts no server|does not say", why):
                why = why.replace("with --fake-mcp FIXTURE", "under `mcp`")
                happened.unsure = f"the handler at {handler.file}:{handler.line} was not run: {why}"
    _add_result(happened, [firing for firing in firings if _role(host, firing) == "PostToolUse"])
    if firings and not any(firing.runs or firing.not_run or firing.outcome.rule for firing in firings):
        happened.clues.append(f"The plugin has no handler for {firings[0].event.name}.")
    return happened


def _role(host: HookHost, firing: HookFiring) -> str:
    return host.facts.events[firing.event.name].role


def _add_result(happened: StepResult, firings: Sequence[HookFiring]) -> None:
    """Only one that the author gave, since a recorded one says nothing about the plugin."""
    for firing in firings:
        given = [value for key, value in firing.event.fields.items() if key.startswith("tool_res")]
        if replaced := [d.text for d in firing.outcome.deliveries if d.channel == "updatedToolOutput"]:
            happened.result = _plain(json_of(replaced[-1])) or replaced[-1]
        else:
            happened.result = _plain(given)
        happened.carried = [happened.result]


def _plain(output: object) -> str:
    """The texts in a tool's output."""
    if isinstance(output, dict):
        return _plain([value for key, value in output.items() if key != "type"])
    if isinstance(output, list):
        return "\n".join(filter(None, map(_plain, output)))
    return output if isinstance(output, str) else ""


def _faults(host: HookHost, run: HookRun) -> Iterator[PluginFault]:
    done, hook = run.completed, f"The {run.handler.event} hook"
    symptom, said = symptom_of(run), excerpt(run.answer.error or error_text(run), 300)
    if done.ending not in (Ending.EXITED, Ending.NOT_STARTED):
        hung = done.ending in (Ending.OUT_OF_TIME, Ending.ABANDONED)
        yield PluginFault(
            f"{hook} {'hangs' if hung else f'passed the {done.ending}'}.", run.handler.file, run.handler.line
        )
    elif symptom == Symptom.REJECTED:
        why = next(dropped.why for dropped in run.answer.dropped if dropped.kind == "rejected")
        yield PluginFault(f"{hook} printed JSON that the host drops: {why}.", *place_of_error(host, run))
    elif symptom == Symptom.CRASH or run.answer.error or _blocks_by_accident(run) or _failed_to_start(run):
        said = excerpt(error_text(run), 300) or said
        yield PluginFault(
            f"{hook} failed with exit {done.exit}: {said}", *place_of_error(host, run), exit=done.exit or None
        )
    elif symptom == Symptom.HIDDEN_ERROR and not (_is_foreseen(host, run, said) or did_without(host, run)):
        yield PluginFault(
            f"{hook} exits {done.exit} after an error: {said}", *place_of_error(host, run), exit=done.exit
        )
    elif done.exit == 0 and not run.answer.decision:
        yield from _swallowed(host, run)


def _failed_to_start(run: HookRun) -> bool:
    return never_started(run) and bool(run.completed.stderr.strip())


def _blocks_by_accident(run: HookRun) -> bool:
    """Interpreters and jq exit 2 when they are called wrongly, as with a path that was split at a space."""
    said, up_to_a_space = run.completed.stderr, str(run.places.install).partition(" ")[0]
    is_split = up_to_a_space != str(run.places.install) and up_to_a_space in said and breakage(said)
    return run.completed.exit == 2 and bool(
        "jq --help" in said or (is_split and str(run.places.install) not in said)
    )


def _is_foreseen(host: HookHost, run: HookRun, said: str) -> bool:
    """A hook may report a service that is down, or look for a file of the user's that is not there."""
    if found := patterns.FILE_NOT_FOUND_BY_TOOL.match(said):
        name = found[1].strip("'")
        is_shipped = any(os.path.basename(file) == os.path.basename(name) for file in host.plugin.files)
        is_own = host.plugin.scope == "plugin" and str(run.places.install) in name
        return not (is_own or (is_shipped and os.path.basename(name) not in json.dumps(run.payload)))
    return bool(patterns.FAILED_REQUEST.search(said)) and not patterns.BAD_LOOKUP.search(said)


def _swallowed(host: HookHost, run: HookRun) -> Iterator[PluginFault]:
    slips = (*NEVER_INTENDED, *(_SLIPS_IN_A_GUARD if run.handler.facts.guards else ()))
    for error in (error for error in run.notes.raised if error.name in slips):
        file, line = place_of_frames(host, run, error.frames[:1], "")
        if all(
            catches_everything(script, line) for script in host.scripts[run.handler] if script.file == file
        ):
            said = f"{error.name}: {error.message}"
            yield PluginFault(
                f"The {run.handler.event} hook catches its own bug, and exits 0: {said}", file, line
            )


def _spoilt_inputs(host: HookHost, firings: Sequence[HookFiring]) -> Iterator[PluginFault]:
    for firing in (firing for firing in firings if firing.outcome.effect == "tool_input_invalid"):
        lacking = missing_inputs(host.facts, firing.payload.get("tool_name"), firing.outcome.updated_input)
        yield PluginFault(
            f"`updatedInput` replaces the whole input and lacks {', '.join(lacking)}, so the call fails."
        )


def _clues(firing: HookFiring) -> Iterator[str]:
    if firing.outcome.rule:
        yield f"The rule {firing.outcome.rule}."
    for handler, why in firing.not_run:
        yield f"The handler at {handler.file}:{handler.matcher_line} did not run: {why}."
    for run in firing.runs:
        if not run.completed.stdout.strip() and not run.completed.exit and not run.answer.dropped:
            yield f"`{excerpt(run.handler.command, 80)}` ran on {firing.event.name}, and printed nothing."
