"""A plugin does not make every prompt or tool call pay more than it must."""

import os
from collections import defaultdict
from collections.abc import Iterator

from hookproof import Finding, NotExercised
from hookproof.hosts.opencode import facts
from hookproof.hosts.opencode.trace import Call, Note
from hookproof_contracts import heavy_use
from hookproof_contracts.opencode.evidence import OpenCodeEvidence
from hookproof_contracts.opencode.suite import contract

_SOURCE = "Faults that plugin authors have reported. Fault kind: cost."
_EVERYDAY = OpenCodeEvidence.start_everyday


def _by_hook(evidence: OpenCodeEvidence) -> list[list[Call]]:
    """The calls of each hook that the host waits for on a prompt or a tool call."""
    evidence.loaded()
    found = defaultdict(list)
    for call in evidence.everyday.calls:
        if call.hook in (facts.MESSAGE, facts.BEFORE, facts.AFTER) and call.ending == "returned":
            found[call.file, call.name, call.hook].append(call)
    if not found:
        raise NotExercised("No hook runs on a prompt or a tool call.")
    return [calls for calls in found.values() if len(calls) > 1]


def _program(spawn: Note) -> str:
    return os.path.basename("".join(" ".join(spawn["argv"]).split()[:1]))


@contract(
    "opencode.cost.processes", heavy_use.PROCESSES_RULE, source=_SOURCE, level="warn", prepare=_EVERYDAY
)
def processes(evidence: OpenCodeEvidence) -> Iterator[Finding]:
    for calls in _by_hook(evidence):
        call = min(calls, key=lambda call: len(call.noted("spawn")))
        programs = [_program(spawn) for spawn in call.noted("spawn")]
        # The plugin runs inside such a runtime already.
        runtime = next((f"a `{name}` process" for name in programs if name in ("node", "bun")), None)
        if what := heavy_use.too_many(programs) or runtime:
            fix = "import the code and call it" if runtime else "do the work in one process"
            message = f"Every call of `{call.hook}` starts {what}."
            yield evidence.finding(evidence.everyday, call, message, fix, call.noted("spawn")[0].frames)


@contract("opencode.cost.sleep", heavy_use.SLEEP_RULE, source=_SOURCE, level="warn", prepare=_EVERYDAY)
def sleep(evidence: OpenCodeEvidence) -> Iterator[Finding]:
    for calls in _by_hook(evidence):
        call = min(calls, key=lambda call: call.waited)
        if heavy_use.LONG_SLEEP <= call.waited <= evidence.plugin.config.hook_limit:
            message = f"On every call of `{call.hook}`, the session waits for a sleep of {call.waited:.3g} s."
            yield evidence.finding(
                evidence.everyday, call, message, "wait for the thing itself, or do not wait"
            )


@contract("opencode.cost.repeated-text", heavy_use.TEXT_RULE, source=_SOURCE, level="warn", prepare=_EVERYDAY)
def repeated_text(evidence: OpenCodeEvidence) -> Iterator[Finding]:
    for calls in _by_hook(evidence):
        texts = ["".join(call.added) for call in calls]
        # A prompt that is only an image may be passed over.
        if texts.count("") <= 1 and (what := heavy_use.repeated_text([*filter(None, texts)])):
            message = f"On every call of `{calls[0].hook}`, {what}"
            yield evidence.finding(evidence.everyday, calls[0], message, f"add it in `{facts.SYSTEM}`")
