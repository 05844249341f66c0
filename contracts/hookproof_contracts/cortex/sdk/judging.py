"""From the verdicts on single calls to findings."""

import re
from collections.abc import Iterator
from dataclasses import replace

from cortex_ref.sdk.assets import inside
from cortex_ref.sdk.manifest import ProcessTool
from hookproof import CouldNotTest, Finding, NotExercised
from hookproof.diagnosis.crashes import places_in
from hookproof_contracts.cortex.sdk.evidence import SdkEvidence
from hookproof_contracts.cortex.sdk.gathering.verdicts import ANSWERS, verdict_on

_GRAVITY = ("fail", "blocked", "warn", "skip")


def process_tools(evidence: SdkEvidence) -> list[ProcessTool]:
    if not evidence.manifest.process_tools:
        raise NotExercised("The plugin has no process tools.")
    return evidence.manifest.process_tools


def findings_on(evidence: SdkEvidence, topic: str) -> Iterator[Finding]:
    """For each tool, the gravest of that topic."""
    is_exercised = False
    for trial in evidence.trials:
        tool = trial.tool
        diagnosed = zip(trial.calls, trial.diagnoses, strict=True)
        judged = [(done, verdict_on(done, trial, cause)) for done, cause in diagnosed]
        is_exercised |= any(not verdict or verdict.topic == topic for _, verdict in judged)
        if ours := [(done, verdict) for done, verdict in judged if verdict and verdict.topic == topic]:
            done, verdict = min(ours, key=lambda pair: _GRAVITY.index(pair[1].status))
            message = f"Given {done.case}, `{tool.name}` {verdict.message}"
            found = evidence.finding(
                evidence.place_of(tool, verdict.key or "command"), message, verdict.fix, verdict.status
            )
            file = inside(tool.command) if isinstance(tool, ProcessTool) and not verdict.key else None
            yield replace(found, file=file, line=_line_in(done.stderr, file)) if file else found
    if not is_exercised:
        raise CouldNotTest(
            "No call came that far." if topic == ANSWERS else "No call ended well enough to tell."
        )


def _line_in(stderr: str, file: str) -> int | None:
    """Where Python, Node or a shell says that it went wrong."""
    return next((line for _, line in places_in(stderr, f"({re.escape(file)})")), None)
