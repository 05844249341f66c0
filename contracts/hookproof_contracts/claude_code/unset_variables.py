"""Reads of variables that look like Claude Code's and that it does not set."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from hookproof.common.words import closest
from hookproof.hosts.command_hooks.launch import plugin_variables
from hookproof.hosts.command_hooks.plugin import Hook
from hookproof.hosts.command_hooks.supplied import SameAs
from hookproof.hosts.command_hooks.user_config import PREFIX, variable_of
from hookproof.source.alternatives import fallback_for
from hookproof.source.jq import KeyPath
from hookproof.source.shell import commands
from hookproof.source.variables import VariableRead, environment_reads
from hookproof_contracts.command_hooks.evidence import HookEvidence
from hookproof_contracts.command_hooks.gathering.field_suggestions import likely_meant, real_paths
from hookproof_contracts.command_hooks.gathering.obstacles import Barrier
from hookproof_contracts.command_hooks.gathering.plausible import plausible_values
from hookproof_contracts.command_hooks.gathering.trials import Question
from hookproof_contracts.command_hooks.gathering.variable_names import EVENT_DATA, TAKEN_FOR_THE_HOSTS

_MOST_HANDLERS = 3  # tried for one read in a script that they share
_ALWAYS_SET = ("CLAUDE_PROJECT_DIR", "CLAUDE_CODE_SESSION_ID")
_FOLDER = r"(PLUGIN|PROJECT|SKILL|WORKING|WORKSPACE)_(ROOT|DIR|DIRECTORY|PATH|DATA_DIR)|CWD"
_ONLY_WITH_PREFIX = (
    r"TOOL|FILES?|EDITED_FILES?|(BASH_)?COMMAND|INPUT|OUTPUT|RESPONSE|MESSAGE|NOTIFICATION(_MESSAGE|_TYPE)?"
    r"|EVENT(_TYPE|_NAME)?|HOOK_NAME|PERMISSION_MODE|(SUB)?AGENT_(NAME|ID)|(CONVERSATION|SESSION)(_ID|_SOURCE)?"
)
# Names that read as the host's, unlike a plugin's own settings such as CLAUDE_NOTIFY_SOUND.
_SOUNDS_LIKE_THE_HOST = re.compile(
    rf"CLAUDE_(?:CODE_|HOOK_)?(?P<prefixed>{_FOLDER}|{EVENT_DATA}|{_ONLY_WITH_PREFIX})"
    rf"|(?P<bare>{TAKEN_FOR_THE_HOSTS})"
)


@dataclass(frozen=True)
class _Meaning:
    """What the author took a variable for."""

    fix: str
    values: Sequence[Any] = ()  # what it would hold; empty where that is unknown
    variable: str = ""  # the real variable that holds that
    fields: Sequence[KeyPath] = ()  # or the fields


@dataclass(frozen=True)
class UnsetVariable:
    read: VariableRead
    handler: Hook
    fix: str
    has_a_real_name: bool
    reads_that_too: bool
    has_other_means: bool
    is_a_declared_option: bool  # under another spelling, so the user's setting never arrives
    question: Question | None


def unset_variables(evidence: HookEvidence) -> list[list[UnsetVariable]]:
    """For each line that reads one, a few of the handlers that reach it."""
    lines = (line for run in evidence.record.runs for line in run.places.masked(run.exports).splitlines())
    assignments = filter(
        None, (re.match(r"""\s*(?:export\s+)?(\w+)=["']?([^"']*)""", line) for line in lines)
    )
    exported = {found[1]: found[2] for found in assignments if found[1] != "PATH"}
    misnamed_path = {found.handler for found in evidence.obstacles if found.barrier == Barrier.PLACEHOLDER}
    by_line: dict[tuple[str, int, str], list[UnsetVariable | None]] = {}
    for handler in evidence.handlers("command"):
        reads = environment_reads(evidence.host.scripts[handler]) if handler not in misnamed_path else []
        for read in (read for read in reads if read.name not in evidence.plugin.env):
            meaning = _meaning(evidence, handler, read.name, exported)
            suspect = _suspect(evidence, handler, read, reads, meaning, exported) if meaning else None
            by_line.setdefault((read.script.file, read.line, read.name), []).append(suspect)
    # A script that several handlers share is fine if one of them has the variable.
    shared = ([suspect for suspect in suspects if suspect] for suspects in by_line.values() if all(suspects))
    return [sorted(suspects, key=_did_not_run)[:_MOST_HANDLERS] for suspects in shared]


def _did_not_run(suspect: UnsetVariable) -> bool:
    runs = suspect.question.runs if suspect.question else ()
    return not any(suspect.read.line in run.covered.get(suspect.read.script.file, ()) for run in runs)


