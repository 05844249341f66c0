"""Run uv or npm with the user's own settings, in a folder where none of a plugin's can be found."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from hookproof.common.install_hints import install_hint
from hookproof.dependencies.cache import packages_folder

# `npm run` exports the settings of the project that it runs in, and these name such a project.
_OF_A_PROJECT = ("UV_PROJECT", "UV_WORKING_DIR", "VIRTUAL_ENV", "npm_config_local_prefix")


class InstallerFailed(Exception):
    """With the installer's own words."""


@contextmanager
def draft_folder() -> Iterator[Path]:
    """In the cache, so that a finished install can be renamed into place."""
    packages_folder().mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".draft-", dir=packages_folder()) as name:
        yield Path(name)


def run_installer(program: str, arguments: Sequence[str], folder: Path, env: Mapping[str, str]) -> str:
    if not (found := shutil.which(program)):
        raise InstallerFailed(install_hint(program))
    users = {name: value for name, value in os.environ.items() if name not in _OF_A_PROJECT}
    done = subprocess.run(
        [os.path.abspath(found), *arguments],
        cwd=folder,
        env={**users, **env},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    if done.returncode:
        raise InstallerFailed(" ".join(done.stderr.split()) or f"{program} exited {done.returncode}")
    return done.stdout
