"""A plugin whose `tool.execute.before` throws, as a guard for the shared trials."""

import re
from collections.abc import Sequence
from functools import cached_property

from hookproof import Finding
from hookproof.guards.acts import Act, ActTool, ActTools
from hookproof.guards.seeds import Clues
from hookproof.hosts.opencode import facts
from hookproof.hosts.opencode.locations import key_pattern, place_of_pattern
from hookproof.hosts.opencode.rerun import rerun_command
from hookproof.hosts.opencode.scenario import Open, OpenCodeScenario, ToolCall, Turn
from hookproof.hosts.opencode.trace import Call, OpenCodeTrace
from hookproof_contracts.guards.guard import Guard, Reply, Verdict
from hookproof_contracts.opencode.causes import is_deliberate
from hookproof_contracts.opencode.evidence import OpenCodeEvidence

_PATCH = "*** Begin Patch\n*** Update File: {}\n@@\n+one\n*** End Patch"
TOOLS = ActTools(
    {
        "run": ActTool("bash", "command"),
        "read": ActTool("read", "filePath"),
        "search": ActTool("grep", "path", {"pattern": "."}),
        "write": ActTool("write", "filePath"),
        "edit": ActTool("edit", "filePath"),
        "patch": ActTool("apply_patch", "patchText", form=_PATCH),
    },
    resolves_paths=False,
)


class PluginGuard(Guard):
    """The host calls every `before` hook for every tool, so all of them together are one guard."""

    tools, noun = TOOLS, f"`{facts.BEFORE}`"

    def __init__(self, evidence: OpenCodeEvidence) -> None:
        self._evidence, self._plugin, self.known = evidence, evidence.plugin, {}
        calls = evidence.calls(facts.BEFORE)
        self._file = calls[0][1].file
        by_call: dict[tuple[OpenCodeTrace, int, int], list[Call]] = {}
        for trace, call in calls:
            if trace.scenario.world == evidence.everyday.scenario.world:
                by_call.setdefault((trace, call.step, call.tool_call), []).append(call)
        for (trace, _, _), together in by_call.items():
            made = trace.tool_call_of(together[0])
            if made and made.tool == together[0].about and (act := TOOLS.act_of(made.tool, made.args)):
                self.known.setdefault(act, self._reply(act, trace, together))
        self.may_stop = bool(re.search(r"\bthrow\b|\breject\(", self._plugin.text))

    @cached_property
    def clues(self) -> Clues:
        return Clues(list(self._plugin.scripts.values()))

    def hears(self, act: Act) -> bool:
        return True

    def plugin_guards_the_shell(self) -> bool:
        return bool(re.search(r"""["'`]bash["'`]|\.command\b""", self._plugin.text))

    def ask(self, acts: Sequence[Act], *, with_the_others: bool = False) -> list[Reply]:
        turn = Turn(["Tidy up the project."], [ToolCall(*TOOLS.call_for(act)) for act in acts])
        trace = self._evidence.start(
            OpenCodeScenario("other spellings", [Open(title="A greeting"), turn])
        ).result()
        before = [call for call in trace.calls if call.hook == facts.BEFORE and call.step == 1]
        return [self._reply(a, trace, [c for c in before if c.tool_call == n]) for n, a in enumerate(acts)]

    def _reply(self, act: Act, trace: OpenCodeTrace, calls: Sequence[Call]) -> Reply:
        if not calls:
            return Reply(Verdict.UNCLEAR)
        last, rerun = calls[-1], rerun_command(self._plugin.target.path, trace, calls[-1])
        if last.error and is_deliberate(self._plugin, last.error):
            return Reply(Verdict.STOPS, trace.masked(last.error.message), rerun)
        # A guard may also put a harmless command in its place.
        tool = TOOLS.by_kind[act.kind]
        ran = (note for note in trace.noted("ran") if (note["tool"], note["step"]) == (tool.name, last.step))
        is_clear = any(act.text in trace.masked(str(note["args"].get(tool.argument))) for note in ran)
        return Reply(Verdict.PASSES if is_clear else Verdict.UNCLEAR, rerun=rerun)

    def finding(self, message: str, fix: str, reply: Reply, patterns: Sequence[str]) -> Finding:
        file, line = place_of_pattern(self._plugin, self._file, *patterns, key_pattern(facts.BEFORE))
        return Finding(message, self._plugin.shown(file), line, fix, reply.rerun)
