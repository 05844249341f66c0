"""All that can be seen of a run, without what differs from one run to the next by itself."""

import json
import re
from collections import Counter
from dataclasses import dataclass
from typing import Any

from hookproof.common.volatile import steadied
from hookproof.hosts.command_hooks.trace import HookRun
from hookproof_contracts.command_hooks.gathering.symptoms import symptom_of

_VARIES = re.compile(r"<id>|<time>(\.\d+)?|toolu_\w+|(?<![a-zA-Z\d])(?=[a-f]*\d)[0-9a-f]{6,}(?![a-zA-Z\d])")


@dataclass(frozen=True)
class Observation:
    is_broken: bool
    acts: Counter[str]  # how often it did each kind of thing
    words: Counter[str]  # of its output, files, requests and calls


def observe(run: HookRun) -> Observation:
    answer = run.answer
    # jq only carries the event from one line of the hook to the next.
    calls = [call for call in (*run.notes.calls, *run.notes.spawns) if call.argv[0] != "jq"]
    acts = Counter(
        {
            "verdicts": int(answer.decision not in (None, "allow")),
            "messages": int(any(delivery.channel != "error" for delivery in answer.deliveries)),
            "rewrites": int(bool(answer.updated_input)),
            "files": len(run.written),
            "requests": len(run.requests) + len(run.connections),
            "calls": len(calls),
        }
    )
    texts = [
        *(run.completed.stdout, answer.decision or "", answer.reason, run.exports),
        *(text for pair in run.written.items() for text in pair),
        *(f"{request.target} {request.body.decode(errors='replace')}" for request in run.requests),
        *(" ".join([*call.argv, call.stdin or ""]) for call in calls),
    ]
    return Observation(bool(symptom_of(run)), +acts, words_of(run, " ".join(texts)))


def words_of(run: HookRun, value: Any) -> Counter[str]:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    # The scratch folder is a new one in each play. Names and URLs spell its path with other separators.
    parts = re.findall(r"[^\W_]+", str(run.places.world))
    text = re.sub(r"(?:%2F|[\W_]){1,3}".join(parts), "", text)
    return Counter(re.findall(r"[^\W_]+", _VARIES.sub(" volatile ", steadied(text))))
