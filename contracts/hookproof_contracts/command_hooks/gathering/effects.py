"""What a hook does apart from printing."""

import os
import re
from collections.abc import Sequence

from hookproof.hosts.command_hooks.host import HookHost
from hookproof.hosts.command_hooks.trace import HookRun
from hookproof.model.activity import Ending
from hookproof.source import programs
from hookproof_contracts.command_hooks.gathering.symptoms import EXITS_2

# Programs that only look, or work on text
_READERS = """
    awk basename cat cut date dirname egrep expr find git grep head jq ls md5sum readlink realpath sed seq
    sha256sum shasum sort stat tail tr uname uniq wc which
"""
READERS = frozenset(_READERS.split())
INTERPRETERS = frozenset(
    ("bash", "sh", "python", "python3", "node", "bun", "deno", "uv", "npx", "tsx", "perl", "ruby")
)
# Those whose work shows in files or requests, or that start other programs
_PLUMBING = "chmod cp curl env flock ln mkdir mktemp mv nohup rm rmdir sleep tee timeout touch xargs"
PLUMBING = frozenset(_PLUMBING.split())
_ACTS = re.compile(rf"{EXITS_2}|\b(hookSpecificOutput|decision|systemMessage|subprocess|child_process)\b")


def does_work(run: HookRun) -> bool:
    """Files and requests are shared with the event's other handlers, which can only make this true."""
    answer, started = run.answer, {call.argv[0] for call in (*run.notes.calls, *run.notes.spawns)}
    has_answered = answer.decision or answer.deliveries or answer.updated_input
    return bool(has_answered or run.changes or run.requests or run.connections or started - READERS)


def only_talks(host: HookHost, runs: Sequence[HookRun]) -> bool:
    """Whether printing is all that one handler did in these runs, and all that its code can do."""
    scripts = host.scripts[runs[0].handler]
    called = {command.program for _, command in programs.calls(scripts)}
    can_act = called - READERS - INTERPRETERS or any(_ACTS.search(script.code) for script in scripts)
    return not can_act and not any(map(does_work, runs))


def was_still_at_work(host: HookHost, run: HookRun) -> bool:
    """hookproof's own limit cut short another program, such as the project's tests. The host would wait."""
    done = run.completed
    is_our_limit = done.ending == Ending.OUT_OF_TIME and (
        run.time_limit < run.handler.timeout or run.answer.is_async
    )
    if not is_our_limit or done.cpu_seconds < run.time_limit / 4:
        return False
    return runs_a_tool(host, run)


def runs_a_tool(host: HookHost, run: HookRun) -> bool:
    """Such as a linter or the project's tests, whose result depends on the project and on this machine."""
    calls = (command for _, command in programs.calls(host.scripts[run.handler]))
    called = [c.name for c in calls if not (c.script or c.inline_code or "/" in c.program)]
    spawned = [os.path.basename(spawn.argv[0]) for spawn in run.notes.spawns]
    return bool({*called, *spawned} - READERS - PLUMBING)
