"""hookproof's own copies of the real hosts. The one on PATH is the user's, and is never run."""

import json
import os
import re
import shutil
import subprocess
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from hookproof.common.install_hints import install_hint
from hookproof.dependencies.cache import cache_folder
from hookproof.model.errors import Blocked
from hookproof.sandbox.bubblewrap import bubblewrap
from hookproof.sandbox.toolchain import find_toolchain, runtime_of

_NPM_OPTIONS = ("--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error", "--fetch-retries=1")


@dataclass(frozen=True)
class HostProgram:
    surface: str
    package: str
    version: str
    pattern: str  # where the program lies in node_modules
    variable: str  # names another copy
    beside: tuple[str, ...] = ()  # packages that the host would fetch at its first start
    version_option: str = "--version"

    @property
    def folder(self) -> Path:
        return cache_folder() / f"{self.surface}-{self.version}"

    def installed(self) -> Path | None:
        # Of several builds, the plainest name is the one for this machine's usual C library and processor.
        builds = self.folder.glob(f"node_modules/{self.pattern}")
        return min(builds, key=lambda path: len(str(path)), default=None)

    def find(self) -> Path:
        if given := os.environ.get(self.variable):
            if not (os.path.isfile(given) and os.access(given, os.X_OK)):
                raise Blocked(
                    f"{self.variable} names {given}, which is no program.", "correct it, or unset it"
                )
            return Path(given).resolve()
        if found := self.installed():
            return found
        raise Blocked(
            f"{self.package} {self.version} is not installed for hookproof.",
            f"run `hookproof hosts install {self.surface}`, or set {self.variable} to its program",
        )

    def version_in(self, program: Path) -> str:
        return version_of(program, self.version_option)

    def install(self) -> Path:
        if not self.installed():
            if not (npm := shutil.which("npm")):
                raise Blocked(f"{self.package} comes from npm, which is missing here.", install_hint("npm"))
            wanted = [f"{self.package}@{self.version}", *self.beside]
            subprocess.run([npm, "install", "--prefix", self.folder, *_NPM_OPTIONS, *wanted], stdout=2)
        if found := self.installed():
            return found
        raise Blocked(f"npm could not install {self.package} {self.version}.", "see npm's message above")


def command_for(program: Path) -> list[str]:
    """A host that is written in JavaScript runs on this machine's Node."""
    if program.suffix != ".js":
        return [str(program)]
    if not (node := find_toolchain().which("node")):
        raise Blocked(f"{program.name} needs Node, which is missing here.", install_hint("node"))
    return [os.path.realpath(node), str(program)]


def files_of(program: Path) -> list[Path]:
    """What must be readable for it to run."""
    paths = [Path(word) for word in command_for(program)]
    return [*paths, *(folder for path in paths for folder in runtime_of(path.parent))] if paths[1:] else paths


@cache
def version_of(program: Path, option: str = "--version") -> str:
    """As the program itself gives it, with no network, an empty environment and a scratch home."""
    for package in (folder / "package.json" for folder in program.parents[:2] if program.suffix == ".js"):
        with suppress(OSError, ValueError, KeyError):  # it takes seconds to start, and then reads this
            return str(json.loads(package.read_bytes())["version"])
    with tempfile.TemporaryDirectory(prefix="hookproof-") as scratch:
        home = Path(scratch).resolve()
        argv = [*bubblewrap(home, files_of(program)), *command_for(program), option]
        said = subprocess.run(argv, env={"HOME": str(home)}, capture_output=True, stdin=subprocess.DEVNULL)
    if said.returncode or not (found := re.search(rb"\d+\.\d+\.\d+\S*", said.stdout)):
        why = said.stderr.decode(errors="replace").strip()[:300] or "it printed no version"
        raise Blocked(
            f"{program} does not run: {why}", "name the native program, not a script that starts it"
        )
    return found[0].decode(errors="replace")
