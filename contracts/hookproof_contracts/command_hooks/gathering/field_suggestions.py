"""Guess which real field was meant by a name that the host never sends."""

import re
from collections.abc import Sequence

from hookproof.common.words import closest, squash
from hookproof.hosts.command_hooks.facts import HostFacts
from hookproof.hosts.command_hooks.payloads import sent_fields
from hookproof.source.jq import KeyPath

# field: the words that authors, and other hosts, use for it
_SYNONYMS = {
    "prompt": "message input text query content request",
    "tool_input": "input inputs params parameters args arguments",
    "tool_response": "output result response stdout",
    "tool_name": "tool name",
    "last_assistant_message": "stdout output result response message text content summary reply",
    "command": "cmd script",
    "file_path": "path file filename filepath paths",
    "content": "contents text body",
    "new_string": "content contents text new str",
    "stdout": "output result",
    "session_id": "session conversation",
    "cwd": "directory dir workspace roots",
    "transcript_path": "transcript messages",
    "hook_event_name": "event hook",
    "agent_type": "agent subagent",
    "stop_hook_active": "active",
    "source": "trigger matcher type",
    "error": "stderr",
}
_FILLERS = {"user", "tool", "input", "hook", "text", "current", "claude", "raw", "name", "last", "target"}


def real_paths(facts: HostFacts, event: str, tool: str | None) -> list[KeyPath]:
    top = sent_fields(facts, event, tool, ()) or []
    return [
        *((name,) for name in top),
        *((n, key) for n in top for key in sent_fields(facts, event, tool, (n,)) or ()),
    ]


def likely_meant(wrong: KeyPath, real: Sequence[KeyPath]) -> list[KeyPath]:
    """The real paths that fit, best first."""
    name = wrong[-1]
    words = re.findall(r"[a-z]+", re.sub(r"([a-z])([A-Z])", r"\1_\2", name).lower())
    # `agent_output` is a kind of output, and has nothing to do with `agent_type`.
    head = next((word for word in reversed(words) if word not in ("id", "name", "type")), name)
    near = closest(name, [path[-1] for path in real], 0.85)

    def rank(path: KeyPath) -> int | None:
        own = set(path[-1].split("_"))
        reasons = (
            squash(name) in (squash(path[-1]), squash("".join(path))),
            own <= set(words) <= own | _FILLERS,
            head in _SYNONYMS.get(path[-1], "").split(),
            path[-1] == near,
        )
        return reasons.index(True) if any(reasons) else None

    fitting = [path for path in real if rank(path) is not None and path != wrong[:-1]]
    return sorted(fitting, key=lambda path: (rank(path), path[:-1] != wrong[:-1]))
