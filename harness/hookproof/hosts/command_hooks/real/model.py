"""The scripted model, and what is in place when each of its tool calls arrives."""

import json
import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from shlex import quote

from hookproof.hosts.command_hooks.matching import PATH_FIELDS
from hookproof.hosts.command_hooks.real.deliveries import HeardTexts
from hookproof.hosts.command_hooks.real.journal import Action, ModelCall
from hookproof.hosts.command_hooks.real.setting import Setting
from hookproof.sandbox.notes import read_note
from hookproof.sandbox.project import write_inside

SUMMARY = "The user asked for a greeting."
# bash reads it before each command. A step's command never runs, as in the simulation: its output is played.
_SHELL = """case $BASH_EXECUTION_STRING in
'' | *' --hook '[0-9]*) ;;
*) if read -r status 2>/dev/null <{folder}/status && [ "$status" ]; then
    printf %s "$BASH_EXECUTION_STRING" >{folder}/ran
    command -p cat {folder}/output
    exit "$status"
fi ;;
esac
"""


class ModelScript:
    def __init__(self, setting: Setting) -> None:
        self._setting, self._facts = setting, setting.plugin.facts
        self._shell = setting.folder / "shell"
        self.shell_start = self._shell / "start.sh"
        self._write(self.shell_start, _SHELL.format(folder=quote(str(self._shell))))
        self._in_shell: ModelCall | None = None
        self._before: dict[str, Counter[str]] = {}
        self.begin(Action())

    def begin(self, action: Action) -> None:
        self.look_at_shell(is_over=True)
        self._action = action
        self._pending = {"model": list(action.calls), "subagent": []}
        self._starter: ModelCall | None = None  # of the subagent
        self._made: dict[str, ModelCall] = {}  # the latest call of each

    def forget(self) -> None:
        """For a conversation that starts afresh."""
        self._before.clear()

    def call_of(self, audience: str) -> ModelCall | None:
        return self._made.get(audience)

    @property
    def latest(self) -> ModelCall | None:
        return self._made.get("subagent") or self._made.get("model")

    def hear(self, texts: Sequence[str]) -> str:
        """Note what is new in a request, and say whose it is."""
        audience = "compaction" if self._action.is_compacting else "model"
        if self._starter and not any(self._action.prompt in text for text in texts):
            audience = "subagent"
        self.look_at_shell(is_over=self._in_shell is self._made.get(audience))
        known = self._before.get("model" if audience == "compaction" else audience, Counter()).copy()
        self._before[audience], news = Counter(texts), []
        for text in texts:
            known[text] -= 1
            news += [text] * (known[text] < 0)
        self._action.requests.append(heard := HeardTexts(audience, time.time(), news))
        # These are there anyway, so a hook that prints them gets no credit.
        result = call.output.strip() if (call := self._made.get(audience)) else ""
        for own in filter(None, (self._action.prompt.strip(), result)):
            heard.take(own, "")
        return audience

    def may_answer(self, audience: str) -> bool:
        """A subagent that works in the background is held until the main agent waits for it."""
        return audience != "subagent" or not any(call.awaits_subagent for call in self._pending["model"][:1])

    def next(self, audience: str) -> ModelCall | str:
        if audience == "compaction":
            return SUMMARY
        self._made.pop(audience, None)
        if not self._pending[audience]:
            return self._starter.output if self._starter and audience == "subagent" else self._action.reply
        call = self._made[audience] = self._pending[audience].pop(0)
        call.made_at = time.time()
        role, given = self._facts.shared_call(call.tool, dict(call.input))
        if call.starts_subagent:
            self._starter, self._pending["subagent"] = call, list(call.inner)
            self._before.pop("subagent", None)
        elif role == "Bash":
            self._in_shell = call
            for name, text in {"ran": "", "output": call.output, "status": f"{3 * call.fails}\n"}.items():
                self._write(self._shell / name, text)
        elif self._facts.is_mcp_tool(call.tool):
            answer = {"content": [{"type": "text", "text": call.output}], "isError": call.fails}
            self._write(self._setting.answer_file, json.dumps(answer))
        elif role in ("Read", "Edit") and not call.fails:
            path = self._setting.places.project / next((str(given[k]) for k in PATH_FIELDS if k in given), "")
            needed = str(given.get("old_string", ""))
            if needed not in (read_note(path) or "") or not path.exists():
                write_inside(self._setting.places.project, path, f"{needed or 'one'}\n")
        return call

    def note(self, audience: str, call: ModelCall) -> None:
        """One that was not scripted."""
        self._made[audience] = call

    def look_at_shell(self, *, is_over: bool = False) -> None:
        if self._in_shell:
            self._in_shell.command_that_ran = read_note(self._shell / "ran") or None
        if self._in_shell and is_over:
            self._in_shell = None
            self._write(self._shell / "status", "")

    def _write(self, path: Path, text: str) -> None:
        write_inside(self._setting.places.world, path, text)
