"""The plugin loads as the host would load it."""

from collections.abc import Iterator

from hookproof import Finding, NotExercised
from hookproof.hosts.command_hooks.plugin import Topic
from hookproof.model.results import Status
from hookproof_contracts.command_hooks.evidence import HookEvidence
from hookproof_contracts.command_hooks.shared import contract, recorded

_SOURCE = recorded("Loading", "config-rejected")


def _problems(evidence: HookEvidence, topic: Topic, otherwise: str) -> Iterator[Finding]:
    for problem in evidence.load_problems(topic):
        status: Status = "warn" if problem.harmless else "fail"
        yield Finding(
            problem.message,
            problem.file,
            problem.line,
            problem.fix,
            status=status,
            group=problem.group,
            edits=problem.edits,
        )
    if topic not in evidence.plugin.inspected:
        raise NotExercised(otherwise)


@contract(
    "load.manifest",
    "The host accepts the manifest and finds every path in it.",
    source=_SOURCE,
    prepare=HookEvidence.load_if_real,
)
def manifest(evidence: HookEvidence) -> Iterator[Finding]:
    return _problems(evidence, "manifest", "There is no manifest.")


@contract(
    "load.hooks",
    "The host accepts every event, entry and handler.",
    source=_SOURCE,
    prepare=HookEvidence.load_if_real,
)
def hooks(evidence: HookEvidence) -> Iterator[Finding]:
    return _problems(evidence, "hooks", "No hook is declared.")


@contract("load.frontmatter", "The frontmatter of every skill, command and agent parses.", source=_SOURCE)
def frontmatter(evidence: HookEvidence) -> Iterator[Finding]:
    return _problems(evidence, "frontmatter", "There is no skill, command or agent.")


@contract("load.mcp", "The host accepts every MCP server that the plugin declares.", source=_SOURCE)
def mcp(evidence: HookEvidence) -> Iterator[Finding]:
    return _problems(evidence, "mcp", "No MCP server is declared.")


@contract("load.misplaced", "Hooks, skills, commands and agents lie where the host looks.", source=_SOURCE)
def misplaced(evidence: HookEvidence) -> Iterator[Finding]:
    if evidence.plugin.scope == "plugin":
        return _problems(evidence, "misplaced", "This host's loader does not look for misplaced files.")
    return _problems(evidence, "misplaced", "This is a settings file, and not a plugin's folder.")


@contract(
    "load.ignored-key",
    "No setting is misspelled, misplaced or meant for another host, so that this one ignores it.",
    source=recorded("Loading", "cross-host"),
)
def ignored_key(evidence: HookEvidence) -> Iterator[Finding]:
    return _problems(evidence, "ignored", "No configuration was read.")
