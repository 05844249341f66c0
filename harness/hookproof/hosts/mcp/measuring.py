"""Coverage of a server's own code. One that is only a URL or another's package has none."""

import os
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from shlex import join

from hookproof.common.lazy import lazy
from hookproof.coverage import meter as meters
from hookproof.coverage.meter import Meter, renamed
from hookproof.hosts.mcp.server import Launch, Server
from hookproof.model.coverage import Coverage
from hookproof.sandbox.box import GUEST
from hookproof.source.reach import Code
from hookproof.source.shell import command_script

_ELSEWHERE = "the server ran without the tracer, or from an installed copy"


class ServerMeter:
    """Files are named from `root`, or else from the root of the server's files."""

    def __init__(self, server: Server, root: Path | None = None) -> None:
        self._server, self._root = server, root

    @lazy
    def _meter(self) -> Meter | None:
        if not (files := self._server.files) or not meters.IS_ON:
            return None
        return Meter(files, Code(files).reachable_from(command_script(join(self._server.argv))))

    def start(self, launch: Launch, world: Path, env: Mapping[str, str]) -> dict[str, str]:
        """The variables to add to `env`."""
        if not self._meter:
            return {}
        added = self._meter.start(launch.install, world) | {"HOOKPROOF_SOURCE": f"{self._meter.files.root}/"}
        if str(GUEST) not in (folders := env.get("PYTHONPATH", "").split(os.pathsep)):
            added["PYTHONPATH"] = os.pathsep.join(filter(None, [*folders, str(GUEST)]))
            added["HOOKPROOF_ONLY_LINES"] = "1"
        return added

    def coverage(self, launch: Launch, world: Path, *, has_answered: bool) -> Coverage:
        if not (meter := self._meter):
            return Coverage()
        seen = meter.seen(launch.install, world / "notes")
        program = [launch.cwd / word for word in launch.argv[:1] if "/" in word]
        found = meter.coverage(launch.install, [seen], program)
        if has_answered and not seen:
            found = Coverage(unmeasured={**dict.fromkeys(found.lines, _ELSEWHERE), **found.unmeasured})
        return renamed(found, partial(named, meter.files.root, self._root))


def named(files: Path, root: Path | None, file: str) -> str:
    """One of a server's files, as reports name it."""
    path = files / file
    return str(path.relative_to(root) if path.is_relative_to(root) else path) if root else file
