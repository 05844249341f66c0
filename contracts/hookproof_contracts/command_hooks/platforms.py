"""The hooks, and the scripts that the plugin's commands run, work on both macOS and Linux."""

import re
from collections.abc import Iterator

from hookproof import Finding
from hookproof.engine.follow_up import FollowUp
from hookproof.hosts.command_hooks.plugin import LoadedPlugin
from hookproof.source.platforms.uses import Use
from hookproof.source.reach import LARGEST_SCRIPT
from hookproof.source.shell import command_script
from hookproof_contracts.command_hooks.evidence import HookEvidence, first_at_each_place
from hookproof_contracts.command_hooks.gathering.stand_ins import harmless_uses
from hookproof_contracts.command_hooks.gathering.windows import windows_uses
from hookproof_contracts.command_hooks.shared import contract, reported
from hookproof_contracts.static import platforms
from hookproof_contracts.static.code import Program

_PROMPT_FILE = re.compile(r"(^|/)commands/.*\.md$|(^|/)SKILL\.md$")


def _has_hooks(evidence: HookEvidence) -> bool:
    return any(handler.type == "command" for handler in evidence.plugin.handlers)


@FollowUp
def programs(evidence: HookEvidence) -> list[Program]:
    evidence.play()
    of_hooks = evidence.host.scripts.values() if _has_hooks(evidence) else ()
    return [*map(Program, of_hooks), *_run_by_commands(evidence.plugin)]


def _run_by_commands(plugin: LoadedPlugin) -> Iterator[Program]:
    """The scripts that a command or a skill names by the plugin's root."""
    call = re.compile(rf"""(?:\b(\w+) +)?["']?\$\{{?{plugin.facts.variables.root}\}}?["']?/([\w./-]+)""")
    calls = set()
    for path in (plugin.target.root / file for file in plugin.files if _PROMPT_FILE.search(file)):
        if path.is_file() and path.stat().st_size < LARGEST_SCRIPT:
            calls.update(call.findall(path.read_text(encoding="utf-8", errors="replace")))
    for runner, file in sorted(calls):
        command = command_script(f"{runner if runner in ('sh', 'bash', 'zsh') else 'cat'} ./{file}")
        yield Program(plugin.code.reachable_from(command)[1:])


def _is_needed(evidence: HookEvidence, use: Use) -> bool:
    """Whether `env.missing-tool` reports the program."""
    needs = evidence.needs.values() if _has_hooks(evidence) else ()
    return any(need.name == use.program for each in needs for need in each)


@FollowUp
def harmless_on_macos(evidence: HookEvidence) -> set[Use]:
    programs.play(evidence)
    if not _has_hooks(evidence):
        return set()
    return harmless_uses(
        evidence.host, evidence.record.runs, platforms.uses_in("macos", programs.of(evidence))
    )


@contract(
    "env.macos", platforms.MACOS_RULE, source=platforms.SOURCE, level="warn", prepare=harmless_on_macos.play
)
def macos(evidence: HookEvidence) -> Iterator[Finding]:
    harmless = harmless_on_macos.of(evidence)
    return platforms.lacks("macos", programs.of(evidence), lambda u: u in harmless or _is_needed(evidence, u))


@contract("env.linux", platforms.LINUX_RULE, source=platforms.SOURCE, level="warn", prepare=programs.play)
def linux(evidence: HookEvidence) -> Iterator[Finding]:
    """Where no run shows it."""
    troubles = evidence.troubles if _has_hooks(evidence) else ()

    def is_shown(use: Use) -> bool:
        return _is_needed(evidence, use) or any(
            use.line in run.covered.get(use.script.file, ()) or f"{use.program}: " in run.completed.stderr
            for run in (trouble.run for trouble in troubles)
        )

    return platforms.lacks("linux", programs.of(evidence), is_shown)


@contract(
    "env.windows-only",
    "No hook can work only on Windows.",
    source=reported("environment"),
    prepare=HookEvidence.play,
)
def windows_only(evidence: HookEvidence) -> Iterator[Finding]:
    findings = []
    for run, use in windows_uses(evidence.host, evidence.needs):
        # One that fails quietly beside a hook that works may be the Windows half of a pair.
        has_a_twin = run.completed.exit == 0 and any(
            other.handler.event == run.handler.event and other not in evidence.needs
            for other in evidence.record.runs
        )
        message = f"The hook can work only on Windows: macOS and Linux have no `{use.program}`."
        place = use.script.file, use.line
        finding = evidence.finding(run, message, place, use.gap.fix, "warn" if has_a_twin else None)
        findings.append(finding)
    yield from first_at_each_place(findings)
    evidence.runs()
