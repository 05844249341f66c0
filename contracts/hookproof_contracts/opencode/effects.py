"""What a plugin does that others can see: requests, programs, files, and text for the user or the model."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from hookproof import CouldNotTest, Finding
from hookproof.common.words import excerpt
from hookproof.engine.lab import REAL
from hookproof.fakes.http import Behaviour
from hookproof.hosts.opencode.trace import Call, Note, OpenCodeTrace
from hookproof.model.activity import Frame
from hookproof.model.results import Status
from hookproof_contracts.opencode import scenarios
from hookproof_contracts.opencode.evidence import OpenCodeEvidence
from hookproof_contracts.stored_state.throwaway import is_a_log

_SHOWN = {"tui.showToast": "toast", "session.prompt": "prompt", "session.promptAsync": "prompt"}
_VARIES = re.compile(r"\b[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\b|\d+")


@dataclass(frozen=True)
class Effect:
    call: Call | None
    kind: str  # request, spawn, append, replace, rename, toast, prompt, or added (to what the host reads)
    aim: str  # a method and URL, a command, or a path
    text: str = ""
    frames: Sequence[Frame] = ()

    @property
    def whole(self) -> str:
        return f"{self.aim} {self.text}"

    @property
    def steady(self) -> str:
        """Without times and ids."""
        return _VARIES.sub("0", f"{self.kind} {self.whole}")

    @property
    def is_a_write(self) -> bool:
        return self.kind in ("append", "replace", "rename")

    @property
    def is_idle(self) -> bool:
        """It only asks for something, or adds to a log."""
        if self.is_a_write:
            return is_a_log(self.aim)
        return self.kind == "request" and self.aim.startswith(("GET ", "HEAD "))

    @property
    def deed(self) -> str:
        """Completes "The hook ..."."""
        verbs = {"request": "sends", "spawn": "runs", "append": "appends to"}
        if self.aim:
            return f"{verbs.get(self.kind, 'writes')} `{self.aim}`"
        said = {"toast": "shows the toast", "prompt": "sends the prompt"}.get(self.kind, "adds the text")
        last_line = self.text.rpartition("\n")[2]
        return f"{said} `{excerpt(last_line, 80)}`"


def effect_of(trace: OpenCodeTrace, note: Note) -> Effect | None:
    if note.kind in ("connect", "sent") and "method" in note.details:
        kind, text = "request", note["text"]
        aim = f"{note['method']} {note['host']}:{note['port']}{note['target']}"
    elif note.kind == "spawn":
        command = trace.masked(" ".join(note["argv"]))
        kind, aim, text = "spawn", excerpt(command, 80), " ".join(note["argv"])
    elif note.kind == "write":
        kind, aim, text = note["how"], trace.masked(note["path"]), f"{note['path']} {note['text']}"
    elif note.kind == "client" and note["method"] in _SHOWN:
        said = note["body"].get("message") if isinstance(note["body"], dict) else None
        kind, aim = _SHOWN[note["method"]], ""
        text = f"{note['session']} {note['body']}\n{said or json.dumps(note['body'])}"
    else:
        return None
    return Effect(note.call, kind, aim, text, note.frames)


def effects(trace: OpenCodeTrace, notes: Iterable[Note] | None = None) -> list[Effect]:
    return [*filter(None, (effect_of(trace, note) for note in (trace.notes if notes is None else notes)))]


def additions(trace: OpenCodeTrace) -> Iterator[Effect]:
    return (Effect(call, "added", "", text) for call in trace.calls for text in call.added)


def working_service(evidence: OpenCodeEvidence) -> Behaviour:
    return Behaviour("ok") if evidence.everyday.calls_a_local_service else Behaviour()


def usual_traces(evidence: OpenCodeEvidence) -> list[OpenCodeTrace]:
    """First the one in which its service, if it has one, answers. Other contracts have both played."""
    evidence.loaded()
    # The real host has imported `node:fs` before any plugin, so its exports cannot be replaced.
    if evidence.lab.host == REAL and re.search(r"\b(write|append)File", evidence.plugin.text):
        raise CouldNotTest("What a plugin writes through `node:fs` is not seen in the real host.")
    if not evidence.everyday.calls_a_local_service:
        return [evidence.everyday]
    return [evidence.start(scenarios.with_service("ok")).result(), evidence.everyday]


def finding_at(
    evidence: OpenCodeEvidence,
    trace: OpenCodeTrace,
    effect: Effect,
    message: str,
    fix: str,
    status: Status | None = None,
) -> Finding:
    """No single event repeats it. The outermost line is the hook's, and the others are a helper's."""
    found = evidence.finding(trace, effect.call, message, fix, effect.frames[::-1], status)
    return replace(found, rerun=None)
