"""Compare one session across install layouts, to see whether a hook depends on where it lies."""

import re

from hookproof.hosts.command_hooks.host import HookHost
from hookproof.hosts.command_hooks.plugin import Hook
from hookproof.hosts.command_hooks.trace import HookRun, HookTrace
from hookproof.model.activity import Ending
from hookproof_contracts.command_hooks.gathering.symptoms import symptom_of

_LENGTH_SLACK = 20
_VARIES_BY_ITSELF = re.compile(r"(?i)random|\bshuf\b")


def differences(host: HookHost, strict: HookTrace, lenient: HookTrace) -> dict[Hook, HookRun]:
    """For each handler that does worse in `strict`, its first such run there."""
    found: dict[Hook, HookRun] = {}
    for handler in host.plugin.handlers:
        is_random = any(_VARIES_BY_ITSELF.search(script.code) for script in host.scripts[handler])
        theirs = {repr(run.event): run for run in reversed(lenient.runs) if run.handler is handler}
        for run in (run for run in strict.runs if run.handler is handler):
            other = theirs.pop(repr(run.event), None)
            if other and _does_worse(run, other, compare_output=not is_random):
                found.setdefault(handler, run)
    return found


def _does_worse(run: HookRun, other: HookRun, *, compare_output: bool) -> bool:
    if other.completed.ending != Ending.EXITED or run.completed.ending not in (
        Ending.EXITED,
        Ending.NOT_STARTED,
    ):
        return False  # timing decides these, and not the layout
    if symptom_of(run) and not symptom_of(other):
        return True
    if not compare_output:
        return False
    if (run.completed.exit, run.answer.decision) != (other.completed.exit, other.answer.decision):
        return True
    if other.notes.reads and not run.notes.reads:
        return True
    ours, theirs = _said(run), _said(other)
    return theirs - ours > _LENGTH_SLACK or (theirs > 0 and ours == 0)


def _said(run: HookRun) -> int:
    said = "".join(delivery.text for delivery in run.answer.deliveries if delivery.channel != "error")
    for place in (run.places.install, run.places.project, run.places.world):
        said = said.replace(str(place), "")
    return len(said.replace(run.places.install.name, ""))
