"""What the model is told: the tools, the first message, the steps after compaction, and the skill."""

import json
import re
import uuid
from collections.abc import Iterable, Iterator
from dataclasses import replace

from hookproof import Finding, NotExercised
from hookproof.hosts.command_hooks.plugin import LoadedPlugin
from hookproof.model.results import Status
from hookproof.model.scenario import Event
from hookproof_contracts.command_hooks.gathering.matching_events import mcp_prefix
from hookproof_contracts.cortex.memory.claude_code.evidence import (
    NUDGE_DUE,
    SERVER_DOWN,
    WHOLE_SESSION,
    ClaudeCodeMemoryEvidence,
)
from hookproof_contracts.cortex.memory.claude_code.suite import contract
from hookproof_contracts.cortex.memory.wording import RECOVERY, listed, recovers_by, tools_in
from hookproof_contracts.cortex.names import PROFILE_VARIABLE, SPECIFICATION
from hookproof_contracts.cortex.tools.catalogue import LOCAL, PROFILES, SERVER
from hookproof_contracts.findings import SAME_FILE_AND_FIX, first_at_each_place
from hookproof_contracts.services.cases import playing
from hookproof_contracts.services.hook_cases import COMPACT, FIRST, LATER, START, HookCase

_PROFILES = {name: {tool.removeprefix("cortex_") for tool in tools} for name, tools in PROFILES.items()}
_AGENT, _MINIMAL = _PROFILES["agent"], _PROFILES["minimal"]
_CORE = _MINIMAL | {"update"}
_ON_FIRST_MESSAGE = _CORE | {"relate", "graph", "get_agent_context", "revision_history"}

_SMALLER = {
    name: HookCase(f"the `{name}` profile", [START, FIRST, COMPACT], {PROFILE_VARIABLE: name})
    for name in ("dev", "minimal")
}
_ON_A_SERVER = HookCase("server mode", [START, FIRST, COMPACT], {"CORTEX_MODE": SERVER})
_ANOTHER_SESSION = replace(FIRST, probe="the first prompt of another session")


def _declared_profile(plugin: LoadedPlugin) -> str:
    """The `--tools` of the plugin's MCP server, as written."""
    arguments = " ".join(word for server in plugin.mcp_servers for word in server.spec.get("args", ()))
    declared = re.search(r"--(?:tools|profile)[= ](\S+)", arguments)
    return declared[1] if declared else f"${{{PROFILE_VARIABLE}:-agent}}"


def _prefixes(plugin: LoadedPlugin) -> set[str]:
    """Of the plugin's own server, and of the one that `cortex setup` registers."""
    servers = [server.name for server in plugin.mcp_servers] or ["cortex"]
    return {"mcp__cortex__", *(mcp_prefix(plugin, server) for server in servers)}


def _usual_profile(plugin: LoadedPlugin) -> str:
    declared = re.sub(r"\$\{\w+:-(\w+)\}", r"\1", _declared_profile(plugin))
    names = ["dev" if name == "coder" else name for name in declared.split(",")]
    # The largest in a list. Of any other value it is not known that a tool is absent.
    return next(name for name in _PROFILES if name in names or not _PROFILES.keys() >= set(names))


def _usual_mode(plugin: LoadedPlugin) -> str:
    specs = json.dumps([server.spec for server in plugin.mcp_servers])
    return SERVER if re.search(r'"url":|(?:--mode|CORTEX_MODE)\W+server\b', specs) else LOCAL


def _usual_tools(plugin: LoadedPlugin) -> set[str]:
    return _PROFILES[_usual_profile(plugin)]


@contract(
    "cortex.protocol.core-tools",
    "The protocol names the six core tools at startup, and is given again after compaction.",
    source=SPECIFICATION,
    prepare=playing(WHOLE_SESSION),
)
def core_tools(evidence: ClaudeCodeMemoryEvidence) -> Iterator[Finding]:
    played = evidence.played(WHOLE_SESSION)
    # The specification lists the six for startup. After compaction a shorter protocol will do.
    for step, wanted in ((START, _CORE & _usual_tools(evidence.plugin)), (COMPACT, {"save", "search"})):
        if missing := wanted - set(tools_in(played.said(step))):
            message = f"On {step.probe}, the protocol does not name {listed(missing)}."
            yield evidence.finding(played.firing(step), message, "name them in the protocol", "cortex_save")


