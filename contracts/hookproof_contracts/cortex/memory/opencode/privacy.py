"""Redaction takes the span and leaves the rest. The leak and port rules are those of any plugin."""

from collections.abc import Iterable

from hookproof import Finding, NotExercised
from hookproof.hosts.opencode.scenario import MAIN, Open
from hookproof_contracts import services
from hookproof_contracts.cortex.memory import strict_privacy
from hookproof_contracts.cortex.memory.opencode.evidence import OpenCodeMemoryEvidence, captures, prompts
from hookproof_contracts.cortex.memory.opencode.suite import SUITE, contract
from hookproof_contracts.cortex.names import SPECIFICATION
from hookproof_contracts.findings import SAME_FILE_AND_FIX, first_at_each_place
from hookproof_contracts.services import spans
from hookproof_contracts.services.leaks import REDACTING, with_spans
from hookproof_contracts.services.opencode import EVERY_HOOK, WORK, OpenCodeCase


@contract(
    "cortex.opencode.redaction",
    "The text around a private span is saved, with `[REDACTED]` in its place.",
    source=SPECIFICATION,
    prepare=lambda evidence: evidence.start(with_spans(evidence)[:1]),
)
def redaction(evidence: OpenCodeMemoryEvidence) -> Iterable[Finding]:
    played = evidence.played(with_spans(evidence)[0])
    places = {spans.PROMPT: prompts, spans.REPORT: captures}
    working = {place: kept for place, kept in places.items() if kept(played, spans.PLAIN)}
    if not working:
        raise NotExercised("The plugin saves neither prompts nor reports.")
    findings = []
    for planted in (p for p in spans.EVERY_PLANTED if p.place in working):
        saved = "\n".join(working[planted.place](played, planted.shape))
        if planted.secret in saved:
            continue  # a leak, which has a contract of its own
        may_be_cut = planted.shape == spans.CROSSING
        wanted = {
            "the text before it": planted.before in saved,
            "`[REDACTED]`": may_be_cut or planted.shape == spans.PLAIN or "[REDACTED]" in saved,
            "the text after it": may_be_cut or planted.shape == spans.UNCLOSED or planted.after in saved,
            "the text between them": planted.shape != spans.SEVERAL or "and then" in saved,
        }
        for what in [what for what, is_there in wanted.items() if not is_there][:1]:
            message = f"With {planted.shape} in {planted.place}, what is saved lacks {what}."
            findings.append(
                evidence.finding(
                    message, "replace each span alone, and cut afterwards", REDACTING.format(tag=evidence.tag)
                )
            )
    return first_at_each_place(findings, SAME_FILE_AND_FIX)


SUITE.contracts += services.OPENCODE_SUITE.load()
SUITE.contracts += strict_privacy.contracts(
    strict_privacy.Sessions(
        with_id=lambda id: OpenCodeCase("a private span in the id", [Open(id=id), *EVERY_HOOK[1:]]),
        recalling=lambda set_up: OpenCodeCase("private spans in a memory", WORK, set_up=set_up),
        told=lambda played: played.trace.heard,
        id_of=lambda played: played.trace.session(MAIN),
        finding=lambda evidence, _, *words: evidence.finding(*words),
    )
)
