"""The work of a release. Each step gives its Part, and raises nothing for a failure."""

import json
import os
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from chores.release.verdict import Part, Status, part_of_tests
from hookproof.model.errors import Exit

_NO_INDEX = re.compile(r"NewConnectionError|ConnectTimeoutError|ProxyError|from versions: none")


def _run(*argv: str | Path, cwd: Path) -> "subprocess.CompletedProcess[str]":
    """Without the variables that would lead Python back to the checkout."""
    env = {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "VIRTUAL_ENV")}
    return subprocess.run(argv, cwd=cwd, env=env, capture_output=True, text=True, errors="replace")


def _unless_it_went_well(name: str, done: "subprocess.CompletedProcess[str]") -> Part | None:
    said = done.stdout + done.stderr
    status: Status = "blocked" if _NO_INDEX.search(said) else "fail"
    return Part(name, status, f"exit {done.returncode}: {said.strip()[-1000:]}") if done.returncode else None


def build(project: Path, folder: Path) -> Part:
    """The wheel is built from the sdist."""
    done = _run(sys.executable, "-m", "build", "--outdir", folder, project, cwd=folder)
    return _unless_it_went_well("build", done) or Part("build", "pass", "an sdist, and a wheel from it")


def install_and_check(name: str, artifact: Path, folder: Path, targets: Sequence[str]) -> Part:
    """`targets` may hold paths in the checkout's reference package. The installed ones are checked."""
    for step in ([sys.executable, "-m", "venv", "venv"], [folder / "venv/bin/pip", "install", artifact]):
        if problem := _unless_it_went_well(name, _run(*step, cwd=folder)):
            return problem
    [package] = folder.glob("venv/lib/*/site-packages/cortex_ref")
    installed = [
        str(package / t.rpartition("/cortex_ref/")[2]) if "/cortex_ref/" in t else t for t in targets
    ]
    gate = _run(folder / "venv/bin/hookproof", "check", "--strict", "--format=json", *installed, cwd=folder)
    return part_of_gate(name, gate.returncode, gate.stdout, gate.stderr)


def part_of_gate(name: str, code: int, report: str, stderr: str) -> Part:
    status: Status = "pass" if code == Exit.PASS else "blocked" if code == Exit.BLOCKED else "fail"
    try:
        results = [result for target in json.loads(report)["targets"] for result in target["results"]]
    except ValueError:
        return Part(
            name, "blocked" if status == "blocked" else "fail", f"exit {code}: {stderr.strip()[-1000:]}"
        )
    counts = ", ".join(
        f"{count} {word}" for word, count in Counter(r["status"] for r in results).most_common()
    )
    problems = [f"{r['contract']}: {r['message']}" for r in results if r["status"] not in ("pass", "skip")]
    return Part(name, status, "\n".join([f"the reference gate: {counts}", *problems[:10]]))


def dependencies_in(folder: Path) -> dict[str, str]:
    if not (pip := folder / "venv/bin/pip").exists():
        return {}
    listed = json.loads(_run(pip, "list", "--format=json", cwd=folder).stdout or "[]")
    return {package["name"]: package["version"] for package in listed}


def tests(name: str, argv: Sequence[str | Path], project: Path, folder: Path) -> Part:
    """`argv` runs pytest, and passes on what is added to it."""
    junit = folder / f"{name}.xml"
    path = os.pathsep.join([*os.get_exec_path(), os.path.dirname(sys.executable)])  # for the test extra's uv
    done = subprocess.run([*argv, f"--junitxml={junit}"], cwd=project, env={**os.environ, "PATH": path})
    return part_of_tests(name, done.returncode, junit)
