"""Prompts and sub-agents' reports reach the server, once and undamaged."""

from collections.abc import Iterator

from hookproof import Finding, NotExercised
from hookproof.hosts.opencode.scenario import IMAGE, Open, ToolCall, Turn
from hookproof_contracts.cortex.memory.opencode.evidence import (
    HEALTHY,
    LATER_PROMPT,
    OpenCodeMemoryEvidence,
    captures,
    prompts,
)
from hookproof_contracts.cortex.memory.opencode.suite import contract
from hookproof_contracts.cortex.names import SPECIFICATION, WIRE_FORMAT
from hookproof_contracts.services.cases import playing
from hookproof_contracts.services.opencode import PROMPT, REPORT, OpenCodeCase

_SECOND_PART = 'and keep the "quotes", the C:\\new folder\nand naïve 日本語 as they are'
_PARTS = OpenCodeCase("a prompt in several parts", [Open(), Turn([PROMPT, IMAGE, _SECOND_PART])])
_LONG = {
    name: OpenCodeCase(
        f"100,000 characters of {name}", [Open(), Turn([text], [ToolCall("task", result=text)])]
    )
    for name, text in {
        "ASCII": "word " * 20_000,
        # At one of these offsets, a cut by bytes or by UTF-16 units falls inside a character.
        "emoji": "🙂" * 100_000,
        "emoji after a letter": "a" + "🙂" * 100_000,
    }.items()
}
_ON_A_PROMPT = r"""["']chat\.message["']\s*:""", "/api/prompts"
_ON_A_TASK = r"""(?i)["']task["']""", "/api/observations"


@contract(
    "cortex.opencode.prompt",
    "Each of the user's prompts is saved once, with all of its text parts.",
    source=SPECIFICATION,
    prepare=playing(HEALTHY, _PARTS),
)
def prompt(evidence: OpenCodeMemoryEvidence) -> Iterator[Finding]:
    saved = prompts(evidence.played(HEALTHY))
    for which, text in (("first", PROMPT), ("second", LATER_PROMPT)):
        if (count := sum(text in content for content in saved)) != 1:
            message = f"The {which} prompt is {f'saved {count} times' if count else 'not saved'}."
            fix = "post the text of `output.parts` to /api/prompts, once the session is on the server"
            yield evidence.finding(message, fix, *_ON_A_PROMPT)
            return
    if not all(text in "\n".join(prompts(evidence.played(_PARTS))) for text in (PROMPT, _SECOND_PART)):
        yield evidence.finding(
            f"Of {_PARTS.name}, some text is lost.", "join all the text parts", *_ON_A_PROMPT
        )


@contract(
    "cortex.opencode.capture",
    "A sub-agent's report is saved once, as a passive observation, and no other tool's output is.",
    source=SPECIFICATION,
    prepare=playing(HEALTHY),
)
def capture(evidence: OpenCodeMemoryEvidence) -> Iterator[Finding]:
    played = evidence.played(HEALTHY)
    saved = played.service.captures(played.trace.session("main"))
    reports = [observation for observation in saved if REPORT in observation["content"]]
    if not reports:
        fix = "after the tool `task`, post `output.output` to /api/observations"
        yield evidence.finding("A sub-agent's report is not saved.", fix, *_ON_A_TASK)
    elif [report["type"] for report in reports] != ["passive"]:
        message = f"A sub-agent's report is saved as {', '.join(report['type'] for report in reports)}."
        yield evidence.finding(message, 'save it once, with the type "passive"', r"\bpassive\b", *_ON_A_TASK)
    elif "parentSessionId" in reports[0]["content"]:
        yield evidence.finding(
            "The host's whole result is saved, as JSON.", "save `output.output`", *_ON_A_TASK
        )
    elif any("zebra-build" in observation["content"] for observation in saved):
        yield evidence.finding(
            "The output of `bash` is saved too.", "capture the tool `task` alone", *_ON_A_TASK
        )


@contract(
    "cortex.opencode.truncation",
    "A long prompt or report is cut to fit the server, between whole characters.",
    source=WIRE_FORMAT,
    prepare=playing(HEALTHY, *_LONG.values()),
)
def truncation(evidence: OpenCodeMemoryEvidence) -> Iterator[Finding]:
    kinds = {"prompt": prompts, "report": captures}
    working = {name: kept for name, kept in kinds.items() if kept(evidence.played(HEALTHY))}
    if not working:
        raise NotExercised("The plugin saves neither prompts nor reports.")
    for name, kept in working.items():
        for case in _LONG.values():
            saved = kept(evidence.played(case))
            if not saved or "\ufffd" in saved[0]:
                outcome = "the saved text is damaged" if saved else "nothing is saved"
                fix = "keep the longest start of whole characters that fits 2,000 bytes"
                yield evidence.finding(
                    f"With {case.name} in a {name}, {outcome}.", fix, "(?i)truncat", "2_?000"
                )
                break
