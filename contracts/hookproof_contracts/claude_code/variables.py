"""A hook expects no event data from its environment."""

import re
from collections.abc import Iterator, Sequence

from hookproof import Finding
from hookproof.common.words import closest
from hookproof.hosts.command_hooks.launch import plugin_variables
from hookproof.hosts.command_hooks.plugin import Hook
from hookproof.source.alternatives import fallback_for
from hookproof.source.shell import commands
from hookproof.source.variables import VariableRead, environment_reads
from hookproof_contracts.command_hooks.evidence import HookEvidence
from hookproof_contracts.command_hooks.gathering.field_suggestions import likely_meant, real_paths
from hookproof_contracts.command_hooks.gathering.obstacles import Barrier
from hookproof_contracts.command_hooks.shared import contract, recorded

_SOURCE = recorded("The environment of a hook", "wrong-input")
_ALWAYS_SET = ("CLAUDE_PROJECT_DIR", "CLAUDE_CODE_SESSION_ID")
_FOLDER = r"(PLUGIN|PROJECT|SKILL|WORKING|WORKSPACE)_(ROOT|DIR|DIRECTORY|PATH|DATA_DIR)|CWD"
_EVENT_DATA = (
    r"(HOOK_)?TOOL_(NAME|INPUT|OUTPUT|RESULT|RESPONSE|ARGS|ARGUMENTS|PARAMS|COMMAND|FILE|USE_ID|EXIT_CODE)\w*"
    r"|HOOK_(EVENT|INPUT|DATA|PAYLOAD|TYPE)\w*|(USER_)?PROMPT(_TEXT)?|USER_(MESSAGE|INPUT)|FILE_PATHS?|SESSION_ID"
    r"|TRANSCRIPT(_PATH)?|STOP_HOOK_ACTIVE|LAST_(ASSISTANT_)?MESSAGE|(SUB)?AGENT_(TYPE|OUTPUT|RESULT)|ARGUMENTS"
)
_ONLY_WITH_PREFIX = (
    r"TOOL|FILES?|EDITED_FILES?|(BASH_)?COMMAND|INPUT|OUTPUT|RESPONSE|MESSAGE|NOTIFICATION(_MESSAGE|_TYPE)?"
    r"|EVENT(_TYPE|_NAME)?|HOOK_NAME|PERMISSION_MODE|(SUB)?AGENT_(NAME|ID)|(CONVERSATION|SESSION)(_ID|_SOURCE)?"
)
# Names that read as the host's, unlike a plugin's own settings such as CLAUDE_NOTIFY_SOUND.
_SOUNDS_LIKE_THE_HOST = re.compile(
    rf"CLAUDE_(?:CODE_|HOOK_)?(?P<prefixed>{_FOLDER}|{_EVENT_DATA}|{_ONLY_WITH_PREFIX})"
    rf"|(?P<bare>{_EVENT_DATA}|PLUGIN_(ROOT|DATA)|FILE|COMMAND|CWD|PROJECT_DIR)"
)


@contract(
    "input.unknown-variable",
    "A hook reads only variables that the host sets. A fallback beside the right one is fine.",
    source=_SOURCE,
    prepare=HookEvidence.play,
)
def unknown_variable(evidence: HookEvidence) -> Iterator[Finding]:
    exported = {
        name
        for run in evidence.record.runs
        for name in re.findall(r"(?m)^\s*(?:export\s+)?(\w+)=", run.exports)
        if name != "PATH"
    }
    misnamed_path = {found.handler for found in evidence.obstacles if found.barrier == Barrier.PLACEHOLDER}
    # A script that several handlers share is fine if one of them has the variable.
    verdicts: dict[tuple[str, int, str], list[Finding | None]] = {}
    for handler in evidence.handlers("command"):
        reads = environment_reads(evidence.host.scripts[handler]) if handler not in misnamed_path else []
        for read in reads:
            finding = (
                _judge(evidence, handler, read, reads, exported)
                if read.name not in evidence.plugin.env
                else None
            )
            verdicts.setdefault((read.script.file, read.line, read.name), []).append(finding)
    first_by_name: dict[tuple[str, str], Finding] = {}
    for (file, _, name), findings in verdicts.items():
        if all(findings) and findings[0]:
            first_by_name.setdefault((file, name), findings[0])
    return iter(first_by_name.values())


