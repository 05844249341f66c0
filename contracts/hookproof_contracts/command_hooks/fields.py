"""A hook reads only the fields that the host sends."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from hookproof import Finding, NotExercised
from hookproof.hosts.command_hooks.locations import Place
from hookproof.hosts.command_hooks.payloads import sent_fields
from hookproof.source.alternatives import NEARBY_LINES, Fallback, fallback_for, only_tests_type
from hookproof.source.jq import KeyPath
from hookproof.source.syntax import Script
from hookproof_contracts.command_hooks.evidence import HookEvidence
from hookproof_contracts.command_hooks.gathering.field_suggestions import likely_meant, real_paths
from hookproof_contracts.command_hooks.gathering.reads import FieldRead, lookup
from hookproof_contracts.command_hooks.shared import contract, recorded

_OTHER_HOSTS_FIELDS = ("conversation_id", "generation_id", "workspace_roots", "cursor_version", "turn_id")


@contract(
    "input.unknown-field",
    "A hook reads only fields that the host sends. A fallback beside the right field is fine.",
    source=recorded("Event payloads", "wrong-input"),
    prepare=HookEvidence.play,
)
def unknown_field(evidence: HookEvidence) -> Iterator[Finding]:
    sites: dict[tuple[Place, KeyPath], list[FieldRead]] = defaultdict(list)
    for read in evidence.reads:
        sites[read.place, read.path].append(read)
    # One script may serve several events and tools. A read is dead only if none of them can answer it.
    dead = [
        next(read for read, sent in zip(reads, verdicts, strict=True) if sent is False)
        for reads in sites.values()
        if False in (verdicts := [_can_be_sent(evidence, read) for read in reads]) and True not in verdicts
    ]
    findings = [finding for read in dead if (finding := _judge(evidence, read, dead))]
    yield from findings
    seen = {read.run.handler for read in evidence.reads}
    unseen = [run.handler for run in evidence.runs() if run.completed.read_stdin and run.handler not in seen]
    if not sites:
        raise NotExercised("No hook was seen to read a field with jq, grep, Python or Node.")
    if unseen and not findings and any(s.language == "other" for s in evidence.host.scripts[unseen[0]]):
        raise NotExercised(f"The reads of the {unseen[0].event} hook cannot be followed in its language.")


def _can_be_sent(evidence: HookEvidence, read: FieldRead) -> bool | None:
    """None where this run says nothing either way."""
    run, (*parents, key) = read.run, read.path
    event, tool = run.handler.event, run.payload.get("tool_name")
    has_parent, parent = lookup(run.payload, tuple(parents))
    if lookup(run.payload, read.path)[0] or (read.any_depth and f"'{key}':" in repr(run.payload)[:20_000]):
        return True
    if not has_parent:
        return None  # the read of the parent is the one to judge
    wording = run.handler.matcher + "".join(script.code for script in evidence.host.scripts[run.handler])
    if any(name in wording and key in fields for name, fields in evidence.facts.retired_tools.items()):
        return True
    if tool and tool not in evidence.facts.tools and (parents or read.any_depth):
        return (
            True if "mcp" in wording or (tool != evidence.facts.sample_mcp_tool and tool in wording) else None
        )
    if read.any_depth:
        return any(path[-1] == key for path in real_paths(evidence.facts, event, tool))
    if isinstance(parent, str) and len(parents) == 1:
        return False
    sent = sent_fields(evidence.facts, event, tool, tuple(parents))
    return sent is None or key in sent


def _judge(evidence: HookEvidence, read: FieldRead, dead: Sequence[FieldRead]) -> Finding | None:
    run, (file, line), name = read.run, read.place, read.path[-1]
    event = run.handler.event
    own = [other for other in evidence.reads if other.run.handler is run.handler]
    tools = list(
        dict.fromkeys(other.run.payload.get("tool_name") for other in own if other.place == read.place)
    )
    real = list(dict.fromkeys(path for tool in tools for path in real_paths(evidence.facts, event, tool)))
    scripts = [script for script in evidence.host.scripts[run.handler] if script.file == file]
    fallbacks = [fallback_for(script, line, name, {other.path[-1] for other in dead}) for script in scripts]
    meant = likely_meant(read.path, real)
    right = [other for other in own if _is_one_of(other, meant)]
    if _has_real_alternative(read, real, fallbacks, scripts) or any(_is_near(read, other) for other in right):
        return None
    is_retired = any(name in fields for fields in evidence.facts.retired_tools.values())
    reads_a_sibling = any(other.path[:-1] == read.path[:-1] != () and other.path in real for other in own)
    if ((read.probe or name in _OTHER_HOSTS_FIELDS) and (right or not meant)) or (
        is_retired and reads_a_sibling
    ):
        return None

    belongs_elsewhere = any(
        read.path == (field,) for facts in evidence.facts.events.values() for field in facts.fields
    )
    doubts = (
        right,
        read.computed_default or any(fallback.computed for fallback in fallbacks),
        not meant and belongs_elsewhere and any(other.path == ("hook_event_name",) for other in own),
        reads_a_sibling and any(only_tests_type(script, line, name) for script in scripts),
    )
    names_its_tools = len(read.path) > 1 and None not in tools and len(tools) < 4
    subject = f"{event} for {' or '.join(map(str, tools))}" if names_its_tools else event
    result = "the hook always goes on without it" if any(doubts) else "the hook gets nothing"
    host = evidence.facts.title
    message = f"Reads `{'.'.join(read.path)}` from {subject}, which {host} never sends, so {result}."
    return evidence.finding(run, message, read.place, _fix(read, meant), "warn" if any(doubts) else None)


def _is_one_of(read: FieldRead, paths: Sequence[KeyPath]) -> bool:
    return read.path in paths or (read.any_depth and any(path[-1:] == read.path for path in paths))


def _is_near(read: FieldRead, other: FieldRead) -> bool:
    return read.place[0] == other.place[0] and abs(read.place[1] - other.place[1]) <= NEARBY_LINES


def _has_real_alternative(
    read: FieldRead, real: Sequence[KeyPath], fallbacks: Sequence[Fallback], scripts: Sequence[Script]
) -> bool:
    """The field's own parents do not count: `.tool_input.path` mentions `tool_input` and is still wrong."""
    if any(path in real and read.path[: len(path)] != path for path in read.alternatives):
        return True
    names = {name for fallback in fallbacks for name in fallback.names} - set(read.path)
    if all(script.language == "bash" for script in scripts):
        # A line of shell is full of words, and only those that are spelled as keys count.
        names &= {key for script in scripts for key in re.findall(r"""[.\"](\w+)""", script.code)}
    return any(path[-1] in names for path in real)


def _fix(read: FieldRead, meant: Sequence[KeyPath]) -> str:
    asks_for_status = re.fullmatch(r"(?i)(exit|return)_?(code|status)|success", read.path[-1])
    failure, after = map(read.run.handler.host_facts.event_for, ("PostToolUseFailure", "PostToolUse"))
    if asks_for_status and failure and "tool_response" in read.run.payload:
        return f"hook {failure}: a call that fails never reaches {after}"
    return f"read `{'.'.join(meant[0])}`" if meant else "use a field that `hookproof fire` shows as its input"
