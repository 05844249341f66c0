"""Gather the reports of the tests that used hookproof, and end the run by them."""

import pytest

from hookproof.pytest.properties import RAN_PORTABLE, STATUS
from hookproof.pytest.verdicts import Verdicts
from hookproof.report.summary import UNCONFINED


class Tally:
    def __init__(self) -> None:
        self.reports: list[pytest.TestReport] = []
        self._others_ran = False
        self._ran_portable = False
        self._verdicts: Verdicts | None = None

    def add(self, report: pytest.TestReport) -> None:
        self._ran_portable |= RAN_PORTABLE in map(tuple, report.user_properties)
        if report.when == "call" and any(name == STATUS for name, *_ in report.user_properties):
            self.reports.append(report)
        elif report.when == "call":
            self._others_ran = True

    def set_exit_code(self, session: pytest.Session, exitstatus: int, *, others_ran: bool) -> None:
        if self.reports and exitstatus in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED):
            self._verdicts = Verdicts(self.reports, session.testsfailed, others_ran or self._others_ran)
            session.exitstatus = self._verdicts.exit_code or session.exitstatus

    def summarise(self, terminal: pytest.TerminalReporter) -> None:
        if self._verdicts:
            self._verdicts.summarise(terminal)
        if self._ran_portable:
            terminal.line(f"hookproof: {UNCONFINED}", yellow=True)