def _first_message_cases() -> list[HookCase]:
    other = replace(_ANOTHER_SESSION, fields={**FIRST.fields, "session_id": str(uuid.uuid4())})
    return [WHOLE_SESSION, SERVER_DOWN, HookCase("two sessions", [FIRST, other])]


@contract(
    "cortex.protocol.first-message",
    "Each session's first message, and no later one, has ToolSearch load the ten tools.",
    source=SPECIFICATION,
    prepare=lambda evidence: evidence.start(_first_message_cases()),
)
def first_message(evidence: ClaudeCodeMemoryEvidence) -> Iterable[Finding]:
    wanted, findings = _ON_FIRST_MESSAGE & _usual_tools(evidence.plugin), []
    for case in _first_message_cases():
        played = evidence.played(case)
        for step in (step for step in case.steps if step.name == "UserPromptSubmit"):
            said, firing = played.said(step), played.firing(step)
            missing = wanted - set(tools_in(said))
            if stray := set(re.findall(r"\bmcp__[\w-]+?__(?=cortex_)", said)) - _prefixes(evidence.plugin):
                message = f"The host gives no tool the prefix `{min(stray)}`, so ToolSearch finds none."
                findings.append(
                    evidence.finding(firing, message, f"use `{max(_prefixes(evidence.plugin))}`", "mcp__")
                )
            elif step is LATER and "ToolSearch" in said:
                message = f"With {case.name}, a later prompt asks for ToolSearch again."
                findings.append(
                    evidence.finding(firing, message, "remember each session's first prompt", "ToolSearch")
                )
            elif step is not LATER and (missing or "ToolSearch" not in said):
                message = f"With {case.name}, {step.probe} does not load {listed(missing or wanted)}."
                findings.append(
                    evidence.finding(
                        firing,
                        message,
                        "select them with ToolSearch, even if the server is down",
                        "ToolSearch",
                    )
                )
    return first_at_each_place(findings, SAME_FILE_AND_FIX)


@contract(
    "cortex.protocol.profile",
    "Injected text names only tools of the active profile, and all of the ten that it has.",
    source=SPECIFICATION,
    prepare=playing(WHOLE_SESSION, *_SMALLER.values()),
)
def profile(evidence: ClaudeCodeMemoryEvidence) -> Iterable[Finding]:
    # A fixed profile ignores the variable, but `cortex setup --profile` can still register another.
    is_fixed = PROFILE_VARIABLE not in _declared_profile(evidence.plugin)
    findings = []
    cases = [
        (WHOLE_SESSION, _usual_tools(evidence.plugin)),
        *((c, _PROFILES[name]) for name, c in _SMALLER.items()),
    ]
    for case, available in cases:
        played = evidence.played(case)
        status: Status | None = "warn" if is_fixed and case is not WHOLE_SESSION else None
        for step in (START, FIRST, COMPACT):
            named = set(tools_in(played.said(step)))
            left_out = (
                (_ON_FIRST_MESSAGE & available) - named if step is FIRST and named and not status else set()
            )
            if named - available or (left_out and case is not WHOLE_SESSION):
                fault = (
                    f"names {listed(named - available)}" if named - available else f"omits {listed(left_out)}"
                )
                message = f"With {case.name}, the text for {step.probe} {fault}."
                fix = f"choose the tools by {PROFILE_VARIABLE}"
                findings.append(
                    evidence.finding(played.firing(step), message, fix, "cortex_update", status=status)
                )
    return first_at_each_place(findings, SAME_FILE_AND_FIX)


