"""Give each run that went wrong exactly one cause, so that one fault is reported under one contract."""

import os
import re
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path

from hookproof.diagnosis import patterns
from hookproof.diagnosis.crashes import breakage
from hookproof.hosts.command_hooks.host import HookHost
from hookproof.hosts.command_hooks.needs import lost_modules
from hookproof.hosts.command_hooks.trace import HookRun
from hookproof_contracts.command_hooks.gathering.scenarios import TRIGGERING, Kind
from hookproof_contracts.command_hooks.gathering.symptoms import (
    Symptom,
    calls_local_service,
    error_text,
    outside_hosts,
    sounds_like_a_block,
)


class Cause(Enum):
    LAUNCH = auto()  # reported from the plugin's code already
    OUTSIDE_HOST = auto()
    SERVICE = auto()
    INPUT = auto()  # it copes with the plain session, but not with this input or project
    MACHINE = auto()
    UNSHIPPED = auto()
    STREAM_DEVICE = auto()
    MEANT_TO_BLOCK = auto()
    ITSELF = auto()


@dataclass(frozen=True)
class Trouble:
    run: HookRun
    symptom: Symptom
    cause: Cause


def cause_of(
    host: HookHost, run: HookRun, symptom: Symptom, *, cannot_launch: bool, plain_too: bool
) -> Cause | None:
    """None where the symptom does no harm. `plain_too` says that it also shows in the plain session."""
    kind, error = run.scenario.name, error_text(run)
    if kind == Kind.MACHINE and not outside_hosts(run):
        return None if plain_too or cannot_launch else Cause.MACHINE
    if cannot_launch and symptom in (Symptom.CRASH, Symptom.HIDDEN_ERROR):
        return Cause.LAUNCH
    if patterns.STREAM_IS_NO_FILE.search(run.completed.stderr):
        return Cause.STREAM_DEVICE
    if symptom in (Symptom.CRASH, Symptom.HIDDEN_ERROR) and (
        unshipped_file(host, run) or any(lost_modules(host, run))
    ):
        return Cause.UNSHIPPED
    if outside_hosts(run) and symptom != Symptom.REJECTED:
        return None if symptom == Symptom.HIDDEN_ERROR else Cause.OUTSIDE_HOST
    if kind == Kind.SERVICE or (calls_local_service(run) and symptom != Symptom.REJECTED):
        if kind == Kind.SERVICE and plain_too and symptom == Symptom.REJECTED:
            return Cause.ITSELF
        if symptom != Symptom.HIDDEN_ERROR:
            return Cause.SERVICE
        if kind != Kind.ORDINARY or plain_too:
            return None
    if symptom == Symptom.CRASH and _meant_to_block(run, plain_too=plain_too):
        return Cause.MEANT_TO_BLOCK
    # Slowness is the input's doing only if there was unusual input, and the session had to wait for it.
    is_just_slow = symptom == Symptom.HANG and (not run.event.probe or run.answer.is_async)
    if plain_too or kind == Kind.SESSION or symptom == Symptom.REJECTED or is_just_slow:
        return Cause.ITSELF
    if symptom == Symptom.HIDDEN_ERROR and _is_about_the_project(run, error):
        return None
    return Cause.ITSELF if kind in TRIGGERING else Cause.INPUT


def _meant_to_block(run: HookRun, *, plain_too: bool) -> bool:
    done, facts = run.completed, run.handler.facts
    can_block = facts.block not in (None, "error") or run.handler.role == "PermissionRequest"
    if not can_block or done.exit is None or not 0 < done.exit < 126 or breakage(done.stderr):
        return False
    said = done.stderr + done.stdout
    only_on_a_trigger = run.scenario.name in (*TRIGGERING, Kind.SURROUNDED) and not plain_too
    return sounds_like_a_block(said) or (only_on_a_trigger and not said.startswith("fatal:"))


def _is_about_the_project(run: HookRun, error: str) -> bool:
    """A tool's complaint about made-up file content, or about a project file that may well be absent."""
    if str(run.places.install) in run.completed.stderr and run.places.install != run.places.project:
        return False
    return (
        run.scenario.name == Kind.PROJECT
        or str(run.places.project) in run.completed.stderr
        or "jq" not in error
    )


def unshipped_file(host: HookHost, run: HookRun) -> Path | None:
    """A file that the run did not find, and that the author's checkout has."""
    said = run.completed.stderr[-20_000:].replace("%20", " ")
    paths = re.findall(rf"({re.escape(str(run.places.install.parent))}/[^'\"\n:]+)", said)
    paths += [lookup.name for lookup in run.notes.opened if not lookup.found and os.path.isabs(lookup.name)]
    for lookup in run.notes.missing_modules:
        if lookup.frames and lookup.name.startswith((".", "/")):
            stem = os.path.join(os.path.dirname(lookup.frames[0][0]), lookup.name)
            paths += [stem, f"{stem}.js"]
    for path in paths:
        relative = os.path.relpath(path, run.places.install)
        in_checkout = Path(os.path.normpath(host.plugin.target.root / relative))
        is_beside = (
            not path.startswith((str(run.places.project), str(run.places.data))) or ".." not in relative
        )
        if is_beside and os.path.isfile(in_checkout) and not host.plugin.ships(relative):
            return in_checkout
    return None
