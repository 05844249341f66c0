"""Enforce a plugin's permissions with bubblewrap. A confined server sees only what is listed here."""

import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path

from cortex_ref.memory.errors import Forbidden, NotFound
from cortex_ref.prism.home import PrismHome
from cortex_ref.prism.launch import PrismLaunch
from cortex_ref.prism.manifest import PrismManifest

_NAMESPACES = ("--unshare-all", "--cap-drop", "ALL", "--die-with-parent")
_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store")
_IN_ETC = (
    *("alternatives", "ca-certificates", "gitconfig", "group", "hosts", "java*", "ld.so.*", "localtime"),
    *("mime.types", "nsswitch.conf", "os-release", "passwd", "pki/ca-trust", "pki/tls/certs", "resolv.conf"),
    *("ssl/cert.pem", "ssl/certs", "ssl/openssl.cnf"),
)


def bubblewrap(manifest: PrismManifest, folder: Path, search_path: str | None) -> str:
    """The program, once it is known to work here and for this plugin."""
    if manifest.transport != "stdio" and not manifest.permissions:
        raise Forbidden(
            f"{manifest.name} is refused: it declares no permissions, and an HTTP server needs "
            f'"permissions": {{"network": true}}. {how_to_unconfine(folder)}'
        )
    if sys.platform != "linux" or not (program := shutil.which("bwrap", path=search_path)):
        obstacle = "that needs Linux and bubblewrap"
    else:
        trial = [program, *_NAMESPACES, "--ro-bind", "/", "/", "--proc", "/proc", "/bin/sh", "-c", ":"]
        tried = subprocess.run(trial, capture_output=True, text=True, env={})
        if not tried.returncode:
            return program
        obstacle = tried.stderr.strip()
    raise Forbidden(
        f"{manifest.name} is refused: its confinement cannot be enforced here ({obstacle}). "
        f"{how_to_unconfine(folder)}"
    )


def how_to_unconfine(folder: Path) -> str:
    command = shlex.join(["cortex-ref", "prism", "install", str(folder), "--unconfined"])
    return f"To give it all of your rights, run: {command}"


def undeclared_note(folder: Path) -> str:
    return (
        f"It declares no permissions, so it reaches only its own folder and data. {how_to_unconfine(folder)}"
    )


def confinement(launch: PrismLaunch, home: PrismHome, env: Mapping[str, str]) -> list[str]:
    """bubblewrap's options. `env` is set by them, since LD_PRELOAD would act on bubblewrap itself."""
    assert launch.permissions
    data = str(home.data(launch.manifest.name))
    options = [*_NAMESPACES, *(["--share-net"] if launch.permissions.network is True else [])]
    for path, kind in _mounts(launch, home, env):
        options += [kind, *([os.path.realpath(path)] if "bind" in kind else []), str(path)]
    for name, value in {"HOME": data, "TMPDIR": "/dev/shm", **env}.items():
        options += ["--setenv", name, value]
    is_root_granted = "/" in launch.permissions.write
    return [*options, *([] if is_root_granted else ["--remount-ro", "/"]), "--chdir", str(launch.folder)]


def _mounts(launch: PrismLaunch, home: PrismHome, env: Mapping[str, str]) -> list[tuple[Path, str]]:
    """Outermost first, so that the most specific rule for a path wins."""
    assert launch.permissions
    name = launch.manifest.name
    read, write = ([*map(Path, paths)] for paths in (launch.permissions.read, launch.permissions.write))
    for path in (*read, *write):
        if _real(path).is_relative_to(home.path):
            raise Forbidden(f"{name} is refused: it asks for {path}, which is the manager's own")
    if missing := [path for path in write if not path.exists()]:
        raise NotFound(f"{name} may write to {missing[0]}, which does not exist; create it")
    runtimes = [path for path in _runtimes(launch, env) if not path.is_relative_to(launch.folder)]
    settings = [path for pattern in _IN_ETC for path in Path("/etc").glob(pattern)]
    needed = [*map(Path, _SYSTEM), *settings, *runtimes, launch.folder]
    # Path.exists would raise for a folder on PATH that is another user's.
    shown = filter(os.path.exists, (*needed, *read))
    wanted = {
        Path("/tmp"): "--tmpfs",
        Path("/run"): "--tmpfs",  # the sockets there would be a way round the network policy
        **{view: "--ro-bind" for path in shown for view in (path, _real(path))},
        **{view: "--bind" for path in write for view in (path, _real(path))},
        Path("/proc"): "--proc",
        Path("/dev"): "--dev",
        home.path: "--tmpfs",
        home.data(name): "--bind",
    }
    if Path("/") in (*read, *write) and wanted[Path("/tmp")] == "--tmpfs":
        del wanted[Path("/tmp")]
    # A grant that is a link shows the manager's folder in a second place.
    for path in (*read, *write):
        if home.path.is_relative_to(_real(path)):
            wanted[path / home.path.relative_to(_real(path))] = "--tmpfs"
    mounts: dict[Path, str] = {}
    for path, kind in sorted(wanted.items()):
        outer = next((mounts[parent] for parent in path.parents if parent in mounts), "")
        if "bind" not in outer or (kind != outer and (kind == "--tmpfs" or path == _real(path))):
            mounts[path] = kind
    return list(mounts.items())


def _runtimes(launch: PrismLaunch, env: Mapping[str, str]) -> Iterator[Path]:
    """Where the programs on the user's PATH, the server's own program and the manager's Python live."""
    search_path = launch.inherited.get("PATH", os.defpath)
    folders = [*map(Path, filter(os.path.isabs, search_path.split(os.pathsep)))]
    word = str(launch.folder / launch.argv[0]) if "/" in launch.argv[0] else launch.argv[0]
    programs = [*_hops(sys.executable), *_hops(shutil.which(word, path=env.get("PATH", search_path)))]
    for folder in (
        *folders,
        *(program.parent for program in programs),
    ):  # a virtualenv's links lead out of it
        programs += _hops(shutil.which("python3", path=folder))
    yield from (*folders, *programs)
    for folder in {*folders, *(program.parent for program in programs)}:
        yield from _installation(folder)


def _hops(program: str | None) -> Iterator[Path]:
    """A program that exists, and each link on the way to its file."""
    while program:
        yield (path := Path(os.path.abspath(program)))
        program = str(_real(path.parent) / path.readlink()) if path.is_symlink() else None


def _installation(folder: Path) -> list[Path]:
    """Never all of a prefix such as ~/.cargo, which holds credentials."""
    parts = {
        "bin": ("bin", "lib", "lib64", "libexec", "pyvenv.cfg"),
        "shims": ("shims", "bin", "libexec", "plugins", "pyenv.d", "version", "versions", "installs"),
    }
    found = [folder.parent / name for name in parts.get(folder.name, ())]
    return [path for path in found if _real(path).name in (path.name, "lib")]


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))
