"""Which sessions the server hears of, under which project, and when they end."""

from collections.abc import Iterator

from hookproof import Finding, NotExercised
from hookproof.hosts.opencode.scenario import Compact, Open, OpenCodeWorld, Turn
from hookproof.sandbox.project import ProjectKind
from hookproof_contracts.cortex.fake import TITLES, FakeCortex
from hookproof_contracts.cortex.memory.opencode.evidence import (
    DELETED,
    HEALTHY,
    OpenCodeMemoryEvidence,
    prompts,
    stored_session,
)
from hookproof_contracts.cortex.memory.opencode.suite import contract
from hookproof_contracts.cortex.memory.server_faults import knowing_each_session
from hookproof_contracts.cortex.names import SPECIFICATION, WIRE_FORMAT
from hookproof_contracts.services.cases import playing
from hookproof_contracts.services.opencode import PROMPT, OpenCodeCase

_CREATED = OpenCodeCase("a session that has no prompt yet", [Open()])
_RESUMED = OpenCodeCase(
    "a resumed session, which no event announces", [Open(title="A greeting", resumed=True), Turn([PROMPT])]
)
_RESTARTED = OpenCodeCase(
    "a resumed session that the server has already",
    _RESUMED.steps,
    set_up=lambda service: setattr(service, "tamper", knowing_each_session),
)
# The host itself decodes `%41` in a folder's name, unless a bare `%` is there too.
_AWKWARD = 'a&b=c "d" %41 5% #e $(true) é'
_PROJECTS = {
    "shop": OpenCodeWorld(origin="git@git.invalid:team/shop.git"),
    "site": OpenCodeWorld(origin="https://git.invalid/team/site"),
    "checkout": OpenCodeWorld(project_name="checkout"),
    _AWKWARD: OpenCodeWorld(project=ProjectKind.NO_GIT, project_name=_AWKWARD),
}


def _named(project: str, world: OpenCodeWorld) -> OpenCodeCase:
    def set_up(service: FakeCortex) -> None:
        service.add_memory(TITLES[0], project=project)

    name = f"the origin {world.origin}" if world.origin else f"the folder `{project}`"
    return OpenCodeCase(name, [Open(), Turn([PROMPT]), Compact()], world=world, set_up=set_up)


_NAMED = {project: _named(project, world) for project, world in _PROJECTS.items()}
_ON_CREATION = r"""["']session\.created""", r"/api/sessions"


@contract(
    "cortex.opencode.session",
    "A session is on the server from `session.created`, and a resumed one from its first prompt.",
    source=SPECIFICATION,
    prepare=playing(_CREATED, _RESUMED, _RESTARTED),
)
def session(evidence: OpenCodeMemoryEvidence) -> Iterator[Finding]:
    for played in map(evidence.played, (_CREATED, _RESUMED)):
        directory = played.trace.masked(stored_session(played).get("directory", ""))
        if directory not in ("<project>", "<plugin>"):
            fault = f"has the directory {directory}" if directory else "is not created"
            fix = "post its id, project and directory to /api/sessions"
            yield evidence.finding(f"With {played.case.name}, the session {fault}.", fix, *_ON_CREATION)
            return
    if prompts(evidence.played(_RESUMED)) and not prompts(evidence.played(_RESTARTED)):
        message = f"With {_RESTARTED.name}, nothing more is saved."
        yield evidence.finding(
            message, "after a 409, read the session back and go on", r"\b409\b", *_ON_CREATION
        )


@contract(
    "cortex.opencode.project",
    "The project is named by its origin, else by its folder, and the name stays data in URLs and JSON.",
    source=WIRE_FORMAT,
    prepare=playing(HEALTHY, *_NAMED.values()),
)
def project(evidence: OpenCodeMemoryEvidence) -> Iterator[Finding]:
    if not stored_session(healthy := evidence.played(HEALTHY)):
        raise NotExercised("The plugin creates no session.")
    recalls = any(TITLES[0] in request.text for request in healthy.trace.model)
    for name, case in _NAMED.items():
        played = evidence.played(case)
        stored = stored_session(played).get("project", "")
        if stored.lower() != name.lower():
            message = f"With {case.name}, the project is {f'`{stored}`' if stored else 'not created'}."
            fix = "use the last segment of the origin's URL, without `.git`, or else the folder's name"
            yield evidence.finding(message, fix, "origin", "(?i)project")
        elif recalls and not any(TITLES[0] in request.text for request in played.trace.model):
            message = f"With {case.name}, the project's memories are not found."
            yield evidence.finding(message, "percent-encode the name", "project=")


@contract(
    "cortex.opencode.end",
    "A session ends on `session.deleted`, and not while it goes on.",
    source=SPECIFICATION,
    prepare=playing(HEALTHY, DELETED),
)
def end(evidence: OpenCodeMemoryEvidence) -> Iterator[Finding]:
    if not stored_session(evidence.played(HEALTHY)):
        raise NotExercised("The plugin creates no session.")
    near = r"""["']session\.deleted""", "/end"
    if "ended_at" in stored_session(evidence.played(HEALTHY)):
        yield evidence.finding(
            "The session is marked as ended between turns.", "end it on `session.deleted`", *near
        )
    if "ended_at" not in stored_session(evidence.played(DELETED)):
        yield evidence.finding(
            "A deleted session is not ended.", "post a JSON object to /api/sessions/ID/end", *near
        )


@contract(
    "cortex.opencode.subagent",
    "A sub-agent's session is neither created nor ended, and its prompt is not saved as the user's.",
    source=SPECIFICATION,
    prepare=playing(HEALTHY, DELETED),
)
def subagent(evidence: OpenCodeMemoryEvidence) -> Iterator[Finding]:
    evidence.require_traffic()
    trace = evidence.played(DELETED).trace
    child = trace.session("child").encode()
    for request in (request for request in trace.requests if request.method == "POST"):
        sent = request.target.encode() + request.body
        is_about_child = child and child in sent and "/api/sessions" in request.target
        if is_about_child or (request.target == "/api/prompts" and b"zebra-child" in sent):
            message = f"For a sub-agent, the plugin posts to {request.target.replace(child.decode(), 'ID')}."
            yield evidence.finding(
                message, "pass over a session that has a `parentID`", "parentID", *_ON_CREATION
            )
            return
