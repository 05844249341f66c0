"""A server keeps the user's data where an update leaves it alone."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from hookproof import CouldNotTest, Finding, NotExercised
from hookproof.engine.budget import Budget
from hookproof.engine.lab import Lab
from hookproof.hosts.mcp.server import Launch, Server
from hookproof.sandbox.box import GUEST
from hookproof_contracts.mcp.evidence import each_server
from hookproof_contracts.mcp.follow_ups import ServerFollowUp
from hookproof_contracts.mcp.locations import naming
from hookproof_contracts.mcp.probed_server import ProbedServer
from hookproof_contracts.mcp.restarts import restarts, working_calls
from hookproof_contracts.mcp.suite import contract
from hookproof_contracts.stored_state.throwaway import is_worth_keeping

_PROGRAMS = {"package.json": r'"bin"\s*:', "pyproject.toml": r"(?m)^\[(project|tool\.poetry)\.scripts\]"}
# The sandbox shows installed packages read-only.
_REFUSED_WRITE = re.compile(
    r"(?:EROFS|Read-only file system)[^'\n]*'[^'\n]*/(?:node_modules|site-packages)/([^'\n]+)'"
)
_OF_A_DRAFT = re.compile(r"(\.[0-9a-f-]+)*\.te?mp$")


def _started_elsewhere(server: Server) -> Server:
    """A client starts a command in a folder of its choice, so a relative path leads out of the package."""

    def lay_out(world: Path) -> Launch:
        assert server.lay_out
        launch = server.lay_out(world)
        (cwd := world / "project").mkdir()
        argv = [str(path) if os.path.isfile(path := launch.cwd / word) else word for word in launch.argv]
        modules = os.pathsep.join(map(str, (GUEST, launch.cwd)))  # for the tracer, and for `python -m`
        return replace(launch, argv=argv, cwd=cwd, env={"PYTHONPATH": modules, **launch.env})

    return server if server.is_declared else replace(server, lay_out=lay_out)


@ServerFollowUp
def kept_inside(subject: ProbedServer, lab: Lab, budget: Budget) -> dict[str, bool]:
    """Each file that it writes in its install folder, and whether that holds what a tool was given."""
    if subject.server.url is not None:
        raise NotExercised("The files of a server at a URL cannot be seen.")
    said = (e.text + e.stderr for record in subject.opened for e in record.exchanges if e.is_refused)
    refused = (_OF_A_DRAFT.sub("", name) for text in said for name in _REFUSED_WRITE.findall(text))
    if name := next(filter(is_worth_keeping, refused), None):
        return {name: False}
    names = (os.path.relpath(p, r.install) for r in subject.opened for p in r.written if not p.endswith("/"))
    if not any(is_worth_keeping(name) and not name.startswith("../") for name in names):
        subject.require_all_calls()
        return {}
    calls = working_calls(subject)
    with restarts(_started_elsewhere(subject.server), calls, lab, budget) as bench:
        launch, word = bench.launch, bench.new_word()
        with bench.started() as client:
            if not client.record.version:
                raise CouldNotTest(f"{subject.title} writes in its folder, and starts in no other.")
            for tool in calls:
                bench.call(client, tool, word)
        chosen = _chosen_paths(subject.server, launch, word)
        kept = {path: stored.content for path, stored in bench.files.save().items() if stored.content != b""}
        return {
            name.replace(word, "NAME"): word in name or word.encode() in (content or b"")
            for path, content in kept.items()
            if (name := path.removeprefix(f"{launch.install}/")) != path and is_worth_keeping(name)
            if not path.startswith(chosen) and not path.endswith(chosen)
        }


def _chosen_paths(server: Server, launch: Launch, argument: str) -> tuple[str, ...]:
    """The model chooses a path that is a tool's argument, and the user one that the command names."""
    given = [] if server.is_declared else [*launch.argv[1:], *server.env.values()]
    named = filter(os.path.isabs, (word.rpartition("=")[2] for word in given))
    return (f"{launch.cwd}/{argument}", f"{launch.install}/{argument}", *named)


def _is_replaced_by_updates(server: Server) -> bool:
    """A plugin is, and so is a package that declares a program. A checkout may be run as it is."""
    for name, pattern in _PROGRAMS.items():
        with suppress(OSError):
            if server.files and re.search(pattern, (server.files.root / name).read_text(errors="replace")):
                return True
    return server.is_declared


@contract(
    "mcp.state.install-folder",
    "A server keeps no data in the folder that it is installed in.",
    source="Faults that authors report. Fault kind: state-location.",
    prepare=kept_inside.play,
)
@each_server
def install_folder(subject: ProbedServer) -> Iterator[Finding]:
    files = kept_inside.of(subject)
    for name in sorted(files, key=lambda name: not files[name])[:1]:
        is_replaced = _is_replaced_by_updates(subject.server)
        message = (
            f"{'keeps what a tool was given in' if files[name] else 'writes'} `{name}`, in its own folder, "
            f"which {'each update replaces' if is_replaced else 'an update or a new checkout may replace'}."
        )
        fix = "keep it in the data folder that the host gives, or under ~/.local/share"
        yield subject.finding(
            message, fix, *naming(name), status=None if files[name] and is_replaced else "warn"
        )