def _judge(
    evidence: HookEvidence,
    handler: Hook,
    read: VariableRead,
    reads: Sequence[VariableRead],
    exported: set[str],
) -> Finding | None:
    name, event = read.name, handler.event
    is_set = [
        *_ALWAYS_SET,
        *plugin_variables(handler),
        *(["CLAUDE_ENV_FILE"] if handler.facts.env_file else []),
    ]
    sounds_right = _SOUNDS_LIKE_THE_HOST.fullmatch(name)
    options = [
        f"CLAUDE_PLUGIN_OPTION_{re.sub(r'[^A-Za-z0-9_]', '_', key).upper()}"
        for key in evidence.plugin.options
    ]
    meant_fields = []
    if name in is_set or name in options:
        return None
    if name in exported and not handler.facts.env_file:
        fix = "keep the value in a file under CLAUDE_PLUGIN_DATA: CLAUDE_ENV_FILE reaches the Bash tool alone"
    elif name == "CLAUDE_ENV_FILE":
        fix = "write it from a SessionStart hook"
    elif name in evidence.facts.variables.placeholders:
        fix = f"use CLAUDE_PROJECT_DIR: hooks in {handler.origin} files do not have it"
    elif name.startswith("CLAUDE_PLUGIN_OPTION_") and name != "CLAUDE_PLUGIN_OPTION_":
        fix = "declare the option under `userConfig` in the manifest"
    elif name.startswith("CLAUDE_") and (near := closest(name, is_set, 0.92)):
        fix = f"read `{near}`"
    elif sounds_right:
        stem = sounds_right["prefixed"] or sounds_right["bare"]
        tools = ("Bash", "Write") if handler.facts.about_a_tool else (None,)
        meant_fields = likely_meant(
            (stem.lower(),), [path for tool in tools for path in real_paths(evidence.facts, event, tool)]
        )
        field = f"`{'.'.join(meant_fields[0])}` from " if meant_fields else ""
        fix = f"read {field}the JSON on standard input"
        if re.fullmatch(_FOLDER, stem) or stem == "PLUGIN_DATA":
            fix = f"read `CLAUDE_{'PLUGIN_ROOT' if re.match('PLUGIN|SKILL', stem) else 'PROJECT_DIR'}`"
    else:
        return None

    fallback = fallback_for(
        read.script, read.line, name, {r.name for r in reads if _SOUNDS_LIKE_THE_HOST.fullmatch(r.name)}
    )
    also_read = {other.name for other in reads if other.name in is_set}
    has_right_variable = fallback.names & set(is_set) or any(other in fix for other in also_read)
    fields = {found.path for found in evidence.reads if found.run.handler is handler}
    if has_right_variable or fields & set(meant_fields) or (fields and re.search("INPUT|DATA|PAYLOAD", name)):
        return None
    is_bare = not name.startswith("CLAUDE_") and name not in exported
    if fallback.computed and (is_bare or name in evidence.facts.variables.placeholders):
        return None
    # A sourced file of the user's may set a name that has no prefix.
    takes_settings = is_bare and any(c.name in ("source", ".", "eval") for c in commands(read.script))
    doubtful = (
        fallback.computed
        or takes_settings
        or (name == "CLAUDE_ENV_FILE" and len(evidence.plugin.handlers) > 1)
    )
    message = f"Reads the variable `{name}`, which {evidence.facts.title} does not set on {event}."
    return Finding(message, read.script.file, read.line, fix, status="warn" if doubtful else None)
