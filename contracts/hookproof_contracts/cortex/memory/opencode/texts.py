"""What the model is told: the instructions of each mode, and the recovery after compaction."""

import re
from collections.abc import Iterable, Iterator

from hookproof import Finding, NotExercised
from hookproof.fakes.http import Reply
from hookproof.hosts.opencode import facts
from hookproof.hosts.opencode.scenario import Compact, Open, Turn
from hookproof.hosts.opencode.trace import OpenCodeTrace
from hookproof.model.activity import Request
from hookproof.model.results import Status
from hookproof_contracts.cortex.fake import OTHER_PROJECTS_TITLE, TITLES
from hookproof_contracts.cortex.memory.opencode.evidence import (
    HEALTHY,
    SERVER_DOWN,
    OpenCodeMemoryEvidence,
    added_to,
    agents_requests,
    instructions,
)
from hookproof_contracts.cortex.memory.opencode.suite import contract
from hookproof_contracts.cortex.memory.wording import RECOVERY, listed, recovers_by, tools_in
from hookproof_contracts.cortex.names import NAME, PROFILE_VARIABLE, SPECIFICATION
from hookproof_contracts.cortex.tools.catalogue import EVERY_TOOL, HYBRID, LOCAL, PROFILES, SERVER
from hookproof_contracts.cortex.tools.mentions import unknown_in
from hookproof_contracts.services.cases import playing
from hookproof_contracts.services.opencode import PROMPT, OpenCodeCase

_STEPS = (Open(), Turn([PROMPT]), Compact())
_MODES = {
    mode: OpenCodeCase(f"CORTEX_MODE={mode}", _STEPS, {"CORTEX_MODE": mode})
    for mode in (LOCAL, HYBRID, SERVER)
}
_SMALLER = {
    name: OpenCodeCase(f"the `{name}` profile", _STEPS, {PROFILE_VARIABLE: name})
    for name in ("dev", "minimal")
}
_ON_A_SERVER = {"get_project_context", "list_skills", "get_skill", "resolve_query"}
_ON_THIS_MACHINE = {"get_code_symbols", "code_map", "code_tests", "graph_path"}
_TRANSFORM = rf"""["']{re.escape(facts.SYSTEM)}"""
_COMPACTING = rf"""["']{re.escape(facts.COMPACTING)}"""


def _with_a_principal(request: Request) -> Reply | None:
    return Reply(body=b'{"id":"someone"}') if request.target == "/api/me" else None


_PROBED = OpenCodeCase(
    "a server over HTTPS that answers /api/me",
    _STEPS,
    {"CORTEX_URL": "https://localhost:7601"},
    tamper=_with_a_principal,
)


def _recovery(trace: OpenCodeTrace) -> str:
    return "\n\n".join(text for call in trace.calls if call.hook == facts.COMPACTING for text in call.added)


@contract(
    "cortex.opencode.instructions",
    "Each request of the agent's holds the instructions once, at the end of the one system message.",
    source=SPECIFICATION,
    prepare=playing(HEALTHY, SERVER_DOWN),
)
def in_every_request(evidence: OpenCodeMemoryEvidence) -> Iterator[Finding]:
    for played in map(evidence.played, (HEALTHY, SERVER_DOWN)):
        for number, request in enumerate(agents_requests(played.trace), 1):
            added = added_to(request)
            if "save" not in tools_in(added):
                fault = "lacks the instructions"
            elif len(request.system) > 1:
                fault = f"has {len(request.system)} system messages"
            elif not request.system[0].startswith(request.own):
                fault = "does not start with the host's own system prompt"
            elif added.count(added[:200]) > 1:
                fault = "holds the instructions twice"
            else:
                continue
            message = f"With {played.case.name}, the agent's request number {number} {fault}."
            yield evidence.finding(
                message, "on every call, append them to the last entry of `output.system`", _TRANSFORM
            )
            return


@contract(
    "cortex.opencode.modes",
    "Server mode is told of UUIDs and the governance tools; "
    "local and hybrid mode of numeric ids and the code tools.",
    source=SPECIFICATION,
    prepare=playing(HEALTHY, _PROBED, *_MODES.values()),
)
def modes(evidence: OpenCodeMemoryEvidence) -> Iterator[Finding]:
    _require_instructions(evidence)
    cases = [(LOCAL, HEALTHY), *_MODES.items()]
    if any(request.target == "/api/me" for request in evidence.played(_PROBED).trace.requests):
        cases.append((SERVER, _PROBED))
    for mode, case in cases:
        text = instructions(evidence.played(case).trace)
        ids, wanted = (
            ("UUID", _ON_A_SERVER) if mode == SERVER else ("numeric|integer|number", _ON_THIS_MACHINE)
        )
        if missing := wanted - set(tools_in(text)):
            fault = f"do not name {listed(missing)}"
        elif not re.search(ids, text, re.IGNORECASE):
            fault = f"do not say that ids are {'UUIDs' if mode == SERVER else 'numeric'}"
        else:
            continue
        yield evidence.finding(
            f"With {case.name}, the instructions {fault}.", f"give the text for {mode} mode", "CORTEX_MODE"
        )


