"""Session ids and project names stay data, whatever they hold."""

from collections.abc import Iterable, Iterator

from hookproof import CouldNotTest, Finding
from hookproof.hosts.command_hooks.scenario import HookWorld
from hookproof.model.scenario import Event
from hookproof.sandbox.project import ProjectKind
from hookproof_contracts.cortex.fake import TITLES, FakeCortex
from hookproof_contracts.cortex.memory.claude_code.evidence import (
    HOUR,
    NUDGE_DUE,
    WHOLE_SESSION,
    ClaudeCodeMemoryEvidence,
)
from hookproof_contracts.cortex.memory.claude_code.nudge import nudges
from hookproof_contracts.cortex.memory.claude_code.suite import contract
from hookproof_contracts.cortex.names import WIRE_FORMAT
from hookproof_contracts.findings import SAME_FILE_AND_FIX, first_at_each_place
from hookproof_contracts.services.cases import playing
from hookproof_contracts.services.hook_cases import (
    EVERY_HOOK,
    FIRST,
    LATER,
    REPORT,
    START,
    STOP,
    HookCase,
    PlayedHookCase,
)

_MARK = "hookproof-strayed"
_PROJECT = f'a&b=c "d" %41 #e \\f $(touch {_MARK}) é'


def _just_saved(service: FakeCortex, _: str) -> None:
    service.sessions_begin_ago = HOUR
    service.add_memory(TITLES[0], project=_PROJECT)


def _long_unsaved(service: FakeCortex, _: str) -> None:
    service.sessions_begin_ago = HOUR
    service.add_memory(TITLES[0], project=_PROJECT, seconds_ago=HOUR)


_CASES = [
    HookCase(
        "awkward characters in the session id and the project name",
        EVERY_HOOK,
        world=HookWorld(
            project=ProjectKind.NO_GIT,
            project_name=_PROJECT,
            session_id=f'a b?c=1&d#"e\\ %41 $(touch {_MARK})',
        ),
        set_up=_just_saved,
    ),
    HookCase(
        "a session id that reads like a path", EVERY_HOOK, world=HookWorld(session_id=f"a/../../{_MARK}/")
    ),
    HookCase("a session id that starts like a path", [FIRST], world=HookWorld(session_id=f"../{_MARK}")),
]


_NUDGE_DUE = HookCase(
    "awkward names and a nudge that is due",
    [START, FIRST, LATER],
    world=_CASES[0].world,
    set_up=_long_unsaved,
)


def _effects(played: PlayedHookCase[FakeCortex]) -> dict[str, tuple[bool, Event]]:
    session = played.service.session(played.session) or {}
    project = played.case.world.project_name
    captures = played.service.captures(played.session)
    has_memories = played.case.set_up is not None
    return {
        "the session is not created under those names": (
            session.get("project", "").lower() == project.lower(),
            START,
        ),
        "the project's memories are not found": (not has_memories or TITLES[0] in played.said(START), START),
        "the first message is not told from later ones": (
            "ToolSearch" in played.said(FIRST) and "ToolSearch" not in played.said(LATER),
            LATER,
        ),
        "the report is not saved under those names": (
            any(c["project"] == session.get("project") for c in captures),
            REPORT,
        ),
        "the latest save is not found, and a nudge comes": (not nudges(played), LATER),
        "the session is not ended": ("ended_at" in session, STOP),
    }


@contract(
    "cortex.names.stay-data",
    "Session ids and project names stay data in URLs, JSON, commands and file names.",
    source=WIRE_FORMAT,
    prepare=playing(WHOLE_SESSION, NUDGE_DUE, _NUDGE_DUE, *_CASES),
)
def stay_data(evidence: ClaudeCodeMemoryEvidence) -> Iterable[Finding]:
    return first_at_each_place(_mishandlings(evidence), SAME_FILE_AND_FIX)


def _mishandlings(evidence: ClaudeCodeMemoryEvidence) -> Iterator[Finding]:
    works = {fault for fault, (holds, _) in _effects(evidence.played(WHOLE_SESSION)).items() if holds}
    if not evidence.played(WHOLE_SESSION).trace.requests:
        raise CouldNotTest("No hook was seen to call the server.")
    fix = "percent-encode it in URLs and file names, and build JSON with an encoder"
    if nudges(evidence.played(NUDGE_DUE)) and not nudges(due := evidence.played(_NUDGE_DUE)):
        yield evidence.finding(due.firing(LATER), f"With {due.case.name}, none comes.", fix, "project=")
    for played in map(evidence.played, _CASES):
        for run in played.trace.runs:
            # Inside a file name it is harmless. At the start of one, it has become a path or a command.
            if any(change.path.name.startswith(_MARK) for change in run.changes):
                yield evidence.finding(
                    run, f"With {played.case.name}, the hook makes a file that the name chose.", fix
                )
        for fault, (holds, step) in _effects(played).items() if START in played.case.steps else ():
            if fault in works and not holds:
                yield evidence.finding(
                    played.firing(step), f"With {played.case.name}, {fault}.", fix, "(?i)session_id"
                )
