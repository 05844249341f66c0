"""What happens when a session starts, resumes or is compacted."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from hookproof import CouldNotTest, Finding, NotExercised
from hookproof.hosts.command_hooks.scenario import HookWorld
from hookproof.hosts.command_hooks.trace import HookRun
from hookproof.model.scenario import Event
from hookproof.sandbox.layouts import Quirk
from hookproof.sandbox.project import ProjectKind
from hookproof_contracts.cortex.fake import OTHER_PROJECTS_TITLE, TITLES
from hookproof_contracts.cortex.memory.claude_code.evidence import (
    SERVER_DOWN,
    WHOLE_SESSION,
    ClaudeCodeMemoryEvidence,
)
from hookproof_contracts.cortex.memory.claude_code.suite import contract
from hookproof_contracts.cortex.names import SPECIFICATION, TOKEN_VARIABLE, WIRE_FORMAT
from hookproof_contracts.findings import SAME_FILE_AND_FIX, first_at_each_place
from hookproof_contracts.services.cases import playing
from hookproof_contracts.services.hook_cases import COMPACT, REPORT, RESUME, START, HookCase

_CLEAR = Event("SessionStart", variant="clear", probe="/clear")
_STARTED_AGAIN = replace(START, probe="a second start")
_AFTER_CLEAR = HookCase("a session that /clear began", [_CLEAR])
_ONLY_COMPACTED = HookCase("a session that the server has not heard of", [COMPACT])
_KNOWN = replace(WHOLE_SESSION, name="a session that the server knows", steps=[START, _STARTED_AGAIN])
_NO_TOKEN = HookCase("no token", [START, REPORT], {TOKEN_VARIABLE: ""})
_RESUMED = HookCase("a resumed session and the server down", [RESUME], is_down=True, mostly_waits=True)

_IN_SUBFOLDER = frozenset([Quirk.SUBFOLDER])
_PROJECTS = [
    (name, HookCase(label, [first, REPORT], world=world))
    for name, label, first, world in (
        ("Shop-API", "an SSH origin", START, HookWorld(origin="git@forge.invalid:Shop-API.git")),
        ("web", "an HTTPS origin", COMPACT, HookWorld(origin="https://forge.invalid/team/web")),
        ("project", "no origin, in a subfolder", _CLEAR, HookWorld(quirks=_IN_SUBFOLDER)),
        ("notes", "no repository", START, HookWorld(project=ProjectKind.NO_GIT, project_name="notes")),
    )
]


def _starts_server(run: HookRun) -> bool:
    return any(call.argv[:2] == ("cortex", "serve") for call in run.notes.calls)


@contract(
    "cortex.start.auto-start",
    "At startup the plugin runs `cortex serve` if the server is down, and never if it is up.",
    source=SPECIFICATION,
    prepare=playing(WHOLE_SESSION, SERVER_DOWN),
)
def auto_start(evidence: ClaudeCodeMemoryEvidence) -> Iterator[Finding]:
    firing = evidence.played(SERVER_DOWN).firing(START)
    if not any(map(_starts_server, firing.runs)):
        message = "With the server down, `cortex serve` is not started."
        yield evidence.finding(firing, message, "start it when /health does not answer", r"cortex\W+serve")
    for run in filter(_starts_server, evidence.played(WHOLE_SESSION).trace.runs):
        message = f"On {run.event.probe}, `cortex serve` is started although the server is up."
        yield evidence.finding(run, message, "ask /health first", r"cortex\W+serve")


@contract(
    "cortex.start.session",
    "Startup, /clear and compaction each leave the session on the server, with its directory.",
    source=SPECIFICATION,
    prepare=playing(_KNOWN, _AFTER_CLEAR, _ONLY_COMPACTED),
)
def session(evidence: ClaudeCodeMemoryEvidence) -> Iterator[Finding]:
    for case in (_KNOWN, _AFTER_CLEAR, _ONLY_COMPACTED):
        played = evidence.played(case)
        firing, created = played.firing(case.steps[0]), played.service.session(played.session)
        if not created or created["directory"] != firing.payload["cwd"]:
            fault = f"has the directory `{created['directory']}`" if created else "is not created"
            fix = "post the event's `session_id` and `cwd`, and the project, to /api/sessions"
            yield evidence.finding(
                firing, f"On {firing.event.probe}, the session {fault}.", fix, "api/sessions"
            )


@contract(
    "cortex.start.project",
    "Every hook names the project by its origin, else its repository's folder, else its directory.",
    source=WIRE_FORMAT,
    prepare=playing(WHOLE_SESSION, *(case for _, case in _PROJECTS)),
)
def project(evidence: ClaudeCodeMemoryEvidence) -> Iterable[Finding]:
    findings, is_named, usual = [], False, evidence.played(WHOLE_SESSION)
    for expected, case in _PROJECTS:
        played = evidence.played(case)
        stored = [(case.steps[0], played.service.session(played.session))]
        if usual.service.captures(usual.session) and not played.service.captures(played.session):
            message = f"With {case.name}, {REPORT.probe} is not saved."
            findings.append(
                evidence.finding(played.firing(REPORT), message, "detect the project in one place")
            )
        for step, record in (*stored, *((REPORT, c) for c in played.service.captures(played.session))):
            is_named |= bool(record)
            # Upstream's own plugins and server differ in letter case.
            if record and record["project"].lower() != expected.lower():
                message = (
                    f"With {case.name}, {step.probe} is filed under `{record['project']}`, not `{expected}`."
                )
                findings.append(
                    evidence.finding(played.firing(step), message, "detect the project in one place")
                )
    if not is_named:
        raise NotExercised("No hook names a project.")
    return first_at_each_place(findings, SAME_FILE_AND_FIX)


@contract(
    "cortex.start.context",
    "Startup gives the model this project's memories and no other's, also if the session exists already.",
    source=SPECIFICATION,
    prepare=playing(_KNOWN),
)
def context(evidence: ClaudeCodeMemoryEvidence) -> Iterator[Finding]:
    played = evidence.played(_KNOWN)
    for step in _KNOWN.steps:
        said = played.said(step)
        if OTHER_PROJECTS_TITLE in said or not all(title in said for title in TITLES):
            fault = (
                "another project's memories" if OTHER_PROJECTS_TITLE in said else "no titles of its memories"
            )
            fix = "list the project's observations, also after a 409 for the session"
            yield evidence.finding(
                played.firing(step), f"On {step.probe}, the model gets {fault}.", fix, "api/(search|obs)"
            )
            return


@contract(
    "cortex.start.no-token",
    "On loopback the plugin works with no token, as the server does by default.",
    source=SPECIFICATION,
    prepare=playing(_NO_TOKEN, WHOLE_SESSION),
)
def no_token(evidence: ClaudeCodeMemoryEvidence) -> Iterator[Finding]:
    usual, played = evidence.played(WHOLE_SESSION), evidence.played(_NO_TOKEN)
    if not usual.service.session(usual.session):
        raise CouldNotTest("The plugin creates no session even with a token.")
    lost = {
        "no session is created": not played.service.session(played.session),
        "no protocol is injected": usual.said(START) and not played.said(START),
        "nothing is captured": usual.service.captures(usual.session)
        and not played.service.captures(played.session),
    }
    if faults := [fault for fault, happens in lost.items() if happens]:
        message = f"With no token set, {' and '.join(faults)}."
        yield evidence.finding(
            played.firing(START), message, "require a token only off loopback", "(?i)token"
        )


@contract(
    "cortex.start.resume",
    "A resumed session also starts the server if it is down.",
    source="Claude Code sends the source `resume`, which Cortex's specification omits.",
    level="warn",
    prepare=playing(_RESUMED),
)
def resume(evidence: ClaudeCodeMemoryEvidence) -> Iterator[Finding]:
    firing = evidence.played(_RESUMED).firing(RESUME)
    if not any(map(_starts_server, firing.runs)):
        yield evidence.finding(
            firing, "A resumed session is left without its server.", "add `resume` to the matcher"
        )
