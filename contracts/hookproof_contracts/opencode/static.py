"""What a plugin's code shows without running: what it needs of the system, and errors in unrun lines."""

from collections.abc import Iterator
from contextlib import suppress

from hookproof import Blocked, Finding, NotExercised
from hookproof.engine.follow_up import FollowUp
from hookproof.hosts.opencode.needs import errors, unmet_needs
from hookproof.source.platforms.table import System
from hookproof.source.platforms.uses import Use
from hookproof_contracts.opencode.evidence import OpenCodeEvidence
from hookproof_contracts.opencode.suite import contract
from hookproof_contracts.static import platforms, unrun_lines
from hookproof_contracts.static.code import Program


def _program(evidence: OpenCodeEvidence) -> Program:
    scripts = [
        script for script in evidence.plugin.scripts.values() if script.file.endswith(("js", "ts", "sx"))
    ]
    return Program(scripts, evidence.plugin.shown, is_for_bun=True)


def _errors_seen(evidence: OpenCodeEvidence) -> str:
    return "\n".join(str(error) for trace in evidence.traces for _, error in errors(trace))


def _lacks(system: System, evidence: OpenCodeEvidence) -> Iterator[Finding]:
    needed = {need.name for trace in evidence.traces for need in unmet_needs(evidence.plugin, trace)}

    def is_reported(use: Use) -> bool:
        return use.program in needed or (system == "linux" and f"{use.program}: " in _errors_seen(evidence))

    return platforms.lacks(system, [_program(evidence)], is_reported)


@contract(
    "opencode.env.macos",
    platforms.MACOS_RULE,
    source=platforms.SOURCE,
    level="warn",
    prepare=OpenCodeEvidence.start_all,
)
def macos(evidence: OpenCodeEvidence) -> Iterator[Finding]:
    return _lacks("macos", evidence)


@contract(
    "opencode.env.linux",
    platforms.LINUX_RULE,
    source=platforms.SOURCE,
    level="warn",
    prepare=OpenCodeEvidence.start_all,
)
def linux(evidence: OpenCodeEvidence) -> Iterator[Finding]:
    return _lacks("linux", evidence)


@FollowUp
def analysis(evidence: OpenCodeEvidence) -> unrun_lines.Analysis:
    evidence.start_all()
    evidence.loaded()
    return unrun_lines.analyse(evidence.lab, [_program(evidence)], _errors_seen(evidence))


def _after_the_sessions(evidence: OpenCodeEvidence) -> Iterator[None]:
    with suppress(Blocked, NotExercised):  # the analysis meets the same, and keeps it for the judge
        evidence.start_all()
    yield
    analysis.play(evidence)


@contract("opencode.code.error", unrun_lines.RULE, source=unrun_lines.SOURCE, prepare=_after_the_sessions)
def code_error(evidence: OpenCodeEvidence) -> Iterator[Finding]:
    return analysis.of(evidence).judge()
