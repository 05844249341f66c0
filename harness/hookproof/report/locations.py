"""Where a result points, as a code host names files: from the top of the repository."""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from hookproof.common.git import repository_of
from hookproof.engine.registry import installed_suites
from hookproof.model.results import Result, TargetReport


@dataclass(frozen=True)
class Location:
    path: Path  # absolute only if it lies outside the base
    line: int


class Locator:
    def __init__(self) -> None:
        here = Path.cwd().resolve()
        self.base = repository_of(here) or here
        self._widths: dict[Path, list[int]] = {}

    def locate(self, target: TargetReport, result: Result) -> Location:
        """A result with no file of its own gets the one that its plugin was recognised by."""
        root = target.root or self.base
        if result.file and os.path.isfile(root / result.file):
            return self.at(root / result.file, result.line or 1)
        return self.anchor(root, target.entry)

    def anchor(self, root: Path, entry: Path | None = None) -> Location:
        marks = (root / mark for suite in installed_suites() for mark in suite.search.marks)
        # A code host shows nothing for a folder, so any file is better.
        candidates = (*filter(None, [entry]), *marks, *root.glob("README*"), *sorted(root.glob("*")))
        return self.at(next(filter(os.path.isfile, candidates), root), 1)

    def width(self, location: Location) -> int:
        """The characters in its line, or 0 if there is no such line."""
        if (file := self.base / location.path) not in self._widths:
            self._widths[file] = []
            with suppress(OSError), file.open(encoding="utf-8-sig", errors="replace") as lines:
                self._widths[file] = [len(line.rstrip("\n")) for line in lines]
        return sum(self._widths[file][location.line - 1 : location.line])

    def at(self, file: Path, line: int) -> Location:
        real = file.resolve()
        return Location(real.relative_to(self.base) if real.is_relative_to(self.base) else real, line)
