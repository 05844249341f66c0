"""The code behind a hook's conditions holds too, in the worlds that it asks for."""

from collections.abc import Iterator
from shlex import join

from hookproof import Finding
from hookproof.engine.follow_up import FollowUp
from hookproof.exploration.faults_found import Explored, explore
from hookproof.exploration.made_up import MadeUpWorld
from hookproof.exploration.subject import Visit
from hookproof.hosts.command_hooks.fire import rerun_command
from hookproof.hosts.command_hooks.trace import HookRun
from hookproof_contracts.command_hooks.evidence import HookEvidence, first_at_each_place
from hookproof_contracts.command_hooks.exits import consequence
from hookproof_contracts.command_hooks.gathering.edits import named_event
from hookproof_contracts.command_hooks.gathering.exploration import HookSubject, subjects
from hookproof_contracts.command_hooks.gathering.world_faults import Fault, Harm, fault_in
from hookproof_contracts.command_hooks.shared import contract, recorded, reported
from hookproof_contracts.findings import SAME_LINE

_SOURCE = reported("deep-branch")


@FollowUp
def exploration(evidence: HookEvidence) -> Explored[Fault, HookRun]:
    evidence.play()
    record, host = evidence.record, evidence.host

    def new_fault(visit: Visit[HookRun] | None) -> Fault | None:
        fault = fault_in(host, visit.played, visit.world) if visit else None
        return fault if visit and fault and _is_new(evidence, fault, visit.played) else None

    explored = explore(host.lab, [*subjects(host, record)], evidence.plain_coverage, new_fault)
    for fault, (subject, visit) in [*explored.found.items()]:
        assert isinstance(subject, HookSubject)
        # These may only be for want of what earlier hooks would have set up.
        if fault.harm in (Harm.CRASH, Harm.UNSET) and not (
            visit.world.settings and new_fault(subject.play(visit, visit.world, from_the_start=True)) == fault
        ):
            del explored.found[fault]
    return explored


def _is_new(evidence: HookEvidence, fault: Fault, run: HookRun) -> bool:
    """Other contracts report what the plain scenarios show."""
    earlier = [other for other in evidence.record.runs if other.covered.keys() & run.covered.keys()]
    if fault.harm == Harm.BLOCKS:
        # A hook that is there to block may well mean to fail closed.
        blocks = any(other.answer.decision == "block" for other in earlier if other.handler is run.handler)
        return not run.handler.facts.guards and not blocks
    if fault.harm == Harm.CRASH and any(trouble.run.handler is run.handler for trouble in evidence.troubles):
        return False
    suspects = (
        r for r in earlier if r.completed.exit or r.completed.stderr or r.answer.dropped or r.notes.raised
    )
    return all(fault_in(evidence.host, other, MadeUpWorld()) != fault for other in suspects)


def _findings(evidence: HookEvidence, *harms: Harm) -> Iterator[Finding]:
    faults = exploration.of(evidence).faults
    found = (_finding(evidence, fault, visit) for fault, visit in faults.items() if fault.harm in harms)
    return first_at_each_place(found, SAME_LINE)


def _finding(evidence: HookEvidence, fault: Fault, visit: Visit[HookRun]) -> Finding:
    run, world = visit.played, visit.world
    tool = f" ({run.event.tool})" if run.event.tool else ""
    message = f"On {run.handler.event}{tool}{world.condition}, {fault.what.rstrip('.')}."
    if fault.harm in (Harm.UNDEFINED, Harm.UNSET, Harm.CRASH) and run.completed.exit is not None:
        message += f" {consequence(run)}"
    rerun = f"{rerun_command(evidence.plugin.target, run)} {join(world.arguments)}".rstrip()
    edits = named_event(evidence.host, run.handler, fault.file) if "hookEventName" in fault.what else ()
    return Finding(message, fault.file, fault.line, fault.fix, rerun, edits=edits)


@contract(
    "world.undefined-name",
    "Code behind a file, a variable or a program uses only names that are defined.",
    source=_SOURCE,
    prepare=exploration.play,
)
def undefined_name(evidence: HookEvidence) -> Iterator[Finding]:
    return _findings(evidence, Harm.UNDEFINED, Harm.UNSET)


@contract(
    "world.rejected",
    "The host accepts the answers that a hook gives only in some worlds.",
    source=recorded("Handling of hook output", "deep-branch"),
    prepare=exploration.play,
)
def rejected(evidence: HookEvidence) -> Iterator[Finding]:
    return _findings(evidence, Harm.REJECTED)


@contract(
    "world.ignored",
    "The answers that a hook gives only in some worlds have an effect.",
    source=recorded("Handling of hook output", "deep-branch"),
    level="warn",
    prepare=exploration.play,
)
def ignored(evidence: HookEvidence) -> Iterator[Finding]:
    return _findings(evidence, Harm.IGNORED)


@contract(
    "world.crash",
    "A hook does not crash or hang in a world that its own code provides for.",
    source=_SOURCE,
    level="warn",
    prepare=exploration.play,
)
def crash(evidence: HookEvidence) -> Iterator[Finding]:
    return _findings(evidence, Harm.CRASH)


@contract(
    "world.blocks-on-error",
    "A hook that is no guard does not block because of an error of its own.",
    source=_SOURCE,
    level="warn",
    prepare=exploration.play,
)
def blocks_on_error(evidence: HookEvidence) -> Iterator[Finding]:
    return _findings(evidence, Harm.BLOCKS)
