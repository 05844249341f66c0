"""Each tool starts, and answers made-up inputs in the protocol and within its limits."""

from collections.abc import Iterator
from dataclasses import replace

from cortex_ref.sdk.assets import inside
from cortex_ref.sdk.manifest import ProcessTool
from hookproof import CouldNotTest, Finding, NotExercised
from hookproof_contracts.cortex.sdk import preparation
from hookproof_contracts.cortex.sdk.evidence import SdkEvidence
from hookproof_contracts.cortex.sdk.gathering.variables import is_optional, names
from hookproof_contracts.cortex.sdk.gathering.verdicts import ANSWERS, BAD_INPUT, LIMITS
from hookproof_contracts.cortex.sdk.judging import findings_on, process_tools
from hookproof_contracts.cortex.sdk.names import README, UPSTREAM
from hookproof_contracts.cortex.sdk.suite import contract

_PROTOCOL = f"{README}: Protocol."


@contract(
    "sdk.tool.starts",
    "Each command is executable, and its interpreter exists.",
    source=_PROTOCOL,
    prepare=lambda evidence: evidence.obstacles,
)
def starts(evidence: SdkEvidence) -> Iterator[Finding]:
    for tool, cause in zip(process_tools(evidence), evidence.obstacles, strict=True):
        if cause:
            message = f"The command of `{tool.name}` {cause.message}"
            found = evidence.finding(evidence.place_of(tool, "command"), message, cause.fix, cause.status)
            yield replace(found, file=file, line=1) if (file := inside(tool.command)) else found


@contract(
    "sdk.tool.answers",
    "Given input that fits its schema, a tool answers in the protocol and does not crash.",
    source=_PROTOCOL,
    prepare=preparation.calls,
)
def answers(evidence: SdkEvidence) -> Iterator[Finding]:
    yield from findings_on(evidence, ANSWERS)
    for trial in evidence.trials:
        if trial.overread:
            message = (
                "`{}` reads past the end of a buffer: it answers {!r}, and {!r} only if a NUL follows, "
                "which the ABI does not promise."
            ).format(trial.tool.name, *trial.overread)
            fix = "read `len` bytes: use memcmp or strndup, and not strcmp, strlen or %s"
            yield evidence.finding(evidence.place_of(trial.tool), message, fix)


@contract(
    "sdk.tool.limits",
    "A tool keeps within its own limits of time, output, memory and CPU.",
    source=f"{README}: Manifest.",
    prepare=preparation.calls,
)
def limits(evidence: SdkEvidence) -> Iterator[Finding]:
    yield from findings_on(evidence, LIMITS)


@contract(
    "sdk.tool.bad-input",
    "Input that breaks the schema gives `is_error`, and no crash.",
    source=f"{_PROTOCOL} {UPSTREAM}, which does not check input.",
    prepare=preparation.calls,
)
def bad_input(evidence: SdkEvidence) -> Iterator[Finding]:
    if all(done.case.is_valid for trial in evidence.trials for done in trial.calls):
        raise NotExercised("No tool was given input that breaks its schema.")
    yield from findings_on(evidence, BAD_INPUT)


@contract(
    "sdk.tool.environment",
    "A tool works with only the variables that it declares.",
    source=f"{README}: Manifest, `inherit_env`.",
    prepare=lambda evidence: process_tools(evidence) and evidence.reads and evidence.trials,
)
def environment(evidence: SdkEvidence) -> Iterator[Finding]:
    tools, told = process_tools(evidence), set[tuple[str, str]]()
    is_any_called = not all(map(evidence.why_not_called, tools))
    for trial in evidence.trials if is_any_called else ():
        for name in trial.needs if (failed := trial.failure) else ():
            assert failed and isinstance(trial.tool, ProcessTool)
            told.add((trial.tool.name, name))
            is_sure = failed.exit or failed.fault or names(failed.said, name)
            message = f"`{trial.tool.name}` fails without `{name}`, which the host does not pass to it."
            at = evidence.place_of(trial.tool, "inherit_env")
            yield evidence.finding(at, message, _declare(trial.tool, name), "fail" if is_sure else "warn")
    for tool, reads in zip(tools, evidence.reads, strict=True):
        for read in reads:
            if (tool.name, read.name) not in told and not is_optional(read.name) and read.script.file:
                told.add((tool.name, read.name))
                message = f"`{tool.name}` reads `{read.name}`, which is never set for it."
                yield Finding(message, read.script.file, read.line, _declare(tool, read.name), status="warn")
    if not any(trial.success for trial in evidence.trials):
        raise CouldNotTest("No call succeeded.")


def _declare(tool: ProcessTool, name: str) -> str:
    return "write inherit_env = [{}]".format(", ".join(f'"{each}"' for each in (*tool.inherited, name)))