def _require_instructions(evidence: OpenCodeMemoryEvidence) -> None:
    if not tools_in(instructions(evidence.played(HEALTHY).trace)):
        raise NotExercised("The agent gets no instructions.")


@contract(
    "cortex.opencode.mentions",
    "Every tool and argument that injected text names exists in the active profile and mode.",
    source=SPECIFICATION,
    prepare=playing(HEALTHY, *_MODES.values(), *_SMALLER.values()),
)
def mentions(evidence: OpenCodeMemoryEvidence) -> Iterable[Finding]:
    _require_instructions(evidence)
    settings = [
        *(("agent", mode, case) for mode, case in _MODES.items()),
        *((p, LOCAL, c) for p, c in _SMALLER.items()),
    ]
    findings: dict[object, Finding] = {}
    for profile, mode, case in settings:
        trace = evidence.played(case).trace
        # A plugin may learn its profile in another way than by the variable or the registered command.
        is_misled = profile != "agent" and not re.search(f"{PROFILE_VARIABLE}|--tools", evidence.plugin.text)
        for text in (instructions(trace), _recovery(trace)):
            for unknown in unknown_in(text, profile, mode):
                # Upstream's server mode has tools of its own that the specification does not list.
                is_doubtful = is_misled or (mode == SERVER and unknown.tool not in EVERY_TOOL)
                status: Status | None = "warn" if is_doubtful else None
                name = unknown.tool.removeprefix("cortex_")
                near = rf"{name}\b.*\b{unknown.argument}\b", rf"{name}\b"
                found = evidence.finding(
                    f"With {case.name}, the text {unknown.fault}.", unknown.fix, *near, status=status
                )
                # A text that ignores the profile is one fault, however many tools it names.
                is_misplaced = unknown.tool in PROFILES["agent"] and not unknown.argument
                findings.setdefault(is_misplaced or (unknown.tool, unknown.argument), found)
    if "cortex_cortex_" not in instructions(evidence.played(_MODES[LOCAL]).trace):
        message = "The text says `cortex_save`, and the host offers the model `cortex_cortex_save`."
        findings["prefix"] = evidence.finding(
            message, "put the server's name before each", "cortex_save", status="warn"
        )
    return findings.values()


@contract(
    "cortex.opencode.compaction",
    "Compaction gets this project's memories, and the steps: save the summary, then load the context.",
    source=SPECIFICATION,
    prepare=playing(HEALTHY, SERVER_DOWN),
)
def compaction(evidence: OpenCodeMemoryEvidence) -> Iterator[Finding]:
    text = _recovery(evidence.played(HEALTHY).trace)
    asked = "".join(r.text for r in evidence.played(HEALTHY).trace.model if r.purpose == "compaction")
    if not all(title in text and title in asked for title in TITLES) or OTHER_PROJECTS_TITLE in text:
        fault = (
            "another project's memories" if OTHER_PROJECTS_TITLE in text else "none of the project's memories"
        )
        fix = "push the titles from /api/observations?project=NAME to `output.context`"
        yield evidence.finding(f"Compaction gets {fault}.", fix, _COMPACTING)
    for played in map(evidence.played, (HEALTHY, SERVER_DOWN)):
        if not recovers_by(_recovery(played.trace), RECOVERY):
            message = f"With {played.case.name}, the recovery steps are missing or out of order."
            yield evidence.finding(
                message, "say: call cortex_session_summary, then cortex_context, then go on", _COMPACTING
            )
            return


@contract(
    "cortex.opencode.snapshot",
    "What the model is told, in each mode and at compaction, equals the plugin's snapshots of it.",
    source="The plugin's own files in __snapshots__/cortex-memory/.",
    prepare=playing(HEALTHY, *_MODES.values()),
)
def snapshot(evidence: OpenCodeMemoryEvidence) -> Iterator[Finding]:
    from hookproof.engine import snapshots  # syrupy imports pytest

    _require_instructions(evidence)
    texts = {mode: (evidence.played(case).trace, instructions) for mode, case in _MODES.items()}
    for name, (trace, text_of) in {
        **texts,
        "compaction": (evidence.played(HEALTHY).trace, _recovery),
    }.items():
        text = snapshots.normalised(re.sub(r"\bses_\w{26}\b", "<id>", trace.masked(text_of(trace))))
        root, update = evidence.plugin.target.root, evidence.lab.update_snapshots
        if finding := snapshots.compare(root, NAME, f"opencode-{name}", text, update=update):
            yield finding
