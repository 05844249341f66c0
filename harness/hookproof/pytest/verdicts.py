"""Give a pytest run that used hookproof the exit codes of the command line."""

from collections import Counter

import pytest

from hookproof.model.errors import Exit
from hookproof.pytest.properties import COVERAGE, STATUS, TARGET, WARNINGS
from hookproof.report.terminal import visible_lines

_WORST_FIRST = {"bug": Exit.BUG, "usage": Exit.USAGE, "fail": Exit.FAIL, "blocked": Exit.BLOCKED}


class Verdicts:
    def __init__(self, reports: list[pytest.TestReport], failures: int, others_ran: bool) -> None:
        """`reports` are hookproof's, and `failures` counts everyone's."""
        self._statuses = Counter(str(dict(report.user_properties)[STATUS]) for report in reports)
        self._statuses["fail"] += failures - sum(report.failed for report in reports)
        # As on the command line, a target that is refused is bad usage only if every other one is too.
        of_targets = [said for report in reports if TARGET in (said := dict(report.user_properties))]
        refused = {said[TARGET] for said in of_targets if said[STATUS] == "refused"}
        is_every_target = all(said[TARGET] in refused for said in of_targets)
        self._statuses["usage" if is_every_target else "blocked"] += self._statuses.pop("refused", 0)
        self._others_ran = others_ran
        self._coverage = sorted(
            f"{said[TARGET]}: {said[COVERAGE]}" for said in of_targets if COVERAGE in said
        )
        noted = ((report.nodeid, dict(report.user_properties).get(WARNINGS)) for report in reports)
        self._warnings = [f"{nodeid}\n{text}" for nodeid, text in noted if text]

    @property
    def exit_code(self) -> Exit:
        ran = self._others_ran or self._statuses.total() > self._statuses["skip"]
        worst = (code for status, code in _WORST_FIRST.items() if self._statuses[status])
        return next(worst, Exit.PASS if ran else Exit.USAGE)

    def summarise(self, terminal: pytest.TerminalReporter) -> None:
        if self._coverage:
            terminal.section("hookproof coverage")
            terminal.line(visible_lines("\n".join(self._coverage)))
        if self._warnings:
            terminal.section("hookproof warnings")
            terminal.line("\n\n".join(self._warnings))
        if self.exit_code == Exit.BLOCKED:
            terminal.section("BLOCKED: something could not be checked")
