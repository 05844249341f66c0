"""An author's steps as a session's, held to what the host really sends."""

import json
from dataclasses import replace
from typing import Any

from hookproof.common.documents import Pointer
from hookproof.common.words import suggestion
from hookproof.hosts.opencode import HOST, facts, scenario
from hookproof.hosts.opencode.fire import scenario_for
from hookproof.hosts.opencode.plugin import LoadedPlugin
from hookproof.hosts.opencode.rerun import LOAD
from hookproof.hosts.opencode.scenario import (
    Compact,
    Exit,
    Focus,
    Open,
    OpenCodeScenario,
    OpenCodeWorld,
    RunScript,
    ToolCall,
    Turn,
    Wait,
)
from hookproof.scenarios.player import at_line, flattened
from hookproof.scenarios.stage import BEFORE
from hookproof.scenarios.written import SCRIPT_LIMIT, WrittenScenario, WrittenStep, seconds_in
from hookproof.scenarios.yaml_file import as_text

_AT_THE_START = (LOAD, "config", "session.created")
_NESTED = ("input", "output", "args", "event", "properties", "info", "part", "message")


def _in_session(step: Any, name: str) -> Any:
    return replace(step, session=name) if hasattr(step, "session") else step


class TranslatedSteps:
    """`owners` gives, for each of `steps`, the number of the author's step that it belongs to."""

    def __init__(self, script: WrittenScenario, plugin: LoadedPlugin) -> None:
        self.script, self._plugin = script, plugin
        first = script.steps[0]
        opens = first.kind == "session" and first.subject in ("start", "resume")
        self.start_owner = (
            0 if opens or (first.kind == "event" and first.subject in _AT_THE_START) else BEFORE
        )
        self.steps: list[scenario.Step] = [] if opens else [Open(first.session)]
        self.owners = [] if opens else [self.start_owner]
        self.focus_of: dict[int, Focus] = {}
        for number, step in enumerate(script.steps):
            if any(isinstance(made, Exit) for made in self.steps):
                raise script.refusal(step.at, "the host has exited by this step")
            if "exit" in step.expect and step.kind != "run":
                raise script.refusal((*step.at, "expect", "exit"), f"a hook of {HOST} has no exit code")
            if "output" in step.expect and step.kind not in ("event", "run"):
                why = f"several hooks of {HOST} have an `output` in this step; name one with `event`"
                raise script.refusal((*step.at, "expect", "output"), why)
            start = len(self.steps)
            if step.kind not in ("wait", "list", "run") and not self._is_open_for(step):
                self.steps.append(Open(step.session))
            self.steps += (_in_session(made, step.session) for made in self._made(number, step))
            self.owners += [number] * (len(self.steps) - start)

    def _is_open_for(self, step: WrittenStep) -> bool:
        opens = step.kind == "session" and step.subject in ("start", "resume", "clear", "end")
        return opens or any(isinstance(s, Open) and s.session == step.session for s in self.steps)

    @property
    def focuses(self) -> list[Focus]:
        return list(self.focus_of.values())

    def _made(self, number: int, step: WrittenStep) -> list[scenario.Step]:
        match step.kind, step.subject:
            case "event", _:
                return self._event(number, step)
            case "tool", _:
                return [self._tool_call(step)]
            case "prompt", text:
                return [Turn([text], reply=step.spec.get("reply", Turn.reply))]
            case "command", text:
                name, arguments = step.slash_command
                reply = step.spec.get("reply", Turn.reply)
                return [Turn([text], reply=reply, command=name, arguments=arguments)]
            case "subagent", _:
                return [self._subagent(step)]
            case "run", command:
                return [RunScript(command, SCRIPT_LIMIT)]
            case "wait", duration:
                return [Wait(seconds_in(duration))]
            case "session", "compact":
                has_turn = any(isinstance(s, Turn) and s.session == step.session for s in self.steps)
                return [*([] if has_turn else [Turn(["Hello."])]), Compact()]
            case "session", "end":
                return [Exit()]
            case "session", how:
                return [Open(resumed=how == "resume")]
            case "list", "skills":
                raise self.script.refusal(step.at, f"{HOST} lists a plugin's `tools`, and it has no `skills`")
        return []

    def _fired(
        self, step: WrittenStep, name: str, tool: str | None, fields: list[tuple[str, Any, Pointer]]
    ) -> OpenCodeScenario:
        """Each field is first tried alone, so that a refusal has its line."""
        known = tool is None or tool in facts.TOOLS or "_" in tool or tool in self._plugin.text
        if tool and (not known or (tool.lower() in facts.TOOLS and tool not in facts.TOOLS)):
            raise self.script.refusal(
                (*step.at, "tool"), f"{HOST} has no tool `{tool}`{suggestion(tool, facts.TOOLS)}"
            )
        texts = {
            key: json.dumps(v) if isinstance(v, dict | list | None) else as_text(v) for key, v, _ in fields
        }
        recording = step.spec.get("recording")
        for at, settings in [
            ((*step.at, step.kind), {}),
            *((at, {key: texts[key]}) for key, _, at in fields),
        ]:
            with at_line(self.script, at):
                scenario_for(name, tool, recording, settings, OpenCodeWorld())
        with at_line(self.script, step.at):
            return scenario_for(name, tool, recording, texts, OpenCodeWorld())

    def _event(self, number: int, step: WrittenStep) -> list[scenario.Step]:
        if number and step.subject in _AT_THE_START:
            raise self.script.refusal(step.at, f"{step.subject} can only be the first step")
        fields = list(flattened(step.fields, (*step.at, "with"), _NESTED))
        fired = self._fired(step, step.subject, step.spec.get("tool"), fields)
        [focus] = fired.focuses
        self.focus_of[number] = replace(focus, step=focus.step + len(self.steps) - 1)
        return list(fired.steps[1:])

    def _subagent(self, step: WrittenStep) -> Turn:
        arguments = {"subagent_type": step.subject, "prompt": step.task}
        spec = {"tool": "task", "with": arguments, "result": step.spec.get("reply", Turn.reply)}
        turn = self._tool_call(WrittenStep("tool", spec, step.at))
        inner = [call for each in step.calls for call in self._tool_call(each).calls]
        return replace(turn, calls=[replace(turn.calls[0], inner=inner)])

    def _tool_call(self, step: WrittenStep) -> Turn:
        fields = [(f"args.{key}", value, (*step.at, "with", key)) for key, value in step.fields.items()]
        turn = self._fired(step, facts.BEFORE, step.subject, fields).steps[-1]
        assert isinstance(turn, Turn)
        read = turn.calls[0].args
        # Only a number that stands for text is changed.
        args = {k: read.get(k, v) if isinstance(v, int | float) else v for k, v in step.fields.items()}
        result = as_text(step.spec["result"]) if "result" in step.spec else None
        return replace(
            turn, calls=[ToolCall(step.subject, args, result, fails=step.spec.get("fails", False))]
        )
