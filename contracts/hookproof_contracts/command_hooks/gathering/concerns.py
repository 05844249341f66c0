"""What a large plugin's first session showed, so that each scenario plays only the handlers it concerns."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from hookproof.hosts.command_hooks.host import HookHost
from hookproof.hosts.command_hooks.plugin import Hook
from hookproof.hosts.command_hooks.repeats import Interest
from hookproof.hosts.command_hooks.trace import HookRun, HookTrace
from hookproof.model.coverage import Coverage
from hookproof.source.jq import KeyPath
from hookproof_contracts.command_hooks.gathering.reads import Reads
from hookproof_contracts.command_hooks.gathering.symptoms import symptom_of

FULL_RUNS = 400  # a plugin that would take more is large
RUNS_FOR_EACH_IN_THE_SESSION = 8  # that all the scenarios together take, roughly
_NEW_EACH_TIME = (("tool_use_id",), ("prompt_id",))
_HOLDERS = ("tool_input", "tool_response", "tool_result", "toolArgs", "toolResult")
_STARTS_CODE = re.compile(r"child_process|subprocess|\bos\.|\b(eval|exec|Function|Bun|Deno|vm)\b")
_OUT_OF_SIGHT = re.compile(r"(?i)tmp|temp")  # where a file's change is not noticed


@dataclass(frozen=True)
class Concerns:
    interests: tuple[Interest, ...]
    idle_at_start: frozenset[Hook]  # they set nothing up for later hooks
    cannot_execute: frozenset[Hook]  # their code has no way to run text


def concerns_in(host: HookHost, session: HookTrace) -> Concerns:
    by_handler, reader = _by_handler(session.runs), Reads(host)
    interests = (_interest(host, reader, runs, session.coverage) for runs in by_handler.values())
    return Concerns(
        tuple(filter(None, interests)),
        frozenset(handler for handler, runs in by_handler.items() if _leaves_nothing(host, runs)),
        frozenset(handler for handler in by_handler if not _may_execute(host, handler)),
    )


def once_each(session: HookTrace) -> tuple[Interest, ...]:
    """One run for each handler that took the same path on every event."""
    return tuple(
        Interest(handler)
        for handler, runs in _by_handler(session.runs).items()
        if all(run.covered and run.covered == runs[0].covered and not symptom_of(run) for run in runs)
    )


def has_run_whole(host: HookHost, handler: Hook, coverage: Coverage) -> bool:
    """Every line of its files has run, and it has no code elsewhere."""
    scripts = host.scripts[handler][1:]  # the first is its command line
    return bool(scripts) and all(
        not script.inline and script.file in coverage.lines and not coverage.missed(script.file)
        for script in scripts
    )


def _by_handler(runs: Sequence[HookRun]) -> dict[Hook, list[HookRun]]:
    found = defaultdict(list)
    for run in runs:
        found[run.handler].append(run)
    return found


def _interest(host: HookHost, reader: Reads, runs: Sequence[HookRun], coverage: Coverage) -> Interest | None:
    """None for a handler that takes its input in a way that cannot be followed."""
    handler, paths = runs[0].handler, set(_paths_read(reader, runs))
    if not paths and any(run.completed.read_stdin for run in runs):
        return Interest(handler) if has_run_whole(host, handler, coverage) else None
    leaves = paths - {path[:depth] for path in paths for depth in range(len(path))} - set(_NEW_EACH_TIME)
    return Interest(handler, tuple(sorted(leaves)), any("transcript" in path[0] for path in leaves if path))


def _paths_read(reader: Reads, runs: Sequence[HookRun]) -> Iterator[KeyPath]:
    for run in runs:
        yield from (read.path for read in run.notes.reads if not read.probe)
        for read in reader.of(run):
            yield read.path
            yield from ((holder, *read.path) for holder in _HOLDERS if read.any_depth)


def _leaves_nothing(host: HookHost, runs: Sequence[HookRun]) -> bool:
    has_left = any(run.changes or run.exports or run.survivors or run.requests for run in runs)
    return not has_left and not any(_OUT_OF_SIGHT.search(s.code) for s in host.scripts[runs[0].handler])


def _may_execute(host: HookHost, handler: Hook) -> bool:
    scripts = host.scripts[handler][1:]
    return not scripts or any(
        script.inline or script.language not in ("python", "javascript") or _STARTS_CODE.search(script.code)
        for script in scripts
    )