def _set_for(evidence: HookEvidence, handler: Hook) -> list[str]:
    options = map(variable_of, evidence.plugin.options if handler.origin == "plugin" else ())
    env_file = ["CLAUDE_ENV_FILE"] if handler.facts.env_file else []
    return [*_ALWAYS_SET, *plugin_variables(handler), *env_file, *options]


def _meaning(
    evidence: HookEvidence, handler: Hook, name: str, exported: Mapping[str, str]
) -> _Meaning | None:
    is_set = _set_for(evidence, handler)
    if name in is_set:
        return None
    if name in exported and not handler.facts.env_file:
        fix = "keep the value in a file under CLAUDE_PLUGIN_DATA: CLAUDE_ENV_FILE reaches the Bash tool alone"
        return _Meaning(fix, [exported[name]])
    if name == "CLAUDE_ENV_FILE":
        return _Meaning("write it from a SessionStart hook", ["<scratch>/tmp/exports.sh"])
    if name in evidence.facts.variables.placeholders:
        fix = f"use CLAUDE_PROJECT_DIR: hooks in {handler.origin} files do not have it"
        return _Meaning(fix, _value_of(name), "CLAUDE_PROJECT_DIR")
    if name.startswith(PREFIX) and name != PREFIX:
        if handler.origin == "skill":
            return _Meaning("declare the hook in hooks/hooks.json: a skill's hooks get no options")
        if name.upper() in is_set:
            return _Meaning(
                f"read `{name.upper()}`: the host writes an option's name in capitals", (), name.upper()
            )
        return _Meaning("declare the option under `userConfig` in the manifest")
    if name.startswith("CLAUDE_") and (near := closest(name, is_set, 0.92)):
        return _Meaning(f"read `{near}`", _value_of(near), near)
    if not (found := _SOUNDS_LIKE_THE_HOST.fullmatch(name)):
        return None
    stem = found["prefixed"] or found["bare"]
    if re.fullmatch(_FOLDER, stem) or stem == "PLUGIN_DATA":
        real = f"CLAUDE_{'PLUGIN_ROOT' if re.match('PLUGIN|SKILL', stem) else 'PROJECT_DIR'}"
        return _Meaning(f"read `{real}`", _value_of(real), real, [("cwd",)] if "PROJECT" in real else [])
    tools = ("Bash", "Write") if handler.facts.about_a_tool else (None,)
    paths = [path for tool in tools for path in real_paths(evidence.facts, handler.event, tool)]
    if fields := likely_meant((stem.lower(),), paths):
        return _Meaning(
            f"read `{'.'.join(fields[0])}` from the JSON on standard input", [SameAs(fields[0])], "", fields
        )
    return _Meaning(
        "read the JSON on standard input", [SameAs(())] if re.search("INPUT|DATA|PAYLOAD", name) else []
    )


def _value_of(variable: str) -> list[Any]:
    if "SESSION" in variable:
        return [SameAs(("session_id",))]
    return [
        {"CLAUDE_PLUGIN_ROOT": "<plugin>", "CLAUDE_PROJECT_DIR": "<project>"}.get(variable, "<scratch>/tmp")
    ]


def _suspect(
    evidence: HookEvidence,
    handler: Hook,
    read: VariableRead,
    reads: Sequence[VariableRead],
    meaning: _Meaning,
    exported: Mapping[str, str],
) -> UnsetVariable | None:
    """None where the code itself shows that the hook expects the variable to be unset."""
    name, also_unset = read.name, {r.name for r in reads if _SOUNDS_LIKE_THE_HOST.fullmatch(r.name)}
    fallback = fallback_for(read.script, read.line, name, also_unset)
    is_bare = not name.startswith("CLAUDE_") and name not in exported
    if fallback.names & set(_set_for(evidence, handler)):
        return None
    if fallback.computed and (is_bare or name in evidence.facts.variables.placeholders or not meaning.values):
        return None
    fields = {found.path for found in evidence.reads if found.run.handler is handler}
    reads_that_too = (
        any(other.name == meaning.variable for other in reads)
        or bool(fields & set(meaning.fields))
        or (bool(fields) and SameAs(()) in meaning.values)
    )
    if is_bare and reads_that_too:
        return None  # a setting of the plugin's own
    # A sourced file of the user's may set a name that has no prefix.
    takes_settings = is_bare and any(c.name in ("source", ".", "eval") for c in commands(read.script))
    is_shared = name == "CLAUDE_ENV_FILE" and len(evidence.plugin.handlers) > 1
    runs = [run for run in evidence.record.runs if run.handler is handler]
    values = meaning.values or plausible_values(name)
    return UnsetVariable(
        read,
        handler,
        meaning.fix,
        bool(meaning.values),
        reads_that_too,
        fallback.computed or takes_settings or is_shared,
        name.startswith(PREFIX) and meaning.variable == name.upper() and not reads_that_too,
        Question(runs, values, variable=name) if runs else None,
    )
