"""What only OpenCode knows about a step: which calls belong to it, and their faults."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain

from hookproof.common.words import excerpt
from hookproof.hosts.opencode import facts
from hookproof.hosts.opencode.locations import place_of_call
from hookproof.hosts.opencode.needs import errors
from hookproof.hosts.opencode.outcome import is_focused, obstacles
from hookproof.hosts.opencode.plugin import LoadedPlugin
from hookproof.hosts.opencode.runs import firing_of
from hookproof.hosts.opencode.trace import Call, Error, OpenCodeTrace
from hookproof.model.activity import Completed, Ending
from hookproof.model.errors import CouldNotTest
from hookproof.scenarios.stage import BEFORE
from hookproof.scenarios.step_results import PluginFault, StepResult, result_of, script_result
from hookproof.scenarios.validation import hint
from hookproof_contracts.opencode.causes import is_deliberate
from hookproof_contracts.opencode.scripted.steps import TranslatedSteps

_TIMER = re.compile(r"\b(setTimeout|setInterval|sleep)\b")  # time reaches no plugin without one
_BUILT_IN = ("init", "review")  # commands
_LOADING = ("import", "factory")
_OF_A_TOOL = (facts.BEFORE, facts.AFTER, "shell.env", "execute")
_TOOL_EVENTS = ("file.", "todo.", "permission.")
_NOBODY_HEARS = (*_LOADING, "event", "config", "dispose")  # so a throw there is never a decision


def _owner(session: TranslatedSteps, call: Call) -> int:
    return session.owners[call.step] if call.step >= 0 else session.start_owner


def happened_in(
    plugin: LoadedPlugin, trace: OpenCodeTrace, session: TranslatedSteps, number: int
) -> StepResult:
    step = session.script.steps[number]
    if step.kind == "list":
        return StepResult(("succeeds",), bool(trace.own_tools), model=sorted(trace.own_tools))
    for note in (note for note in trace.noted("script") if session.owners[note["step"]] == number):
        ending = Ending.OUT_OF_TIME if note["hung"] else Ending.EXITED
        return script_result(Completed(note["stdout"], note["stderr"], note["exit"], ending))
    own = [call for call in trace.calls if _owner(session, call) == number]
    if number in session.focus_of:
        calls = [call for call in own if is_focused(call, session.focus_of[number])]
    elif step.kind == "tool":
        calls = [
            c for c in own if c.hook in _OF_A_TOOL or (c.hook == "event" and c.about.startswith(_TOOL_EVENTS))
        ]
    else:
        calls = [call for call in own if call.hook not in _LOADING]
    faults = _faults(plugin, trace, [call for call in own if call.hook not in _LOADING])
    if step.kind == "command":
        faults = chain(faults, _unknown_command(plugin, trace, session, number))
    happened = result_of([firing_of(trace, calls)], faults, has_routes=bool(trace.scenario.world.responder))
    happened.exit = None  # a hook is a function here
    happened.outputs = [note["output"] for call in calls for note in call.noted("output")][-1:]
    happened.ran |= step.kind == "wait" and bool(_TIMER.search(plugin.text))
    steps = [index for index, owner in enumerate(session.owners) if owner == number]
    happened.input = next((n["args"] for n in trace.noted("ran") if n.details.get("step") in steps), None)
    if step.kind in ("prompt", "command") or step.subject == facts.MESSAGE:
        happened.carried = _last_said(trace, steps, "user")
    elif step.kind in ("tool", "subagent") or step.subject == facts.AFTER:
        happened.carried = _last_said(trace, steps, "tool")
        happened.result = "".join(happened.carried)
    for call in own:
        for note in call.noted("client"):
            if not note["simulated"]:
                happened.unsure = f"the plugin uses `client.{note['method']}`, which is not simulated"
    if not happened.faults and (executed := [call for call in calls if call.hook == "execute"]):
        happened.outcomes = ("fails" if executed[0].error else "succeeds", *happened.outcomes)
        happened.input = next((note["args"] for note in executed[0].noted("arguments")), None)
    if step.kind == "prompt" and step.subject.startswith("/"):
        happened.clues.append("A `prompt` is plain text. To run a slash command, use `command`.")
    if not calls:
        happened.clues.append("The host called no hook of the plugin for it.")
    return happened


def _unknown_command(
    plugin: LoadedPlugin, trace: OpenCodeTrace, session: TranslatedSteps, number: int
) -> Iterator[PluginFault]:
    """Only a run can tell, since a `config` hook may register it."""
    for note in (note for note in trace.noted("no-command") if session.owners[note["step"]] == number):
        name, files = note["name"], [*plugin.shipment.files, *session.script.world.get("files", ())]
        if note["is_subtask"] or name in _BUILT_IN or any(f.endswith(f"/{name}/SKILL.md") for f in files):
            raise CouldNotTest(f"`/{name}` is built in, a skill or a subtask, which only `--host real` runs.")
        message = f"The host has no command `{name}` ({hint(name, note['known'])})."
        fix = "register it in the `config` hook, or add `.opencode/commands/NAME.md` under `files`"
        yield PluginFault(message, fix=fix, is_of_loading=True)


def _last_said(trace: OpenCodeTrace, steps: Sequence[int], role: str) -> list[str]:
    """In the last request that the model got during these steps."""
    step, messages = -1, []
    for note in trace.notes:
        if note.kind == "step":
            step = note["number"]
        elif note.kind == "request" and note["purpose"] == "agent" and step in steps:
            messages = note["messages"]
    return [text for speaker, text in messages if speaker == role][-1:]


def loading_faults(
    plugin: LoadedPlugin, trace: OpenCodeTrace, session: TranslatedSteps
) -> Iterator[PluginFault]:
    """And those of the session's start, or of no step at all."""
    for file, why in obstacles(plugin, trace, [call for call in trace.calls if call.hook not in _LOADING]):
        if not plugin.is_helper(file):
            yield PluginFault(f"The plugin does not load: {why}", plugin.shown(file), 1, is_of_loading=True)
    unasked = [c for c in trace.calls if _owner(session, c) == BEFORE and c.hook not in _LOADING]
    yield from _faults(plugin, trace, unasked)
    for call, error in errors(trace):
        if call is None or (call.hook in _LOADING and error is not call.error):
            yield _thrown(plugin, call, error)
    if not trace.noted("end"):
        how = "ends the host" if trace.completed.ending == "exited" else "keeps the host from going on"
        yield PluginFault(f"The plugin {how}. {excerpt(trace.completed.stderr)}".rstrip(), is_of_loading=True)


def _faults(plugin: LoadedPlugin, trace: OpenCodeTrace, calls: Sequence[Call]) -> Iterator[PluginFault]:
    for call, error in errors(trace):
        if (
            call
            and call in calls
            and (error is not call.error or call.hook in _NOBODY_HEARS or not is_deliberate(plugin, error))
        ):
            yield _thrown(plugin, call, error)
    for call in calls:
        file, line = place_of_call(plugin, call)
        if call.ending in ("never", "limit"):
            yield PluginFault(f"`{call.hook}` hangs.", plugin.shown(file), line)
        for note in trace.noted("rejected"):
            if note["hook"] == call.hook and note.call in (None, call):
                yield PluginFault(
                    f"The host refuses what `{call.hook}` gives: {note['why']}.", plugin.shown(file), line
                )


def _thrown(plugin: LoadedPlugin, call: Call | None, error: Error) -> PluginFault:
    said = excerpt(f"{error.name}: {error.message} {error.stderr}", 300)
    message = f"{f'`{call.hook}`' if call else 'Work that nobody awaits'} throws {said}"
    places = [*error.frames, *([place_of_call(plugin, call)] if call else ())]
    return PluginFault(message, plugin.shown(places[0][0]), places[0][1]) if places else PluginFault(message)
