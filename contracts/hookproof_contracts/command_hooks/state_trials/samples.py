"""Choose, from the plain runs, the handlers that keep state and an event that makes each do so."""

import os
import re
from collections import defaultdict
from dataclasses import replace

from hookproof.hosts.command_hooks.host import HookHost
from hookproof.hosts.command_hooks.locations import Place, find_text, place_of_pattern
from hookproof.hosts.command_hooks.plugin import Hook
from hookproof.hosts.command_hooks.scenario import HookWorld
from hookproof.hosts.command_hooks.trace import HookRun
from hookproof.model.scenario import Event
from hookproof.sandbox.layouts import Layout
from hookproof_contracts.command_hooks.evidence import HookEvidence
from hookproof_contracts.command_hooks.gathering.scenarios import TRIGGERING, Kind
from hookproof_contracts.command_hooks.gathering.symptoms import symptom_of
from hookproof_contracts.stored_state.lost_update import without_times

# A trace shows neither the temporary folders nor what is gone again when the run ends.
_USES_TMP = r"/tmp\b|TMPDIR|\btmpdir\(|gettempdir"
TAKES_A_LOCK = r"(?i)\.lock\b|(?<![a-z])lock_?(dir|file|path)|\block="
WRITES = r"(?i)write|append|dump|mkdir|makedirs|\btouch\b|\btee\b|\bopen(Sync)?\(|(?<![=-])>+ *[\"$~./]"


def samples(evidence: HookEvidence) -> list[HookRun]:
    """For each handler, the sound run in which it did most. They come in the order of a session."""
    by_handler: dict[Hook, list[HookRun]] = defaultdict(list)
    for run in evidence.runs():
        if run.scenario.name in (Kind.SESSION, *TRIGGERING) and not symptom_of(run) and not run.survivors:
            by_handler[run.handler].append(run)

    def worth(run: HookRun) -> tuple[int, ...]:
        written = files_written(run)
        lines = sum(map(len, run.covered.values()))
        is_plain, is_start = run.scenario.name == Kind.SESSION, run.event.variant == "startup"
        return bool(written), is_plain, is_start, speaks(run), len(written), lines

    return [max(runs, key=worth) for runs in by_handler.values()]


def files_written(run: HookRun) -> list[str]:
    """By any of the event's handlers."""
    is_a_plugin = run.handler.origin == "plugin"
    changes = (c for c in run.changes if not (is_a_plugin and c.path.is_relative_to(run.places.install)))
    return [change.path.name for change in changes if not change.is_folder and change.kind != "deleted"]


def may_write(host: HookHost, run: HookRun) -> bool:
    has_a_reason = files_written(run) or find_text(host, run.handler, _USES_TMP, TAKES_A_LOCK)
    return bool(has_a_reason and find_text(host, run.handler, WRITES))


def speaks(run: HookRun) -> bool:
    return bool(run.answer.deliveries or run.answer.decision)


def world_of(runs: list[HookRun]) -> HookWorld:
    """With no space in the plugin's path, which would split a script's command."""
    world = runs[0].scenario.world if runs else HookWorld()
    return HookWorld(
        Layout.NO_SPACE if world.layout == Layout.INSTALLED else world.layout, forgives_timeout_unit=True
    )


def varied(run: HookRun, number: int) -> Event:
    """Its event about another file, command, prompt or subagent, so that a set of them grows."""
    if run.event.probe or run.handler.condition:
        return run.event
    fields = {}
    for shared in ("tool_input.file_path", "tool_input.command", "prompt", "agent_id"):
        holder, _, name = shared.rpartition(".")
        if isinstance(value := run.shared_input.get(name) if holder else run.sent(name), str):
            is_path = shared.endswith("_path")
            stem, ending = (
                os.path.splitext(os.path.relpath(run.places.cwd / value, run.places.cwd))
                if is_path
                else (value, "")
            )
            fields[shared] = (
                f"{stem}{'_' if is_path or shared == 'agent_id' else ' '}{'abcdefgh'[number]}{ending}"
            )
    facts = run.handler.host_facts
    own = facts.own_fields(facts.role_of_tool(run.tool or ""), fields)
    return replace(run.event, fields={**run.event.fields, **own})


def place_of_file(host: HookHost, handler: Hook, path: str, *rather: str) -> Place:
    """Where the code names the file, or failing that a part of its name."""
    name = os.path.basename(path.rstrip("/"))
    parts = sorted(re.findall(r"\.?[A-Za-z][A-Za-z_-]{2,}", name.replace("<session>", "")), key=len)
    return place_of_pattern(host, handler, *rather, *map(re.escape, [name, *parts[::-1]]), WRITES)


def gist(run: HookRun) -> tuple[object, ...]:
    """Its answer, without what differs between sessions, projects and moments."""
    said = run.answer.reason + "".join(delivery.text for delivery in run.answer.deliveries)
    return run.answer.decision, without_times(run.places.masked(said).replace(run.places.project.name, ""))
