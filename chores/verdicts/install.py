"""A revision of this repository, in an environment of its own."""

import subprocess
import sys
from pathlib import Path

from hookproof import Blocked, UsageError

PROJECT = Path(__file__).parents[2]


def python_with(revision: str, cache: Path) -> Path:
    """Each commit is installed once."""
    argv = ["git", "rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}"]
    commit = subprocess.run(argv, cwd=PROJECT, capture_output=True, text=True).stdout.strip()
    if not commit:
        raise UsageError(f"{revision!r} names no commit of this repository")
    folder = cache.resolve() / f"hookproof-{commit}"
    python, done = folder / "bin/python", folder / "installed"
    if not done.exists():
        create = [sys.executable, "-m", "venv", "--clear", str(folder)]
        install = [str(python), "-m", "pip", "install", "--quiet", f"git+{PROJECT.as_uri()}@{commit}"]
        if any(subprocess.run(step).returncode for step in (create, install)):
            raise Blocked(f"{revision} could not be installed.", "see the error above")
        done.touch()
    return python


if __name__ == "__main__":
    print(python_with(sys.argv[1], Path(sys.argv[2])))
