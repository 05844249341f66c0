"""Guess which real field was meant by a name that the host never sends."""

import re
from collections.abc import Sequence

from hookproof.core.words import closest, squash
from hookproof.hosts.claude_code.payloads import sent_fields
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


def real_paths(event: str, tool: str | None) -> list[KeyPath]:
    top = sent_fields(event, tool, ()) or []
    return [
        *((name,) for name in top),
        *((n, key) for n in top for key in sent_fields(event, tool, (n,)) or ()),
    ]


def likely_meant(wrong: KeyPath, real: Sequence[KeyPath]) -> list[KeyPath]:
    """The real paths that fit, best first."""
    name = wrong[-1]
    words = set(re.findall(r"[a-z]+", re.sub(r"([a-z])([A-Z])", r"\1_\2", name).lower()))
    near = closest(name, [path[-1] for path in real])

    def rank(path: KeyPath) -> int:
        own = set(path[-1].split("_"))
        reasons = (
            squash(name) in (squash(path[-1]), squash("".join(path))),
            own <= words and not words & {"id", "count"} - own,
            bool((words - {"tool"} or words) & set(_SYNONYMS.get(path[-1], "").split())),
            path[-1] == near,
        )
        return next((index for index, holds in enumerate(reasons) if holds), len(reasons))

    fitting = [path for path in real if rank(path) < 4 and path != wrong[:-1]]
    return sorted(fitting, key=lambda path: (rank(path), path[:-1] != wrong[:-1]))