@contract(
    "cortex.protocol.mentions",
    "Every tool and argument that injected text or a skill names exists in the active profile and mode.",
    source=SPECIFICATION,
    prepare=playing(WHOLE_SESSION, NUDGE_DUE, SERVER_DOWN, _ON_A_SERVER, *_SMALLER.values()),
)
def mentions(evidence: ClaudeCodeMemoryEvidence) -> Iterable[Finding]:
    from hookproof_contracts.cortex.tools.mentions import unknown_in

    usual, mode = _usual_profile(evidence.plugin), _usual_mode(evidence.plugin)
    is_fixed = PROFILE_VARIABLE not in _declared_profile(evidence.plugin)
    settings = [
        *((case, usual, mode) for case in (WHOLE_SESSION, NUDGE_DUE, SERVER_DOWN)),
        (_ON_A_SERVER, usual, SERVER),
        *((case, name, mode) for name, case in _SMALLER.items()),
    ]
    skills = _skills(evidence)
    findings: dict[object, Finding] = {}
    has_tools = False
    for case, profile, mode in settings:
        played = evidence.played(case)
        status: Status | None = "warn" if is_fixed and profile != usual else None
        texts: list[tuple[Event | str, str]] = [(step, played.said(step)) for step in case.steps]
        for source, text in [*texts, *skills.items()]:
            has_tools |= "cortex_" in text
            for unknown in unknown_in(text, profile, mode):
                if isinstance(source, str):
                    found = Finding(
                        f"The skill {unknown.fault}.", source, unknown.line, unknown.fix, status=status
                    )
                else:
                    message = f"With {case.name}, the text for {source.probe} {unknown.fault}."
                    near = rf"{unknown.tool}\b.*\b{unknown.argument}\b", rf"{unknown.tool}\b"
                    found = evidence.finding(
                        played.firing(source), message, unknown.fix, *near, status=status
                    )
                # A text that ignores the profile is one fault, however many tools it names.
                is_misplaced = unknown.tool in PROFILES["agent"] and not unknown.argument
                findings.setdefault((found.file, is_misplaced or (unknown.tool, unknown.argument)), found)
    if not has_tools:
        raise NotExercised("No injected text or skill names a tool.")
    return findings.values()


def _skills(evidence: ClaudeCodeMemoryEvidence) -> dict[str, str]:
    root = evidence.host.plugin.target.root
    return {
        f: (root / f).read_text(errors="replace") for f in evidence.plugin.files if f.endswith("/SKILL.md")
    }


@contract(
    "cortex.protocol.recovery",
    "After compaction the model is told to save the summary, and then to load the context.",
    source=SPECIFICATION,
    prepare=playing(WHOLE_SESSION, SERVER_DOWN),
)
def recovery(evidence: ClaudeCodeMemoryEvidence) -> Iterator[Finding]:
    for played in map(evidence.played, (WHOLE_SESSION, SERVER_DOWN)):
        if not recovers_by(played.said(COMPACT), RECOVERY):
            message = f"With {played.case.name}, the recovery steps are missing or out of order."
            fix = "say: call cortex_session_summary, then cortex_context, then go on"
            yield evidence.finding(played.firing(COMPACT), message, fix, "cortex_context")
            return


@contract(
    "cortex.protocol.skill",
    "A skill holds the protocol: profiles, saves, search modes, graph, impact, close and four-step recovery.",
    source=SPECIFICATION,
    prepare=lambda evidence: evidence.host,
)
def skill(evidence: ClaudeCodeMemoryEvidence) -> Iterator[Finding]:
    texts = _skills(evidence)
    file = max(sorted(texts), key=lambda name: len(tools_in(texts[name])), default=None)
    if file is None:
        yield Finding("The plugin has no skill.", fix="put the Memory Protocol in skills/memory/SKILL.md")
        return
    tools = ("save", "search", "relate", "graph_path", "get_code_symbols", "code_tests", "get_blast_radius")
    terms = (
        *(f"cortex_{tool}" for tool in tools),
        *("minimal", "dev", "auto", "direct", "semantic", "multi_hop"),
        *("Goal", "Discoveries", "Accomplished", "Next Steps", "Relevant Files"),
    )
    if missing := [term for term in terms if not re.search(rf"\b{term}\b", texts[file], re.IGNORECASE)]:
        yield Finding(
            f"The skill does not mention {', '.join(missing)}.", file, 1, "add that part of the protocol"
        )
    if not recovers_by(texts[file], [*RECOVERY, "search"]):
        fix = "list cortex_session_summary, cortex_context, cortex_search, and going on"
        yield Finding("The skill lacks the four steps of recovery after compaction, in order.", file, 1, fix)
