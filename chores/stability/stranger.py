"""A copy of this installation that an unprivileged user can run, wherever root keeps its own."""

import os
import pwd
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from pathlib import Path
from typing import Any

from hookproof import Blocked

_PACKAGES = (
    "hookproof",
    "hookproof_pytest",
    "hookproof_contracts",
    "hookproof_fixtures",
    "cortex_ref",
    "chores",
)
_VERSION = "{}.{}".format(*sys.version_info)


@contextmanager
def as_nobody() -> Iterator[tuple[str, dict[str, Any]]]:
    """Its Python, and the options for Popen."""
    try:
        user = pwd.getpwnam("nobody")
    except KeyError:
        raise Blocked("There is no user `nobody`.", "run this part as any user but root") from None
    identity = {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": []}
    with tempfile.TemporaryDirectory() as name:
        (folder := Path(name)).chmod(0o755)
        programs = _install(folder / "venv", _runnable_python(identity))
        if bun := shutil.which("bun"):
            shutil.copy(bun, programs)
        (home := folder / "home").mkdir()
        os.chown(home, user.pw_uid, user.pw_gid)
        env = {"HOME": str(home), "LANG": "C.UTF-8", "PATH": f"{programs}:{os.environ['PATH']}"}
        yield str(programs / "python"), {**identity, "env": env, "cwd": home}


def _runnable_python(identity: dict[str, Any]) -> str:
    """Of our version, so that the compiled dependencies fit."""
    for python in (os.path.realpath(sys.executable), shutil.which(f"python{_VERSION}", path=os.defpath)):
        with suppress(OSError, subprocess.CalledProcessError):
            if python and subprocess.run([python, "-c", ""], cwd="/", env={}, check=True, **identity):
                return python
    raise Blocked(f"`nobody` can run no Python {_VERSION}.", "install it for all users")


def _install(venv: Path, python: str) -> Path:
    subprocess.run([python, "-m", "venv", "--without-pip", venv], check=True)
    packages = venv / f"lib/python{_VERSION}/site-packages"
    unneeded = shutil.ignore_patterns("*.pth", "mypy*", "pip", "setuptools", *_PACKAGES)
    ours = sysconfig.get_path("purelib")
    shutil.copytree(
        ours, packages, dirs_exist_ok=True, ignore=lambda at, names: unneeded(at, names) if at == ours else ()
    )
    for package in _PACKAGES:
        shutil.copytree(import_module(package).__path__[0], packages / package)
    subprocess.run(["chmod", "-R", "a+rX", venv], check=True)
    return venv / "bin"
