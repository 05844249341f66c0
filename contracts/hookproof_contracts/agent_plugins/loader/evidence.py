"""An adapter under test. It runs in a sandbox, from a copy of the current folder."""

import itertools
import json
import shlex
import sys
from concurrent.futures import Future
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from hookproof import Blocked, Target, UsageError
from hookproof.common.install_hints import install_hint
from hookproof.common.words import excerpt
from hookproof.engine.lab import Lab
from hookproof.hosts.mcp.detach import detached
from hookproof.hosts.mcp.given import lay_out_command
from hookproof.hosts.mcp.mirror import Mirror
from hookproof.sandbox.shared import SharedSandbox
from hookproof.sandbox.toolchain import find_toolchain
from hookproof_contracts.agent_plugins.loader.case import PackageCase
from hookproof_contracts.agent_plugins.names import ADAPTER, REFERENCE

TIME_LIMIT = 20  # seconds for one package
_MAIN = "import sys; from cortex_ref.cli import main; sys.exit(main())"
REFERENCE_ADAPTER = (sys.executable, "-P", "-c", _MAIN, "agent-plugin", "inspect", "--format", "apconform")


class NoReport(Exception):
    """Its message completes "The adapter ..."."""


@dataclass(frozen=True)
class LoaderReport:
    is_rejected: bool
    skills: set[str]
    servers: set[str]
    skipped: set[str]
    reported: set[str]


class LoaderEvidence:
    def __init__(self, target: Target, lab: Lab) -> None:
        self._lab, self._numbers = lab, itertools.count()
        try:
            given = shlex.split(target.path.removeprefix(ADAPTER))
        except ValueError as error:
            raise UsageError(f"{target.path}: {str(error).lower()}") from None
        if not given:
            raise UsageError(f"{ADAPTER} needs a command after it")
        if target.path == REFERENCE:
            self._open(Path("/"), [*REFERENCE_ADAPTER])
        else:
            self._open(Path.cwd(), given)

    def _open(self, folder: Path, argv: list[str]) -> None:
        """One sandbox serves every package."""
        mirror, toolchain = Mirror(folder, [*argv, sys.executable]), find_toolchain(argv)
        self._lab.on_close((opened := ExitStack()).close)
        box, world = opened.enter_context(self._lab.sandboxes.open([*toolchain.runtimes, *mirror.readable]))
        launch = detached(lay_out_command(mirror, argv, {}, world), world, self._lab)
        for name in ("home", "tmp", "cases"):
            (world / name).mkdir()
        self._sandbox, self._argv, self._cases = SharedSandbox(box, launch.cwd), launch.argv, world / "cases"
        self._env = {**toolchain.environment(world, world / "home"), **launch.env}

    def run(self, case: PackageCase) -> Future[LoaderReport]:
        return self._lab.start(case.name, partial(self._ask, case), key=case.name)

    def _ask(self, case: PackageCase) -> LoaderReport:
        argv = [*self._argv, str(case.write(self._cases / str(next(self._numbers))))]
        try:
            with self._sandbox.running(argv, self._env) as adapter:
                if not adapter.wait(TIME_LIMIT):
                    raise NoReport(f"had not ended after {TIME_LIMIT} s")
                status, printed, complaint = adapter.exit, adapter.stdout, adapter.stderr
        except OSError as error:
            hint = "correct the path, and make it executable" if "/" in argv[0] else install_hint(argv[0])
            raise Blocked(f"The adapter `{argv[0]}` cannot be started: {error}.", hint) from None
        if status:
            said = excerpt(complaint.decode(errors="replace").strip()[-160:])
            raise NoReport(
                f"exited {status}, where even a rejection must exit 0: {said or 'it said nothing'}"
            )
        return _read(printed)


def _read(printed: bytes) -> LoaderReport:
    try:
        report = json.loads(printed)
        is_rejected, loaded = report["rejected"] is not None, report.get("loaded") or {}
        lists = (
            loaded.get("skills", []),
            loaded.get("mcpServers", []),
            [each["what"] for each in report.get("skipped", ())],
            [each["field"] for each in report.get("reported", ())],
        )
        if not all(isinstance(names, list) and all(isinstance(n, str) for n in names) for names in lists):
            raise TypeError
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        said = excerpt(printed.decode(errors="replace")) or "nothing"
        raise NoReport(
            f"printed no report with `rejected`, `loaded`, `skipped` and `reported`, but {said}"
        ) from None
    return LoaderReport(is_rejected, *map(set, lists))
