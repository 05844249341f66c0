"""The few things that a check asks git."""

import os
import subprocess
from contextlib import suppress
from pathlib import Path

# A git hook sets these for its own working folder.
_OF_ANOTHER_FOLDER = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX")


class GitError(Exception):
    """What git said."""


def repository_of(path: Path) -> Path | None:
    return next((folder for folder in (path, *path.parents) if os.path.exists(folder / ".git")), None)


def git(folder: Path, *arguments: str) -> bytes:
    """Raises FileNotFoundError where git is missing."""
    env = {name: value for name, value in os.environ.items() if name not in _OF_ANOTHER_FOLDER}
    argv = ["git", "--no-optional-locks", "-c", "core.fsmonitor=false", *arguments]
    done = subprocess.run(argv, cwd=folder, env=env, capture_output=True, stdin=subprocess.DEVNULL)
    if done.returncode:
        raise GitError(done.stderr.decode(errors="replace").strip().partition("\n")[0])
    return done.stdout


def listed(folder: Path, command: str, *arguments: str) -> list[str]:
    return [os.fsdecode(name) for name in git(folder, command, "-z", *arguments).split(b"\0") if name]


def ignored_below(folder: Path) -> set[Path]:
    """The outermost files and folders that git ignores. Nothing, where it cannot say."""
    with suppress(OSError, GitError):
        if repository_of(folder):
            names = listed(folder, "ls-files", "--others", "--ignored", "--exclude-standard", "--directory")
            return {folder / name for name in names} - {folder}
    return set()
