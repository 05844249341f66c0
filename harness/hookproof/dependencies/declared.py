"""What a plugin declares, as plain data. Nothing here is trusted: the fetchers check every name."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class PythonPackages:
    """Those of one environment."""

    requirements: tuple[str, ...]
    python: str = ""  # a version, or a range of them
    pins: tuple[str, ...] = ()  # from a lockfile
    locked_for: str | None = None  # a project's `requires-python`; uv resolves it for every version in that
    installer = "uv"

    def __str__(self) -> str:
        python = f"Python {self.python}".strip()
        return f"{', '.join(self.requirements)}, for {python}" if self.requirements else python


@dataclass(frozen=True)
class NpmProject:
    folder: Path  # it holds a package.json, and may hold a lockfile
    installer = "npm"

    def __str__(self) -> str:
        return f"the packages in {os.path.relpath(self.folder / 'package.json')}"


@dataclass(frozen=True)
class NpxPackages:
    """Those of one call of npx or bunx."""

    specs: tuple[str, ...]
    installer = "npm"

    def __str__(self) -> str:
        return f"{', '.join(self.specs)}, from npm"


@dataclass(frozen=True)
class NotFetched:
    name: str
    why: str
    installer = ""


OXLINT = NpxPackages(("oxlint@1.100.0",))  # for hookproof itself, to analyse JavaScript

Dependency = PythonPackages | NpmProject | NpxPackages | NotFetched
Failures = Iterator[NotFetched]

NOT_FROM_A_REGISTRY = "the plugin chooses where it comes from, and only your own registry is used"
