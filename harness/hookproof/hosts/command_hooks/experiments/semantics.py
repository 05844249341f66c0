"""What a host does with each output and exit code. Rows with the same wiring share one launch."""

import json
import re
from collections import defaultdict
from collections.abc import Sequence
from functools import partial

from hookproof.fakes.world_extras import Folders
from hookproof.hosts.command_hooks.experiments.bench import Bench
from hookproof.hosts.command_hooks.experiments.rows import Furnishing, Row, marks_in, write_files
from hookproof.hosts.command_hooks.facts import HostFacts
from hookproof.hosts.command_hooks.scenario import HookScenario, HookWorld, Step, ToolCall, UserPermissions
from hookproof.hosts.command_hooks.trace import HookFiring
from hookproof.model.scenario import Event

_BEFORE_A_CALL = ("PreToolUse", "PermissionRequest")
_SAY = 'cd "$HOOKPROOF_WORLD/answers/{0}"; cat stdout; cat stderr >&2; read -r code <exit; exit "$code"'


def hooks_of(row: Row) -> list[Row]:
    return [row["hook"], *row.get("other_hooks", ())]


class _Answers(Furnishing):
    """Lays out what the hooks are to answer in each step."""

    def __init__(self, rows: Sequence[Row]) -> None:
        self._rows = rows

    def furnish(self, folders: Folders) -> None:
        self._folder = folders.world / "answers"

    def enter_step(self, number: int) -> None:
        for slot, hook in enumerate(hooks_of(self._rows[number])):
            # With a number, a text that the host passes on late is not taken for the next row's.
            texts = {
                s: re.sub("MARK_[A-Z]+", rf"\g<0>_{number}", hook.get(s, "")) for s in ("stdout", "stderr")
            }
            write_files(self._folder / str(slot), {**texts, "exit": f"{hook.get('exit', 0)}\n"})


def observe(bench: Bench, rows: Sequence[Row]) -> list[Row]:
    """The rows, each with what was `observed` this time."""
    sessions = defaultdict(list)
    for row in rows:
        sessions[json.dumps([row["event"], row.get("setup"), len(hooks_of(row))])].append(row)
    played = [bench.lab.start("semantics", partial(_play, bench, alike)) for alike in sessions.values()]
    seen = {row["id"]: row for future in played for row in future.result()}
    return [seen[row["id"]] for row in rows]


def _step(facts: HostFacts, row: Row) -> Step:
    if facts.events[row["event"]].role in _BEFORE_A_CALL:
        return ToolCall(facts.default_tool, {"tool_input.command": "touch ran.txt"})
    if facts.events[row["event"]].role == "PostToolUseFailure":
        return Event(row["event"], facts.tool_for("Read"))
    return Event(row["event"], variant=row.get("variant"))


def _play(bench: Bench, rows: Sequence[Row]) -> list[Row]:
    event, setup = rows[0]["event"], rows[0].get("setup", {})
    handlers = [{"type": "command", "command": _SAY.format(n)} for n in range(len(hooks_of(rows[0])))]
    allowed = UserPermissions(setup.get("tool_preapproved", True), setup.get("prompt_answer"))
    steps = [_step(bench.facts, row) for row in rows]
    scenario = HookScenario("semantics", steps, HookWorld(permissions=allowed, extras=_Answers(rows)))
    firings = bench.host({event: [{"hooks": handlers}]}).play(scenario).firings
    return [
        {**row, "observed": _observed(bench.facts, event, [f for f in firings if f.step == step])}
        for step, row in enumerate(rows)
    ]


def _observed(facts: HostFacts, event: str, firings: Sequence[HookFiring]) -> Row:
    if not (own := next((firing for firing in firings if firing.runs), None)):
        return {"effect": "the hook did not run"}
    outcome, role = own.outcome, facts.events[event].role
    sent = [delivery for delivery in outcome.deliveries if delivery.audience != "user"]
    effect = (
        "none" if role.endswith("Stop") and outcome.effect == "ends_turn" else outcome.effect
    )  # as it would
    is_plain = effect == "none" and not outcome.replaces_result  # some hosts call a block an error too
    observed: Row = {
        "effect": effect,
        "model_saw": {mark: delivery.audience for delivery in sent for mark in marks_in([delivery.text])},
        "user_saw": sorted(marks_in(outcome.user)),
        "hook_error": is_plain and any(run.answer.error for run in own.runs),
    }
    if role in _BEFORE_A_CALL:
        has_run = any(facts.events[firing.event.name].role == "PostToolUse" for firing in firings)
        command = str((outcome.updated_input or {}).get("command", "touch ran.txt"))
        observed["tool_ran"] = command if has_run else None
    if role == "PostToolUse":
        observed["result_replaced"] = outcome.replaces_result
    return observed
