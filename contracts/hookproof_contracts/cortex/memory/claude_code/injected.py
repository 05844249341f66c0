"""The text that the hooks inject reaches the model, whole, and changes only on purpose."""

from collections.abc import Iterable, Iterator

from hookproof import Finding, NotExercised
from hookproof.hosts.claude_code.facts import FACTS
from hookproof_contracts.cortex.fake import FakeCortex
from hookproof_contracts.cortex.memory.claude_code.evidence import (
    NUDGE_DUE,
    WHOLE_SESSION,
    ClaudeCodeMemoryEvidence,
)
from hookproof_contracts.cortex.memory.claude_code.suite import contract
from hookproof_contracts.cortex.names import NAME, SPECIFICATION
from hookproof_contracts.findings import SAME_FILE_AND_FIX, first_at_each_place
from hookproof_contracts.services.cases import playing
from hookproof_contracts.services.hook_cases import COMPACT, FIRST, LATER, START, HookCase

_TEXTS = {
    "session-start": (WHOLE_SESSION, START),
    "compaction": (WHOLE_SESSION, COMPACT),
    "first-message": (WHOLE_SESSION, FIRST),
    "nudge": (NUDGE_DUE, LATER),
}


def _fill(service: FakeCortex, _: str) -> None:
    for number in range(100):
        service.add_memory(f"Decision {number} ".ljust(200, "x"))


_FULL = HookCase("100 memories with the longest titles", [START, COMPACT], set_up=_fill)


@contract(
    "cortex.text.reaches-model",
    "The protocol, the first-message text and the nudge reach the model, and not only the user.",
    source=SPECIFICATION,
    prepare=playing(WHOLE_SESSION, NUDGE_DUE),
)
def reaches_model(evidence: ClaudeCodeMemoryEvidence) -> Iterator[Finding]:
    has_text = False
    for name, (case, step) in _TEXTS.items():
        firing = evidence.played(case).firing(step)
        astray = [*firing.outcome.user, *(d.text for d in firing.outcome.dropped if d.kind != "stderr")]
        has_text |= bool(firing.outcome.model)
        if not firing.outcome.model and astray:
            has_text = True
            where = "goes to the user alone" if firing.outcome.user else "is dropped"
            fix = "print it as plain stdout, or as `hookSpecificOutput.additionalContext`"
            yield evidence.finding(
                firing, f"The {name} text {where}, so the model never sees it.", fix, "systemMessage"
            )
    if not has_text:
        raise NotExercised("No hook injects any text.")


@contract(
    "cortex.text.size",
    "Injected text fits the host's limit, however much the project remembers.",
    source=SPECIFICATION,
    prepare=playing(WHOLE_SESSION, _FULL),
)
def size(evidence: ClaudeCodeMemoryEvidence) -> Iterable[Finding]:
    firings = [firing for case in (WHOLE_SESSION, _FULL) for firing in evidence.played(case).trace.firings]
    if not any(firing.outcome.model for firing in firings):
        raise NotExercised("No text reaches the model.")
    return first_at_each_place(
        (
            evidence.finding(
                firing,
                f"On {firing.event.probe}, {dropped.why}.",
                f"stay under {FACTS.context_limit:,} characters",
            )
            for firing in firings
            for dropped in firing.outcome.dropped
            if dropped.kind == "size"
        ),
        SAME_FILE_AND_FIX,
    )


@contract(
    "cortex.text.snapshot",
    "What the model is told equals the plugin's snapshots of it.",
    source="The plugin's own files in __snapshots__/cortex-memory/.",
    prepare=playing(WHOLE_SESSION, NUDGE_DUE),
)
def snapshot(evidence: ClaudeCodeMemoryEvidence) -> Iterator[Finding]:
    from hookproof.engine import snapshots  # syrupy imports pytest

    for name, (case, step) in _TEXTS.items():
        firing = evidence.played(case).firing(step)
        # Hooks of one event finish in any order.
        said = "\n\n".join(sorted(firing.outcome.model))
        text = snapshots.normalised(firing.runs[0].places.masked(said) if firing.runs else said)
        root, update = evidence.plugin.target.root, evidence.lab.update_snapshots
        if finding := snapshots.compare(root, NAME, name, text, update=update):
            yield finding
