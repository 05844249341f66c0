"""A plugin works once it is installed, away from its checkout."""

import os
from collections.abc import Iterator

from hookproof import Finding
from hookproof.hosts.command_hooks.locations import (
    place_of_text,
)
from hookproof.hosts.command_hooks.needs import lost_modules, near_checkout
from hookproof_contracts.command_hooks.evidence import HookEvidence, first_at_each_place
from hookproof_contracts.command_hooks.gathering.causes import unshipped_file
from hookproof_contracts.command_hooks.gathering.obstacles import Barrier
from hookproof_contracts.command_hooks.gathering.symptoms import symptom_of
from hookproof_contracts.command_hooks.launch_findings import barred_by, misbehaviour
from hookproof_contracts.command_hooks.shared import contract, reported


@contract(
    "launch.install-layout",
    "The plugin works from its shipped files alone, in a folder named for its version.",
    source=reported("install-layout"),
    prepare=HookEvidence.play,
)
def install_layout(evidence: HookEvidence) -> Iterator[Finding]:
    yield from barred_by(evidence, Barrier.UNSHIPPED)
    yield from first_at_each_place(_needs_the_checkout(evidence))


def _needs_the_checkout(evidence: HookEvidence) -> Iterator[Finding]:
    host, root = evidence.host, evidence.plugin.target.root
    names = evidence.facts.variables
    variable = names.root if evidence.plugin.scope == "plugin" else names.project or "the event's `cwd`"
    for handler, run in evidence.record.name_sensitive.items():
        modules = [place for _, place in lost_modules(host, run)]
        place = modules[0] if modules else place_of_text(host, handler, root.name)
        message = f"It needs its folder to be named `{root.name}`. Installed, the hook {misbehaviour(run)}"
        yield evidence.finding(run, message, place, f"find its files from {variable} itself")
    is_a_plugin = evidence.plugin.scope == "plugin"
    fix = "ship it inside the plugin's folder" if is_a_plugin else "commit it, or declare it as a dependency"
    elsewhere = (
        "once the plugin is installed" if is_a_plugin else "in a fresh copy of the " + evidence.plugin.noun
    )
    barred = {found.handler for found in evidence.obstacles if found.finding.status is None}
    for run in evidence.record.runs:
        if run in evidence.needs or run.handler in barred:
            continue
        if file := unshipped_file(host, run):
            path = os.path.relpath(file, root)
            message = f"The hook needs `{path}`, which is not there {elsewhere}."
            is_sure = evidence.plugin.scope == "plugin" and (symptom_of(run) or path.startswith(".."))
            place = place_of_text(host, run.handler, file.name, file.stem)
            yield evidence.finding(run, message, place, fix, None if is_sure else "warn")
            continue
        for name, place in lost_modules(host, run):
            where = near_checkout(host, name.partition(".")[0])
            found = f" The checkout has it at `{os.path.relpath(where, root)}`." if where else ""
            message = f"The hook imports `{name}`, which it cannot find {elsewhere}.{found}"
            yield evidence.finding(
                run,
                message,
                place,
                f"put its folder on `sys.path`, from {variable}"
                if where and where.is_relative_to(root)
                else fix,
            )
