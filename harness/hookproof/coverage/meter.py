"""Measures one plugin's coverage, scenario by scenario."""

import os
import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from pathlib import Path

from hookproof.coverage.hits import read_hits
from hookproof.coverage.opened import mark_unread, was_read
from hookproof.coverage.own_files import OwnFiles
from hookproof.model.coverage import Coverage, Lines
from hookproof.sandbox.files import Shipment
from hookproof.source.syntax import Script

IS_ON = True  # the benchmark and the tests turn it off, to compare

Seen = Mapping[
    str, frozenset[int] | str
]  # for each file that started, its lines that ran or why none are known

_UNDER_SH = "`sh` runs it, and has no way to report lines"
_UNTRACED = "it was read, but not by a bash, Python or Node with the tracer in it"
_UV = re.compile(r"""\buv['", ]+(-\S+ +)*run\b""")
_SHEDS_TRACER = re.compile(r"PYTHONPATH|\benv +-i?\s|\bpython[\d.]* +-[A-Za-z]*[IES]")


class Meter:
    """`scripts` are those that the handlers can reach. They count even if they never run."""

    def __init__(self, shipment: Shipment, scripts: Sequence[Script]) -> None:
        self.files = OwnFiles(shipment, scripts)
        # uv reads a script for its dependencies, and may then fail to start it.
        self.uv_reads = any(_UV.search(script.text) for script in scripts) and not any(
            _SHEDS_TRACER.search(script.text) for script in scripts
        )

    def start(self, install: Path, world: Path) -> dict[str, str]:
        """Call it once the plugin's copy is ready. It gives the variables that turn the tracers on."""
        if not IS_ON:
            return {}
        for file in self.files.scripts:
            # A link may lead to the user's own file.
            if os.path.realpath(install / file).startswith(f"{world}/"):
                mark_unread(install / file)
        return {"HOOKPROOF_COVERAGE": "1"}

    def seen(self, install: Path, notes: Path) -> Seen:
        seen: dict[str, frozenset[int] | str] = {}
        roots = os.path.realpath(install), str(self.files.root)  # an editable install runs the originals
        for path, hits in read_hits(notes).items():
            names = (self._name(os.path.realpath(path), root) for root in roots if os.path.isfile(path))
            if file := next(filter(None, names), None):
                statements = self.files.statements(file)
                _add(seen, file, statements if isinstance(statements, str) else statements.ran(hits))
        return seen

    def _name(self, real: str, root: str) -> str | None:
        """A script that the handlers name through a link keeps that name."""
        if not real.startswith(f"{root}/") or (file := real.removeprefix(f"{root}/")) not in self.files:
            return None
        if file in self.files.scripts:
            return file
        return next((name for name in self.files.scripts if os.path.realpath(f"{root}/{name}") == real), file)

    def ran_unseen(self, install: Path, file: str) -> bool | None:
        """Whether a script that no tracer saw was read by something that can run it. None if unknown."""
        if self.uv_reads and self.files.scripts[file].language == "python":
            return False
        return was_read(install / file)

    def coverage(self, install: Path, runs: Iterable[Seen], programs: Iterable[Path] = ()) -> Coverage:
        """`programs` are the paths that a command line runs. Those that are no scripts cannot be measured."""
        if not IS_ON:
            return Coverage()
        seen: dict[str, frozenset[int] | str] = {}
        for run in runs:
            for file, ran in run.items():
                _add(seen, file, ran)
        has_traced = bool(seen)
        for file in self.files.scripts.keys() - seen.keys():
            seen[file] = self._of_unseen(install, file, has_traced=has_traced)
        for path in map(Path, map(os.path.normpath, programs)):
            if path.is_relative_to(install) and self.files.is_program(file := str(path.relative_to(install))):
                seen.setdefault(file, _UNTRACED)
        return self._coverage_of(seen)

    def with_unread(self, coverage: Coverage, edited: Collection[str]) -> Coverage:
        """That of a scenario which never read these scripts, now that they have other lines."""
        rest = Coverage(
            {file: lines for file, lines in coverage.lines.items() if file not in edited},
            coverage.covered,
            {file: why for file, why in coverage.unmeasured.items() if file not in edited},
        )
        under_sh = {file: _UNDER_SH for file in edited if self.files.scripts[file].under_sh}
        return rest | self._coverage_of({**dict.fromkeys(edited, frozenset()), **under_sh})

    def _coverage_of(self, seen: Seen) -> Coverage:
        lines, unmeasured = {}, {}
        for file in sorted(file for file in seen if not self.files.is_test(file)):
            statements, ran = self.files.statements(file), seen[file]
            if isinstance(statements, str):
                unmeasured[file] = statements
            elif statements.lines and isinstance(ran, str):
                unmeasured[file] = ran
            elif statements.lines:
                lines[file] = statements.lines
        return Coverage(lines, covered_in(seen), unmeasured)

    def _of_unseen(self, install: Path, file: str, *, has_traced: bool) -> frozenset[int] | str:
        if self.files.scripts[file].under_sh:
            return _UNDER_SH
        statements = self.files.statements(file)
        is_library = has_traced and not isinstance(statements, str) and statements.loads_unseen
        return frozenset() if is_library or self.ran_unseen(install, file) is False else _UNTRACED


def renamed(coverage: Coverage, name: Callable[[str], str]) -> Coverage:
    """For files that findings name from another folder."""
    return Coverage(
        {name(file): lines for file, lines in coverage.lines.items()},
        {name(file): lines for file, lines in coverage.covered.items()},
        {name(file): why for file, why in coverage.unmeasured.items()},
    )


def covered_in(seen: Seen) -> Lines:
    return {file: lines for file, lines in seen.items() if lines and not isinstance(lines, str)}


def _add(seen: dict[str, frozenset[int] | str], file: str, lines: frozenset[int] | str) -> None:
    before = seen.get(file, "")
    if isinstance(before, str):
        seen[file] = lines
    elif not isinstance(lines, str):
        seen[file] = before | lines
