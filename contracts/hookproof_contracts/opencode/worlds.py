"""The code behind a plugin's variables, files and programs holds too."""

from collections.abc import Iterator
from dataclasses import replace
from functools import reduce
from operator import or_
from shlex import join

from hookproof import Finding
from hookproof.engine.follow_up import FollowUp
from hookproof.exploration.faults import HOW_TO_DEFINE, undefined_name
from hookproof.exploration.faults_found import Explored, explore
from hookproof.exploration.made_up import MadeUpWorld
from hookproof.exploration.subject import Subject, Visit
from hookproof.fakes.planted_files import plantable
from hookproof.fakes.world_extras import Folders
from hookproof.hosts.opencode.needs import errors
from hookproof.hosts.opencode.trace import Call, Error, OpenCodeTrace
from hookproof.model.activity import Ending
from hookproof.sandbox import lookups
from hookproof_contracts.opencode.evidence import OpenCodeEvidence, subject
from hookproof_contracts.opencode.suite import contract

_RUNS_IN_A_SESSION = 6  # that cost about as much


class _Plugin(Subject[OpenCodeTrace]):
    """Its one input is the everyday session."""

    def __init__(self, evidence: OpenCodeEvidence) -> None:
        self._evidence, plugin = evidence, evidence.plugin
        self.scripts = [replace(script, file=plugin.shown(script.file)) for script in plugin.scripts.values()]
        self.visits = [_visit(evidence.everyday, MadeUpWorld())]

    def cost(self, like: Visit[OpenCodeTrace], world: MadeUpWorld) -> int:
        return _RUNS_IN_A_SESSION

    def play(self, like: Visit[OpenCodeTrace], world: MadeUpWorld) -> Visit[OpenCodeTrace]:
        plain = self._evidence.everyday.scenario
        laid_out = world.laid_over(replace(plain.world, env=lookups.TRACING))
        trace = self._evidence.start(replace(plain, name="a made-up world", world=laid_out)).result()
        folders = Folders.behind(trace.stand_ins)
        sought = (plantable(path, folders) for path in trace.programs.sought)
        return replace(_visit(trace, world), sought=[*filter(None, sought)])

    def has_program(self, name: str) -> bool:
        return bool(self._evidence.host.toolchain.which(name))


def _visit(trace: OpenCodeTrace, world: MadeUpWorld) -> Visit[OpenCodeTrace]:
    is_stuck = trace.completed.ending != Ending.EXITED or any(call.ending == "limit" for call in trace.calls)
    return Visit(
        trace, trace.coverage.covered, world, calls_service=trace.calls_a_local_service, is_stuck=is_stuck
    )


def _undefined_in(
    evidence: OpenCodeEvidence, trace: OpenCodeTrace, world: MadeUpWorld
) -> dict[str, tuple[Call | None, Error]]:
    scripts = [*evidence.plugin.scripts.values()]
    slips = (pair for pair in errors(trace) if pair[1].name == "ReferenceError" and pair[1].frames)
    return {name: slip for slip in slips if (name := undefined_name(slip[1].message, world, scripts))}


@FollowUp
def exploration(evidence: OpenCodeEvidence) -> Explored[str, OpenCodeTrace]:
    evidence.loaded()
    # Other contracts report these.
    known = {name for trace in evidence.traces for name in _undefined_in(evidence, trace, MadeUpWorld())}

    def new_name(visit: Visit[OpenCodeTrace]) -> str | None:
        return min(_undefined_in(evidence, visit.played, visit.world).keys() - known, default=None)

    coverage = reduce(or_, (trace.coverage for trace in evidence.traces))
    return explore(evidence.lab, [_Plugin(evidence)], coverage, new_name)


@contract(
    "opencode.world.undefined-name",
    "Code behind a file, a variable or a program uses only names that are defined.",
    source="Faults that plugin authors have reported. Fault kind: deep-branch.",
    prepare=exploration.play,
)
def undefined(evidence: OpenCodeEvidence) -> Iterator[Finding]:
    for name, visit in exploration.of(evidence).faults.items():
        call, error = _undefined_in(evidence, visit.played, visit.world)[name]
        message = f"{subject(call)} throws{visit.world.condition}: `{name}` is not defined."
        found = evidence.finding(visit.played, call, message, HOW_TO_DEFINE, error.frames)
        yield replace(found, rerun=found.rerun and f"{found.rerun} {join(visit.world.arguments)}".rstrip())
