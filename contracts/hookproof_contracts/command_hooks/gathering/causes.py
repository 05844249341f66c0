"""Give each run that went wrong exactly one cause, so that one fault is reported under one contract."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from pathlib import Path

from hookproof.diagnosis import patterns
from hookproof.hosts.command_hooks.host import HookHost
from hookproof.hosts.command_hooks.locations import Place, find_text, place_of_error
from hookproof.hosts.command_hooks.needs import lost_modules
from hookproof.hosts.command_hooks.trace import HookRun
from hookproof.sandbox.project import ProjectKind
from hookproof_contracts.command_hooks.gathering.breakage import breakage_in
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
    if symptom == Symptom.CRASH and _meant_to_block(host, run, plain_too=plain_too):
        return Cause.MEANT_TO_BLOCK
    # Slowness is the input's doing only if there was unusual input, and the session had to wait for it.
    is_just_slow = symptom == Symptom.HANG and (not run.event.probe or run.answer.is_async)
    if plain_too or kind == Kind.SESSION or symptom == Symptom.REJECTED or is_just_slow:
        return Cause.ITSELF
    if symptom == Symptom.HIDDEN_ERROR and _is_about_the_project(run, error):
        return None
    if run.scenario.world.project != ProjectKind.COMMITTED and _stays_in_its_repository(host):
        return None
    return Cause.ITSELF if kind in TRIGGERING else Cause.INPUT


def with_one_cause_each(host: HookHost, troubles: Sequence[Trouble]) -> list[Trouble]:
    """A fault that shows again on unusual input keeps the cause that it has without that."""

    def fault(trouble: Trouble) -> object:
        run = trouble.run
        return run.handler, trouble.symptom, run.completed.exit, place_of_error(host, run)

    own = {fault(t): t.cause for t in troubles if t.cause in (Cause.ITSELF, Cause.MEANT_TO_BLOCK)}
    repeats = {t.run: own[fault(t)] for t in troubles if own and t.cause == Cause.INPUT and fault(t) in own}
    return [
        *(trouble for trouble in troubles if trouble.run not in repeats),
        *(replace(trouble, cause=repeats[trouble.run]) for trouble in troubles if trouble.run in repeats),
    ]


def _stays_in_its_repository(host: HookHost) -> bool:
    """An export of a repository has no .git, and still has its .gitignore."""
    plugin = host.plugin
    return plugin.scope == "project" and (
        plugin.shipment.repository is not None or plugin.ships(".gitignore")
    )


def place_of_exit(host: HookHost, run: HookRun) -> Place | None:
    """Where the hook's code may choose the exit code that it had."""
    code = run.completed.exit
    return find_text(host, run.handler, rf"\bexit(Code)?\W{{1,3}}{code}\b", r"\b(exit\([^\d)]|SystemExit)")


def _meant_to_block(host: HookHost, run: HookRun, *, plain_too: bool) -> bool:
    """It is a failure either way. This chooses the contract and the advice."""
    done, facts = run.completed, run.handler.facts
    can_block = facts.block not in (None, "error") or run.handler.role == "PermissionRequest"
    if not can_block or done.exit is None or not 0 < done.exit < 126 or breakage_in(run):
        return False
    is_a_trigger = run.scenario.name in (*TRIGGERING, Kind.SURROUNDED, Kind.PROJECT) and run.event.probe
    only_on_a_trigger = bool(is_a_trigger and not plain_too and place_of_exit(host, run))
    return only_on_a_trigger or sounds_like_a_block(done.stderr + done.stdout)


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
