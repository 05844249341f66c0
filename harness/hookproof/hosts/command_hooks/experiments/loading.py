"""Which hooks start at the beginning of a session, from plugins that are well and badly formed.

A row's `files` have `<name>` for the plugin's name. Its commands are `: <name> LABEL`.
"""

import json
import re
from collections.abc import Iterable, Sequence

from hookproof.hosts.command_hooks.experiments.bench import Bench
from hookproof.hosts.command_hooks.experiments.rows import Row
from hookproof.hosts.command_hooks.matching import why_not_selected
from hookproof.hosts.command_hooks.real.host import DrivenHost
from hookproof.hosts.command_hooks.scenario import HookScenario
from hookproof.model.scenario import Event


def _files(row: Row) -> dict[str, str]:
    texts = {name: text if isinstance(text, str) else json.dumps(text) for name, text in row["files"].items()}
    return {name: text.replace("<name>", row["id"]) for name, text in texts.items()}


def _with_labels(row: Row, commands: Iterable[str]) -> Row:
    return {
        **row,
        "observed": sorted(re.findall(rf"^: {re.escape(row['id'])} (\w+)", "\n".join(commands), re.M)),
    }


def observe(bench: Bench, rows: Sequence[Row]) -> list[Row]:
    """In the real host, with all the plugins installed at once."""
    host = bench.host({})
    assert isinstance(host, DrivenHost)

    def play() -> list[str]:
        scenario = HookScenario("loading", [Event("SessionStart")])
        with host.session(scenario, {row["id"]: _files(row) for row in rows}) as driver:
            return [run.handler.command for run in host.play_in(driver).runs]

    commands = bench.lab.start("loading", play).result()
    return [_with_labels(row, commands) for row in rows]


def predicted(bench: Bench, row: Row) -> Row:
    """By hookproof's own loader."""
    plugin = bench.load(_files(row), row["id"])
    at_start = (
        h for h in plugin.handlers if plugin.loads and h.role == "SessionStart" and h.type == "command"
    )
    return _with_labels(
        row, (h.command for h in at_start if not why_not_selected(h, {"source": "startup"}, "", ""))
    )
