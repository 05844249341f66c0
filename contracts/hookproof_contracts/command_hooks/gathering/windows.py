"""Runs that lacked a program which only Windows has, and had no other way."""

from collections.abc import Iterator, Mapping, Sequence

from hookproof.diagnosis.needs import Need
from hookproof.hosts.command_hooks.host import HookHost
from hookproof.hosts.command_hooks.trace import HookRun
from hookproof.source.platforms.table import programs_with_gaps
from hookproof.source.platforms.uses import Use, uses


def windows_uses(host: HookHost, needs: Mapping[HookRun, Sequence[Need]]) -> Iterator[tuple[HookRun, Use]]:
    for run, lacking in needs.items():
        if (names := {need.name for need in lacking}) <= programs_with_gaps("unix"):
            yield from ((run, use) for use in uses("unix", host.scripts[run.handler]) if use.program in names)
