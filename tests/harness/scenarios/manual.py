"""Read the examples in the docs, and follow the pages that are step by step."""

import os
import re
import subprocess
import sys
from pathlib import Path

from support import outside_pytest, write_files

DOCS = Path(__file__).parents[3] / "docs"
OWN_PROGRAMS = Path(sys.executable).parent


def blocks(page, language=r"\w+"):
    return re.findall(rf'(?ms)^```({language})(?: title="(.*?)")?\n(.*?)^```', (DOCS / page).read_text())


def run(command, folder, programs=OWN_PROGRAMS):
    path = f"{programs}{os.pathsep}{os.environ['PATH']}"
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    return subprocess.run(command, shell=True, cwd=folder, env={**outside_pytest(), "PATH": path}, **streams)


def follow(page, folder, programs=OWN_PROGRAMS):
    """Gives the number of commands that it ran."""
    commands = 0
    for language, name, text in blocks(page):
        if name:
            write_files(folder, {name: text})
        for command, shown in re.findall(r"(?ms)^\$ (.*?)\n(.*?)(?=^\$ |\Z)", text * (language == "console")):
            ran, commands = run(command, folder, programs), commands + 1
            assert re.search(
                ".*".join(map(re.escape, re.split(r"\.\.\.\n?", shown))), ran.stdout, re.DOTALL
            ), ran.stdout
            assert ran.returncode == (127 if "BLOCKED" in shown else "FAIL" in shown), ran.stdout
    return commands


def follow_the_tutorial(folder, programs=OWN_PROGRAMS):
    assert follow("getting-started/tutorial.md", folder, programs) == 7
    assert "scenario.guard.keeps-env-safe" in (folder / "hookproof.html").read_text()
