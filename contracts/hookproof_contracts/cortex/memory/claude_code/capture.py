"""A subagent's report becomes a passive observation."""

from collections.abc import Iterator
from dataclasses import replace

from hookproof import Finding, NotExercised
from hookproof_contracts.cortex.memory.claude_code.evidence import WHOLE_SESSION, ClaudeCodeMemoryEvidence
from hookproof_contracts.cortex.memory.claude_code.suite import contract
from hookproof_contracts.cortex.names import SPECIFICATION, WIRE_FORMAT
from hookproof_contracts.services.cases import playing
from hookproof_contracts.services.hook_cases import REPORT, REPORT_TEXT, START, HookCase

# The leading letter moves every cut that counts bytes into the middle of a character.
_LONG_TEXTS = {"ASCII": "word " * 20_000, "two-byte": "a" + "é" * 99_999, "four-byte": "a" + "🙂" * 99_999}
_LONG = {
    text: HookCase(
        f"a report of 100,000 {kind} characters",
        [START, replace(REPORT, fields={"last_assistant_message": text})],
    )
    for kind, text in _LONG_TEXTS.items()
}


@contract(
    "cortex.capture.saved",
    "A subagent's report, as the host sends it, is saved once as a passive observation.",
    source=SPECIFICATION,
    prepare=playing(WHOLE_SESSION),
)
def saved(evidence: ClaudeCodeMemoryEvidence) -> Iterator[Finding]:
    played = evidence.played(WHOLE_SESSION)
    firing = played.firing(REPORT)
    captures = [c for c in played.service.captures(played.session) if REPORT_TEXT.strip() in c["content"]]
    if not captures:
        message = "A subagent's report is not saved."
        yield evidence.finding(
            firing, message, "post `last_assistant_message` to /api/observations", r"\.stdout\b"
        )
    elif [capture["type"] for capture in captures] != ["passive"]:
        message = f"A subagent's report is saved as {', '.join(capture['type'] for capture in captures)}."
        yield evidence.finding(firing, message, 'save it once, with the type "passive"', r"\btype\b")


def require_capture(evidence: ClaudeCodeMemoryEvidence) -> None:
    played = evidence.played(WHOLE_SESSION)
    if not played.service.captures(played.session):
        raise NotExercised("The plugin captures nothing.")


@contract(
    "cortex.capture.truncation",
    "A long report is cut to fit the server, between whole characters.",
    source=WIRE_FORMAT,
    prepare=playing(WHOLE_SESSION, *_LONG.values()),
)
def truncation(evidence: ClaudeCodeMemoryEvidence) -> Iterator[Finding]:
    require_capture(evidence)
    for text, case in _LONG.items():
        played = evidence.played(case)
        kept = [capture["content"] for capture in played.service.captures(played.session)]
        # A mark such as an ellipsis may follow the cut, but no half of a character.
        if not kept or "\ufffd" in kept[0] or text[:20] not in kept[0]:
            outcome = "the saved text is damaged" if kept else "nothing is saved"
            fix = "keep the longest start of whole characters that fits 2,000 bytes"
            yield evidence.finding(played.firing(REPORT), f"With {case.name}, {outcome}.", fix, "(?i)truncat")
            return
