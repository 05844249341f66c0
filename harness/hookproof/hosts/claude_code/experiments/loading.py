"""What loads from well-formed and malformed plugins. One launch takes them all, under different names."""

import re
import subprocess
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from hookproof.hosts.claude_code.discover import MANIFEST
from hookproof.hosts.claude_code.experiments.probe_plugin import ProbePlugin
from hookproof.hosts.claude_code.real.host import RealHost
from hookproof.hosts.claude_code.real.journal import UserAction
from hookproof.hosts.command_hooks.experiments.rows import Row, write_files
from hookproof.hosts.command_hooks.scenario import HookScenario
from hookproof.model.scenario import Event
from hookproof.sandbox.bubblewrap import bubblewrap

_AT_START = ("SessionStart", "UserPromptSubmit")


def observe(bench: ProbePlugin, rows: Sequence[Row]) -> list[Row]:
    """`validate` is left as it is: see `validated`."""
    host = bench.host({}, {})
    assert isinstance(host, RealHost)
    with host.session(HookScenario("loading", [])) as session:
        home = session.driver.setting.places.home
        roots = [
            write_files(home / f"probe{n}x", _renamed(row, f"probe{n}x", home)) for n, row in enumerate(rows)
        ]
        start, turn = (UserAction(lambda payload, _: Event(payload["hook_event_name"])) for _ in range(2))
        session.begin(start, *(f"--plugin-dir={root}" for root in roots))
        session.say("Hello", turn)
    init = next(message for _, message in turn.messages if message.get("subtype") == "init")
    started = [
        s
        for each in (start, turn)
        for seen in each.sightings
        if seen.name in _AT_START
        for s in seen.started
        if s.handler.command
    ]

    def observed(number: int, root: Path) -> Row:
        loaded = [plugin["name"] for plugin in init["plugins"] if plugin["path"] == str(root)]
        own = (root.name, *loaded, f"inline[{number + 2}]")
        servers = (server["name"] for server in init["mcp_servers"] if f":{root.name}:" in server["name"])
        return {
            "loaded": bool(loaded),
            "fired": sorted(
                s.handler.command.removeprefix("echo ") for s in started if s.tap.root == str(root)
            ),
            "mcp": [name.replace(root.name, "probe") for name in servers],
            "errors": sum(e["plugin"].removesuffix("@inline") in own for e in init.get("plugin_errors", ())),
        }

    return [{**row, "observed": row["observed"] | observed(n, roots[n])} for n, row in enumerate(rows)]


def _renamed(row: Row, name: str, home: Path) -> dict[str, str]:
    """The host takes servers with the same command or URL for one, so those differ too."""

    def renamed(text: str) -> str:
        text = text.replace('"probe"', f'"{name}"').replace("/home/user/plugin", str(home / name))
        return re.sub(r'("command": "true|"url": "http[^"]+)"', rf'\1/{name}"', text)

    return {
        file: renamed(text) if file in (MANIFEST, ".mcp.json") else text
        for file, text in row["files"].items()
    }


def validated(bench: ProbePlugin, program: Path, rows: Sequence[Row]) -> list[Row]:
    """With the exit code of `claude plugin validate`, which takes one plugin at a time."""
    codes = [
        bench.lab.start("validate", partial(_validate, program, bench.lab.sandboxes.folder(), row))
        for row in rows
    ]
    return [
        {**row, "observed": {**row["observed"], "validate": code.result()}}
        for row, code in zip(rows, codes, strict=True)
    ]


def _validate(program: Path, home: Path, row: Row) -> int:
    argv: list[str | Path] = [
        *bubblewrap(home, [program]),
        program,
        "plugin",
        "validate",
        write_files(home / "plugin", row["files"]),
    ]
    return subprocess.run(
        argv, env={"HOME": str(home)}, capture_output=True, stdin=subprocess.DEVNULL
    ).returncode
