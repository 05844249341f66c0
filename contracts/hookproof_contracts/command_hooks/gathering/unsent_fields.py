"""Reads of fields that the host never sends, each with the question that a trial must answer."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from hookproof.hosts.command_hooks.host import HookHost
from hookproof.hosts.command_hooks.locations import Place
from hookproof.hosts.command_hooks.payloads import sent_fields
from hookproof.hosts.command_hooks.supplied import SameAs, SharedInput, lookup
from hookproof.source.alternatives import fallback_for, only_tests_type
from hookproof.source.jq import KeyPath
from hookproof.source.syntax import Script
from hookproof_contracts.command_hooks.gathering.field_suggestions import likely_meant, real_paths
from hookproof_contracts.command_hooks.gathering.plausible import plausible_values
from hookproof_contracts.command_hooks.gathering.reads import FieldRead
from hookproof_contracts.command_hooks.gathering.trials import Question

_OTHER_HOSTS_FIELDS = ("conversation_id", "generation_id", "workspace_roots", "cursor_version", "turn_id")
_READS_PATCHES = re.compile(r"apply_patch|Begin Patch|File:")


@dataclass(frozen=True)
class UnsentField:
    read: FieldRead
    tools: Sequence[str | None]  # of the events that reached the read
    meant: KeyPath | None  # the real field that it stands for
    reads_that_too: bool
    has_other_means: bool  # its fallback works the value out
    question: Question
    is_in_a_patch: bool = False


def unsent_fields(host: HookHost, reads: Sequence[FieldRead]) -> Iterator[UnsentField]:
    sites: dict[tuple[Place, KeyPath], list[FieldRead]] = defaultdict(list)
    for read in reads:
        sites[read.place, read.path].append(read)
    # One script may serve several events and tools. A read is dead only if none of them can answer it.
    dead = [
        next(read for read, sent in zip(same, verdicts, strict=True) if sent is False)
        for same in sites.values()
        if False in (verdicts := [_can_be_sent(host, read) for read in same]) and True not in verdicts
    ]
    for read in dead:
        own = [other for other in reads if other.run.handler is read.run.handler]
        if suspect := _suspect(host, read, own, {other.path[-1] for other in dead}):
            yield suspect


def _can_be_sent(host: HookHost, read: FieldRead) -> bool | None:
    """None where this run says nothing either way."""
    run, (*parents, key) = read.run, read.path
    event, tool = run.handler.event, run.tool
    has_parent, parent = lookup(run.payload, tuple(parents))
    if lookup(run.payload, read.path)[0] or (read.any_depth and f"'{key}':" in repr(run.payload)[:20_000]):
        return True
    if not has_parent:
        return None  # the read of the parent is the one to judge
    wording = run.handler.matcher + "".join(script.code for script in host.scripts[run.handler])
    if any(name in wording and key in fields for name, fields in host.facts.retired_tools.items()):
        return True
    if tool and tool not in host.facts.tools and (parents or read.any_depth):
        return True if "mcp" in wording or (tool != host.facts.sample_mcp_tool and tool in wording) else None
    if read.any_depth:
        return any(path[-1] == key for path in real_paths(host.facts, event, tool))
    if isinstance(parent, str) and len(parents) == 1:
        return False
    sent = sent_fields(host.facts, event, tool, tuple(parents))
    return sent is None or key in sent


def _suspect(host: HookHost, read: FieldRead, own: Sequence[FieldRead], dead: set[str]) -> UnsentField | None:
    """None where the code itself shows that the hook expects the field to be absent."""
    handler, (file, line), name = read.run.handler, read.place, read.path[-1]
    tools = list(dict.fromkeys(other.run.tool for other in own if other.place == read.place))
    real = list(dict.fromkeys(path for tool in tools for path in real_paths(host.facts, handler.event, tool)))
    scripts = [script for script in host.scripts[handler] if script.file == file]
    fallbacks = [fallback_for(script, line, name, dead) for script in scripts]
    # The field's own parents do not count: `.tool_input.path` mentions `tool_input` and is still wrong.
    others = [path for path in real if read.path[: len(path)] != path]
    beside = _named({n for fallback in fallbacks for n in fallback.names}, others, scripts)
    if beside or read.alternatives.intersection(others):
        return None
    # Of the names that fit, one that this event has comes first.
    fitting = [*_own_spelling(read, real), *likely_meant(read.path, real)]
    meant = sorted(fitting, key=lambda path: not lookup(read.run.payload, path)[0])
    companions = _named({n for fallback in fallbacks for n in fallback.companions}, others, scripts)
    right = [path for path in (*meant, *companions) if any(_is_of(other, path) for other in own)]
    has_other_means = read.computed_default or any(fallback.computed for fallback in fallbacks)
    if (read.probe or name in _OTHER_HOSTS_FIELDS) and (right or not meant):
        return None
    if _is_another_shape(host, read, own, real, scripts):
        return None
    is_another_events = any(read.path == (f,) for event in host.facts.events.values() for f in event.fields)
    serves_many_events = any(other.path == ("hook_event_name",) for other in own)
    if not (right or meant) and (has_other_means or (is_another_events and serves_many_events)):
        return None
    source = next(iter(right or meant), None)
    runs = list(dict.fromkeys(other.run for other in own if other.path == read.path))
    if not source and len(read.path) == 2 and any(name in run.shared_input for run in runs):
        if any(_READS_PATCHES.search(script.code) for script in host.scripts[handler]):
            return None
        runs = [run for run in runs if name in run.shared_input]
        read = next(other for other in own if other.path == read.path and other.run in runs)
        return UnsentField(
            read,
            [read.run.tool],
            None,
            False,
            has_other_means,
            Question(runs, [SharedInput(name)], read.path),
            is_in_a_patch=True,
        )
    values: list[Any] = (
        [SameAs(source)] if source else plausible_values(name, next(iter(scripts), None), line)
    )
    return UnsentField(read, tools, source, bool(right), has_other_means, Question(runs, values, read.path))


def _own_spelling(read: FieldRead, real: Sequence[KeyPath]) -> list[KeyPath]:
    """The host's own name for a field that is read by its shared one, or in the host's other dialect."""
    handler, usual = read.run.handler, ".".join(read.path)
    for event in handler.host_facts.events.values():
        usual = event.usual(usual)
    [own] = handler.host_facts.own_fields(None, {usual: None})
    return [path for path in [tuple(handler.facts.spelled(own).split("."))] if path in real]


def _is_of(read: FieldRead, path: KeyPath) -> bool:
    return read.path == path or (read.any_depth and path[-1:] == read.path)


def _named(names: set[str], paths: Sequence[KeyPath], scripts: Sequence[Script]) -> list[KeyPath]:
    if all(script.language == "bash" for script in scripts):
        # A line of shell is full of words, and only those that are spelled as keys count.
        names &= {key for script in scripts for key in re.findall(r"""[.\"](\w+)""", script.code)}
    return [path for path in paths if path[-1] in names]


def _is_another_shape(
    host: HookHost,
    read: FieldRead,
    own: Sequence[FieldRead],
    real: Sequence[KeyPath],
    scripts: Sequence[Script],
) -> bool:
    """The hook reads a real field of the same object, and allows for a retired tool or another type too."""
    name = read.path[-1]
    reads_a_sibling = any(other.path[:-1] == read.path[:-1] != () and other.path in real for other in own)
    is_retired = any(name in fields for fields in host.facts.retired_tools.values())
    return reads_a_sibling and (is_retired or any(only_tests_type(s, read.place[1], name) for s in scripts))
