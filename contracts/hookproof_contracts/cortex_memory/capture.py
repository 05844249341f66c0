"""A subagent's report becomes a passive observation."""

from collections.abc import Iterator
from dataclasses import replace

from hookproof import Finding, NotExercised
from hookproof_contracts.cases import REPORT, REPORT_TEXT, START, Case, playing
from hookproof_contracts.cortex_memory.study import WHOLE_SESSION, Cortex
from hookproof_contracts.cortex_memory.suite import SPECIFICATION, WIRE_FORMAT, contract

# The leading letter moves every cut that counts bytes into the middle of a character.
_LONG_TEXTS = {"ASCII": "word " * 20_000, "two-byte": "a" + "é" * 99_999, "four-byte": "a" + "🙂" * 99_999}
_LONG = {
    text: Case(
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
def saved(study: Cortex) -> Iterator[Finding]:
    played = study.played(WHOLE_SESSION)
    firing = played.firing(REPORT)
    captures = [c for c in played.service.captures(played.session) if REPORT_TEXT.strip() in c["content"]]
    if not captures:
        message = "A subagent's report is not saved."
        yield study.finding(
            firing, message, "post `last_assistant_message` to /api/observations", r"\.stdout\b"
        )
    elif [capture["type"] for capture in captures] != ["passive"]:
        message = f"A subagent's report is saved as {', '.join(capture['type'] for capture in captures)}."
        yield study.finding(firing, message, 'save it once, with the type "passive"', r"\btype\b")


def require_capture(study: Cortex) -> None:
    played = study.played(WHOLE_SESSION)
    if not played.service.captures(played.session):
        raise NotExercised("The plugin captures nothing.")


@contract(
    "cortex.capture.truncation",
    "A long report is cut to fit the server, between whole characters.",
    source=WIRE_FORMAT,
    prepare=playing(WHOLE_SESSION, *_LONG.values()),
)
def truncation(study: Cortex) -> Iterator[Finding]:
    require_capture(study)
    for text, case in _LONG.items():
        played = study.played(case)
        kept = [capture["content"] for capture in played.service.captures(played.session)]
        # A mark such as an ellipsis may follow the cut, but no half of a character.
        if not kept or "\ufffd" in kept[0] or text[:20] not in kept[0]:
            outcome = "the saved text is damaged" if kept else "nothing is saved"
            fix = "keep the longest start of whole characters that fits 2,000 bytes"
            yield study.finding(played.firing(REPORT), f"With {case.name}, {outcome}.", fix, "(?i)truncat")
            return
