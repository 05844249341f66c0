"""All that one handler's scripts ask of the world."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from hookproof.source.flow.code import CodeFlow
from hookproof.source.flow.code_branches import code_branches
from hookproof.source.flow.demands import Branch
from hookproof.source.flow.origins import Origin, outside
from hookproof.source.flow.shell import ShellFlow
from hookproof.source.flow.shell_branches import shell_branches
from hookproof.source.syntax import Script

Place = tuple[str, int]


class Reading:
    def __init__(self, scripts: Sequence[Script]) -> None:
        self.scripts = [script for script in scripts if not script.inline or script.language == "bash"]
        self._shell = ShellFlow([s for s in self.scripts if s.language == "bash"])
        self._code = CodeFlow([s for s in self.scripts if s.language not in ("bash", "other")])
        self.branches = [*shell_branches(self._shell), *code_branches(self._code)]
        self._functions = {**self._shell.functions, **self._code.functions}
        self._lines = {script.file: script.lines for script in self.scripts if not script.inline}
        self._behind: dict[Branch, set[Place]] = {}

    @cached_property
    def everything_read(self) -> list[Origin]:
        tested = (demand.origin for branch in self.branches for demand in branch.demands)
        return list(
            dict.fromkeys(outside([*self._shell.everything_read(), *self._code.everything_read(), *tested]))
        )

    def behind(self, branch: Branch) -> set[Place]:
        """Its lines, and those of the functions that they name, however indirectly."""
        if branch not in self._behind:
            places = [(branch.file, line) for span in branch.spans for line in span]
            named: set[str] = set()
            for file, line in places:
                words = set(re.findall(r"[\w-]+", "".join(self._lines.get(file, [])[line - 1 : line])))
                places += self._bodies(words - named)
                named |= words
            self._behind[branch] = set(places)
        return self._behind[branch]

    def _bodies(self, names: Iterable[str]) -> Iterator[Place]:
        for script, node in (site for name in names for site in self._functions.get(name, ())):
            yield from ((script.file, row + 1) for row in range(node.start_point[0], node.end_point[0] + 1))
