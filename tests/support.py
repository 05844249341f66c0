"""Helpers that the tests share."""

import json
import os
import shutil
import subprocess
import sys
import time

import pytest

from hookproof.sandbox.bubblewrap import namespace_obstacle

needs_namespace = pytest.mark.skipif(bool(namespace_obstacle()), reason=str(namespace_obstacle()))
needs_bun = pytest.mark.skipif(not shutil.which("bun"), reason="Bun is not on PATH")
ISOLATIONS = [pytest.param("namespace", marks=needs_namespace), "portable"]
PORTABLE_IF_THOROUGH = [ISOLATIONS[0], pytest.param("portable", marks=pytest.mark.thorough)]


def write_files(root, files):
    for name, text in files.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        path.chmod(0o755 if path.read_bytes().startswith(b"#!") else 0o644)
    return root


def plugin_with(root, hooks, files=None):
    """`hooks` maps events to a command, a handler, or the list of entries itself."""

    def entries(value):
        if isinstance(value, list):
            return value
        return [{"hooks": [{"type": "command", "command": value} if isinstance(value, str) else value]}]

    table = {"hooks": {event: entries(value) for event, value in hooks.items()}}
    generated = {
        ".claude-plugin/plugin.json": '{"name": "probe"}',
        "hooks/hooks.json": json.dumps(table, indent=1),
    }
    return write_files(root, {**generated, **(files or {})})


def hookproof(*arguments, env=None, cwd=None):
    argv = [sys.executable, "-m", "hookproof", *map(str, arguments)]
    return subprocess.run(argv, capture_output=True, text=True, env={**os.environ, **(env or {})}, cwd=cwd)


def outside_pytest():
    """The environment, for a pytest that must not take itself for a worker of this one."""
    return {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}


def problems(report):
    results = (result for target in report.targets for result in target.results)
    return [result for result in results if result.status not in ("pass", "skip")]


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def path_without(folder, *missing):
    """A PATH with the usual programs, less some."""
    folder.mkdir()
    usual = ("sh", "bash", "cat", "tee", "env", "jq", "git", "curl", "node", "timeout", "bwrap")
    programs = {name: shutil.which(name) for name in usual} | {"python3": os.path.realpath(sys.executable)}
    for name, real in programs.items():
        if real and name not in missing:
            (folder / name).symlink_to(real)
    return {"PATH": str(folder)}


def sample(cases, contracts, ids, *, one_in=1):
    """The first case of each contract, or of one contract in so many. The rest are left to `-m thorough`."""
    usual = {contracts.index(contract) for contract in [*dict.fromkeys(contracts)][::one_in]}
    return [
        pytest.param(case, id=id, marks=[pytest.mark.thorough] * (number not in usual))
        for number, (case, id) in enumerate(zip(cases, ids, strict=True))
    ]


def each_example(examples, *, sampled=False, one_in=1):
    ids = [f"{example.contract}: {example.name}" for example in examples]
    contracts = [example.contract for example in examples] if sampled else ids
    return pytest.mark.parametrize("example", sample(examples, contracts, ids, one_in=one_in))
