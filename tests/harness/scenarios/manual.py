"""Read the examples in the docs, and follow the pages that are step by step."""

import os
import re
import subprocess
import sys
from pathlib import Path

from support import Watcher, outside_pytest, write_files

DOCS = Path(__file__).parents[3] / "docs"
OWN_PROGRAMS = Path(sys.executable).parent


def blocks(page, language=r"\w+"):
    return re.findall(rf'(?ms)^```({language})(?: title="(.*?)")?\n(.*?)^```', (DOCS / page).read_text())


def run(command, folder, programs=OWN_PROGRAMS):
    path = f"{programs}{os.pathsep}{os.environ['PATH']}"
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    return subprocess.run(command, shell=True, cwd=folder, env={**outside_pytest(), "PATH": path}, **streams)


def assert_shows(output, shown):
    assert re.search(".*".join(map(re.escape, re.split(r"\.\.\.\n?", shown))), output, re.DOTALL), output


def follow(page, folder, programs=OWN_PROGRAMS):
    """Gives the number of commands that it ran."""
    commands, watcher = 0, None
    for language, name, text in blocks(page):
        if name:
            write_files(folder, {name: text})
        elif watcher:  # the block after a save shows what the watch says of it
            with watcher:
                assert_shows(watcher.next_check(), text)
            watcher = None
        for command, shown in re.findall(r"(?ms)^\$ (.*?)\n(.*?)(?=^\$ |\Z)", text * (language == "console")):
            commands += 1
            if "--watch" in command:
                watcher = Watcher([programs / "hookproof", *command.split()[1:]], folder)
                assert_shows(watcher.next_check(), shown)
                continue
            ran = run(command, folder, programs)
            assert_shows(ran.stdout, shown)
            assert ran.returncode == (127 if "BLOCKED" in shown else "FAIL" in shown), ran.stdout
    return commands


def follow_the_tutorial(folder, programs=OWN_PROGRAMS):
    assert follow("getting-started/tutorial.md", folder, programs) == 9
    assert "scenario.guard.keeps-env-safe" in (folder / "hookproof.html").read_text()
