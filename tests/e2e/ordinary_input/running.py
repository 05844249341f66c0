"""Run `check` as a user would, and read its JSON report."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from hookproof.sandbox.levels import LEVELS, NAMESPACE, PORTABLE
from support import needs_namespace

EACH_ISOLATION = [pytest.param(level, marks=[needs_namespace] * (level != PORTABLE)) for level in LEVELS]
# Permissions do not bind root.
AS_A_USER = ["unshare", "--user", "--map-user=1000", "--map-group=1000"] if os.geteuid() == 0 else []


def checked(folder, *options, prefix=(), isolation=NAMESPACE):
    """The exit code, and each result that is no pass or skip."""
    argv = [*prefix, sys.executable, "-m", "hookproof", "check", *options, "--isolation", isolation]
    done = subprocess.run([*argv, "--format", "json"], cwd=folder, capture_output=True, text=True)
    assert "Traceback" not in done.stderr, done.stderr
    results = [result for target in json.loads(done.stdout)["targets"] for result in target["results"]]
    return done.returncode, [result for result in results if result["status"] not in ("pass", "skip")]


def link_files(root, links):
    for name, target in links.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).symlink_to(target)
    return root


def in_git(root):
    subprocess.run(["git", "init", "-q"], cwd=root, check=True)
    return root


def contents(root):
    """Every name below `root`, with the bytes of each file."""
    paths = (os.path.join(top, name) for top, folders, files in os.walk(root) for name in (*folders, *files))
    return {path: os.path.isfile(path) and Path(path).read_bytes() for path in paths}
