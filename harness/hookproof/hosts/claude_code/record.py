"""`hookproof hosts record claude-code`"""

from functools import partial
from pathlib import Path

from hookproof.engine.host_recordings import Recordings
from hookproof.engine.lab import Lab
from hookproof.hosts.claude_code.experiments import (
    loading,
    matchers,
    payloads,
    permissions,
    semantics,
    settings,
    status_line,
)
from hookproof.hosts.claude_code.experiments.probe_plugin import ProbePlugin, pinned
from hookproof.hosts.claude_code.real.host import RealHost


def record(program: Path, lab: Lab) -> Recordings:
    """The pinned version's experiments, repeated in this program."""
    bench = ProbePlugin(lab, partial(RealHost, program=program))
    return {
        **{f"payloads/{name}.json": payload for name, payload in payloads.observe(bench).items()},
        **status_line.observe(bench),
        "recordings/semantics.json": semantics.observe(bench, pinned("semantics")),
        "recordings/matchers.json": matchers.observe(bench, pinned("matchers")),
        "recordings/if-rules.json": matchers.observe_rules(bench, pinned("if-rules")),
        "recordings/permissions.json": permissions.observe(bench, pinned("permissions")),
        "recordings/settings.json": settings.observe(bench, pinned("settings")),
        "recordings/loading.json": loading.validated(
            bench, program, loading.observe(bench, pinned("loading"))
        ),
    }
