"""The programs that a plugin can find, and the folders that must stay visible for them to run."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

_MANAGERS = ("pyenv", "rbenv", "nodenv", "goenv", "asdf", "mise", "volta")
_RUST = frozenset({"cargo", "rustc", "rustfmt"})


@dataclass(frozen=True)
class Toolchain:
    folders: tuple[str, ...]  # the plugin's PATH
    runtimes: frozenset[Path]
    hollow: frozenset[str] = frozenset()  # a manager's proxies that have no program behind them

    def which(self, program: str) -> str | None:
        found = shutil.which(program, path=os.pathsep.join(self.folders)) if self.folders else None
        return None if found in self.hollow else found

    def environment(self, world: Path, home: Path) -> dict[str, str]:
        """What every program in a sandbox starts with. Fakes and shims go in the world's `bin`."""
        return {
            "PATH": os.pathsep.join([str(world / "bin"), *self.folders]),
            "HOME": str(home),
            "TMPDIR": str(world / "tmp"),
            "USER": "user",
            "LOGNAME": "user",
            "SHELL": "/bin/bash",
            "LANG": "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8",
            "GIT_CEILING_DIRECTORIES": str(world),
        }


def forget_programs() -> None:
    """For a process that outlasts one check, since the user may install what was missing."""
    _listing.cache_clear()


def own_runtime() -> set[Path]:
    """Of the Python that runs hookproof, and the init process in each sandbox."""
    return {Path(sys.base_prefix).resolve(), *runtime_of(Path(os.path.realpath(sys.executable)).parent)}


def find_toolchain(words: Iterable[str] = ()) -> Toolchain:
    """This machine's PATH, with version managers' shims resolved for the programs among `words`."""
    wanted = {"python3", "node", *words}
    if wanted & {"uv", "uvx"}:  # it takes any Python on PATH that a script's version range allows
        wanted |= {f"python3.{minor}" for minor in range(8, 20)}
    folders: list[str] = []
    runtimes, hollow = own_runtime(), set[str]()
    for folder in dict.fromkeys(filter(os.path.isabs, os.get_exec_path())):
        programs = sorted(wanted & _listing(folder))
        if manager := _manager_of(folder):
            resolved = filter(None, (_resolve_shim(manager, folder, program) for program in programs))
            folders += resolved
        elif _listing(folder):
            # rustup's proxies share their folder with ordinary programs, so the real ones go in front.
            for program in sorted(_RUST.intersection(programs)) if "rustup" in _listing(folder) else ():
                real = _resolve_shim("rustup", folder, program)
                folders += filter(None, [real])
                hollow.update(() if real else [os.path.join(folder, program)])
            folders.append(folder)
    for folder in folders:
        runtimes.update(runtime_of(Path(folder)))
        for program in wanted & _listing(folder):
            runtimes.update(runtime_of(Path(os.path.realpath(Path(folder, program))).parent))
    return Toolchain(tuple(dict.fromkeys(folders)), frozenset(runtimes), frozenset(hollow))


@cache
def _listing(folder: str) -> frozenset[str]:
    try:
        return frozenset(os.listdir(folder))
    except OSError:
        return frozenset()


def _manager_of(folder: str) -> str | None:
    owner = Path(folder).parent.name.lstrip(".")
    if folder.rstrip("/").endswith("/shims") or owner == "volta":
        return next((manager for manager in _MANAGERS if owner.startswith(manager)), None)
    return None


@cache
def _resolve_shim(manager: str, folder: str, program: str) -> str | None:
    """The folder of the real program. Shims need the user's home, and are slow."""
    own = Path(sys.base_prefix, "bin")
    if own.is_relative_to(Path(folder).parent) and (own / program).exists():
        return str(own)
    tool = shutil.which(manager) or str(Path(folder).parent / "bin" / manager)
    try:
        asked = subprocess.run([tool, "which", program], capture_output=True, text=True, timeout=20, cwd="/")
    except (OSError, subprocess.TimeoutExpired):
        return None
    real = Path(asked.stdout.strip()).parent
    # A manager's "system" answer is on PATH anyway, and must not move ahead of what precedes it there.
    return str(real) if asked.returncode == 0 and str(real) not in os.get_exec_path() else None


@cache
def runtime_of(folder: Path) -> tuple[Path, ...]:
    """What programs in `folder` need. Never all of a parent such as ~/.cargo, which holds credentials."""
    prefix = folder.parent
    if "node_modules" in folder.parts:
        return (Path(*folder.parts[: folder.parts.index("node_modules") + 1]),)
    if os.access(prefix / "pyvenv.cfg", os.R_OK):
        return (prefix, *_behind_virtualenv(prefix))
    if folder.name != "bin":
        return (folder,)
    return (folder, *(path for name in ("lib", "lib64", "libexec") if os.path.isdir(path := prefix / name)))


def _behind_virtualenv(prefix: Path) -> Iterator[Path]:
    for line in (prefix / "pyvenv.cfg").read_text(errors="replace").splitlines():
        key, _, value = line.partition("=")
        if key.strip() == "home" and Path(value.strip()).parent != prefix:
            yield from runtime_of(Path(value.strip()))
    for listing in prefix.glob("lib/*/site-packages/*.pth"):
        roots = listing.read_text(errors="replace").splitlines()
        yield from (Path(root) for root in roots if os.path.isabs(root) and os.path.isdir(root))
