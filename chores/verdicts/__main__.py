"""Check the broken fixtures, their twins and the targets with REV and with this checkout, and compare."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from chores.verdicts.compare import Row, differences
from chores.verdicts.install import PROJECT, python_with
from hookproof import Blocked, UsageError
from hookproof.model.errors import Exit
from hookproof_fixtures.broken import examples

Cases = dict[str, dict[str, Any]]  # the arguments of `check`, by a name for the reader
# These are edits to the reference, or servers to start. Only their own tests can set them up.
NOT_PLUGINS = ("agent_plugin_loader", "mcp_http", "prism_manager")


def write_fixtures(folder: Path, globs: Sequence[str]) -> Cases:
    cases: Cases = {}
    for example in examples():
        if example.family in NOT_PLUGINS or not any(fnmatchcase(example.contract, glob) for glob in globs):
            continue
        for kind in ("broken", "twin"):
            root = example.write(folder / str(len(cases)), fixed=kind == "twin")
            suites = ["mcp"] if example.family == "mcp" else []
            cases[f"{example.contract}: {example.name} ({kind})"] = {"paths": [str(root)], "suites": suites}
    return cases


def results_with(python: Path, cases: Cases) -> dict[str, list[Row]]:
    """The revision's own `cortex-ref` comes first on PATH."""
    env = {**os.environ, "PATH": f"{python.parent}{os.pathsep}{os.environ['PATH']}"}
    argv = [str(python), "-I", str(Path(__file__).with_name("worker.py"))]
    done = subprocess.run(argv, input=json.dumps(cases), stdout=subprocess.PIPE, text=True, env=env)
    if done.returncode:
        raise Blocked(f"The checks did not run under {python}.", "see the error above")
    return {name: [Row(*row) for row in rows] for name, rows in json.loads(done.stdout).items()}


def compare(revision: str, cache: Path, globs: Sequence[str], targets: Sequence[str]) -> Exit:
    with tempfile.TemporaryDirectory() as folder:
        cases = write_fixtures(Path(folder), globs) | {target: {"paths": [target]} for target in targets}
        if not cases:
            raise UsageError(f"no fixture's contract matches {', '.join(globs)}")
        pythons = (python_with(revision, cache), Path(sys.executable))
        print(f"Checking {len(cases)} plugins with {revision} (-) and with this checkout (+)", flush=True)
        before, after = (results_with(python, cases) for python in pythons)
    changed = {name: lines for name in cases if (lines := differences(before[name], after[name]))}
    for name, lines in changed.items():
        print(name, *lines, sep="\n")
    print(f"{len(changed)} of {len(cases)} differ")
    if not any(row.status in ("pass", "fail") for rows in after.values() for row in rows):
        raise Blocked("No contract passed or failed, so nothing was compared.", "run `hookproof doctor`")
    return Exit.FAIL if changed else Exit.PASS


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="nox -s verdicts --", description=__doc__)
    parser.add_argument("revision", metavar="REV", help="a commit, a tag or a branch")
    parser.add_argument("--fixtures", action="append", metavar="ID_GLOB", help="only these, and no target")
    parser.add_argument("--target", action="append", default=[], metavar="PATH", help="another plugin")
    parser.add_argument("--cache", type=Path, default=PROJECT / ".nox/.cache", help="where REV is installed")
    given = parser.parse_args(argv)
    try:
        targets = [] if given.fixtures else given.target
        return compare(given.revision, given.cache, given.fixtures or ["*"], targets)
    except UsageError as error:
        parser.error(str(error))
    except Blocked as blocked:
        print(f"BLOCKED: {blocked}\n  fix    {blocked.hint}", file=sys.stderr)
        return Exit.BLOCKED


if __name__ == "__main__":
    sys.exit(main())
