"""Whether a settings file loads, and which variables its hooks then get."""

import json
from collections.abc import Sequence
from functools import partial

from hookproof.hosts.claude_code.discover import SETTINGS
from hookproof.hosts.claude_code.experiments.probe_plugin import ProbePlugin
from hookproof.hosts.command_hooks.experiments.rows import Row
from hookproof.hosts.command_hooks.scenario import HookScenario
from hookproof.model.scenario import Event

_HOOKS = {"SessionStart": [{"hooks": [{"type": "command", "command": "env >&2"}]}]}


def observe(bench: ProbePlugin, rows: Sequence[Row]) -> list[Row]:
    """A row's `hook_gets` is None where the hook does not run."""
    played = [bench.lab.start("settings", partial(_play, bench, row)) for row in rows]
    return [future.result() for future in played]


def _play(bench: ProbePlugin, row: Row) -> Row:
    files = {SETTINGS[0]: {**row["settings"], "hooks": _HOOKS}, SETTINGS[1]: row.get("local", {})}
    host = bench.settings({name: json.dumps(content) for name, content in files.items()})
    got = None
    for run in host.play(HookScenario("settings", [Event("SessionStart")])).runs:
        lines = run.places.masked(run.completed.stderr).splitlines()
        env = {name: value for name, _, value in (line.partition("=") for line in lines)}
        got = {name: env.get(name) for name in row["settings"].get("env") or ()}
    return {**row, "hook_gets": got}
