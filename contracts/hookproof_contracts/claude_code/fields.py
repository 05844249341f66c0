"""A hook reads only the fields that the host sends."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from hookproof import Finding, NotExercised
from hookproof.hosts.claude_code.facts import EVENTS, HOST, RETIRED_TOOLS, TOOLS
from hookproof.hosts.claude_code.payloads import sent_fields
from hookproof.hosts.claude_code.places import Place
from hookproof.source.alternatives import NEARBY_LINES, fallback_for
from hookproof.source.jq import KeyPath
from hookproof_contracts.claude_code.evidence.meanings import likely_meant, real_paths
from hookproof_contracts.claude_code.evidence.reads import FieldRead, lookup
from hookproof_contracts.claude_code.evidence.study import Study
from hookproof_contracts.claude_code.evidence.witness import SAMPLE_MCP_TOOL
from hookproof_contracts.claude_code.suite import contract, recorded

_OTHER_HOSTS_FIELDS = ("conversation_id", "generation_id", "workspace_roots", "cursor_version", "turn_id")


@contract(
    "claude.input.unknown-field",
    "A hook reads only fields that the host sends. A fallback beside the right field is fine.",
    source=recorded("Event payloads", "wrong-input"),
)
def unknown_field(study: Study) -> Iterator[Finding]:
    sites: dict[tuple[Place, KeyPath], list[FieldRead]] = defaultdict(list)
    for read in study.reads:
        sites[read.place, read.path].append(read)
    # One script may serve several events and tools. A read is dead only if none of them can answer it.
    dead = [
        next(read for read, sent in zip(reads, verdicts, strict=True) if sent is False)
        for reads in sites.values()
        if False in (verdicts := [_can_be_sent(study, read) for read in reads]) and True not in verdicts
    ]
    findings = [finding for read in dead if (finding := _judge(study, read, dead))]
    yield from findings
    seen = {read.run.handler for read in study.reads}
    unseen = [run.handler for run in study.runs() if run.completed.read_stdin and run.handler not in seen]
    if not sites:
        raise NotExercised("No hook was seen to read a field with jq, grep, Python or Node.")
    if unseen and not findings and any(s.language == "other" for s in study.host.scripts[unseen[0]]):
        raise NotExercised(f"The reads of the {unseen[0].event} hook cannot be followed in its language.")


def _can_be_sent(study: Study, read: FieldRead) -> bool | None:
    """None where this run says nothing either way."""
    run, (*parents, key) = read.run, read.path
    event, tool = run.handler.event, run.payload.get("tool_name")
    has_parent, parent = lookup(run.payload, tuple(parents))
    if lookup(run.payload, read.path)[0] or (read.any_depth and f"'{key}':" in repr(run.payload)[:20_000]):
        return True
    if not has_parent:
        return None  # the read of the parent is the one to judge
    wording = run.handler.matcher + "".join(script.code for script in study.host.scripts[run.handler])
    if any(name in wording and key in fields for name, fields in RETIRED_TOOLS.items()):
        return True
    if tool and tool not in TOOLS and (parents or read.any_depth):
        return True if "mcp" in wording or (tool != SAMPLE_MCP_TOOL and tool in wording) else None
    if read.any_depth:
        return any(path[-1] == key for path in real_paths(event, tool))
    if isinstance(parent, str) and len(parents) == 1:
        return False
    sent = sent_fields(event, tool, tuple(parents))
    return sent is None or key in sent


def _judge(study: Study, read: FieldRead, dead: Sequence[FieldRead]) -> Finding | None:
    run, (file, line), name = read.run, read.place, read.path[-1]
    own = [other for other in study.reads if other.run.handler is run.handler]
    tools = dict.fromkeys(other.run.payload.get("tool_name") for other in own if other.place == read.place)
    real = list(dict.fromkeys(path for tool in tools for path in real_paths(run.handler.event, tool)))
    real_names = {path[-1] for path in real} - set(read.path)
    scripts = [script for script in study.host.scripts[run.handler] if script.file == file]
    fallbacks = [fallback_for(script, line, name, {other.path[-1] for other in dead}) for script in scripts]
    is_from_jq = not read.any_depth and all(note.path != read.path for note in run.notes.reads)
    names = {word for fallback in fallbacks for word in fallback.names}
    if is_from_jq or read.any_depth:
        # A shell line is full of words. Only those that were really read count.
        names &= {other.path[-1] for other in own} | {
            w for s in scripts for w in re.findall(r"\.(\w+)", s.code)
        }
    beside = [path for path in read.alternatives if path in real and read.path[: len(path)] != path]
    if beside or names & real_names:
        return None
    meant = likely_meant(read.path, real)
    right = [
        other
        for other in own
        if other.path in meant[:3] or (other.any_depth and other.path[-1:] in [m[-1:] for m in meant])
    ]
    if any(other.place[0] == file and abs(other.place[1] - line) <= NEARBY_LINES for other in right):
        return None
    if read.probe and (right or not meant):
        return None

    dotted, event = ".".join(read.path), run.handler.event
    subject = (
        f"{event} for {' or '.join(map(str, tools))}"
        if len(read.path) > 1 and None not in tools and len(tools) < 4
        else event
    )
    homes = [other for other, facts in EVENTS.items() if read.path[0] in facts.fields and len(read.path) == 1]
    fix = f"read `{'.'.join(meant[0])}`" if meant else f"use a field that `hookproof fire` shows for {event}"
    if re.fullmatch(r"(?i)(exit|return)_?(code|status)|success", name) and "tool_response" in run.payload:
        fix = "hook PostToolUseFailure: a call that fails never reaches PostToolUse"
    serves_more_events = homes and any(other.path == ("hook_event_name",) for other in own) and not meant
    has_a_way_out = read.computed_default or any(fallback.computed for fallback in fallbacks)
    is_doubtful = right or has_a_way_out or serves_more_events or name in _OTHER_HOSTS_FIELDS
    result = "the hook always takes its fallback" if is_doubtful else "the hook gets nothing"
    message = f"Reads `{dotted}` from {subject}, which {HOST} never sends, so {result}."
    return study.finding(run, message, read.place, fix, "warn" if is_doubtful else None)
