"""What a check produces. Every report format reads these."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from hookproof.model.comparison import Comparison, HandlerSummary
from hookproof.model.cost import Costs
from hookproof.model.coverage import Coverage
from hookproof.model.edit import Edits
from hookproof.model.errors import Exit, UsageError
from hookproof.model.trace import Trace

GATE = "gate"  # the suite that judges a check as a whole

Status = Literal["pass", "warn", "fail", "blocked", "skip", "waived"]
SkipCause = Literal["not-applicable", "untested"]
Verdict = Literal["pass", "fail", "blocked"]


@dataclass(frozen=True)
class Target:
    """One plugin on one surface."""

    path: str  # as the user gave it
    root: Path
    surface: str
    entry: Path | None = None  # the file that it was recognised by, where the folder alone does not say
    is_undeclared: bool = field(default=False, kw_only=True)  # it is tried on this host only by request

    @property
    def key(self) -> tuple[str, str, Path | None]:
        """The same for each suite's view of one target, and for its reports."""
        return self.path, self.surface, self.root


@dataclass(frozen=True)
class Finding:
    """One thing that a contract has to say. Without a status it takes the contract's level."""

    message: str
    file: str | None = None
    line: int | None = None
    fix: str | None = None
    rerun: str | None = None
    status: Status | None = None  # a `skip` counts as untested
    # Names its cause. A contract's findings with one cause, or one message, are reported as one.
    group: str | None = None
    edits: Edits = ()  # what `--fix` tries, where the fault has one right answer


@dataclass(frozen=True)
class UntestedPart:
    """Something of the plugin's that hookproof could not run. Evidence lists them in `untested()`."""

    what: str  # such as "the prompt handler for Stop"
    why: str  # such as "it needs a model"
    file: str | None = None
    line: int | None = None
    is_reported: bool = False  # a `fail` or `blocked` result already gives the reason
    unless_line_ran: tuple[str, int] | None = None  # an author's scenario that reaches it has tested the part


@dataclass(frozen=True)
class Result:
    contract: str
    status: Status
    message: str
    file: str | None = None
    line: int | None = None
    fix: str | None = None
    rerun: str | None = None
    reason: str | None = None  # the author's, where it is waived
    cause: SkipCause | None = None
    group: str | None = field(default=None, compare=False)
    places: tuple["Result", ...] = ()  # where one cause has several places, a result for each
    edits: Edits = field(default=(), compare=False, repr=False)  # for its own place
    hosts: tuple[str, ...] = ()  # where one fault shows on several, their surfaces

    @property
    def members(self) -> tuple["Result", ...]:
        return self.places or (self,)

    @property
    def all_edits(self) -> Edits:
        """For all its places. A waived finding is left alone."""
        edits = (edit for member in self.members for edit in member.edits)
        return tuple(dict.fromkeys(edits)) if self.status in ("fail", "warn") else ()

    @property
    def other_places(self) -> list[tuple[str, int | None]]:
        places = dict.fromkeys((member.file, member.line) for member in self.places if member.file)
        return [(file, line) for file, line in places if (file, line) != (self.file, self.line)]


@dataclass(frozen=True)
class TargetReport:
    path: str
    surface: str
    isolation: str
    host: str
    results: tuple[Result, ...]
    root: Path | None = field(default=None, compare=False)  # what each result's `file` is relative to
    entry: Path | None = field(default=None, compare=False)
    coverage: Coverage = field(default_factory=Coverage, compare=False, repr=False)
    untested: tuple[UntestedPart, ...] = ()
    cost: Costs = field(default_factory=dict, compare=False, repr=False)
    is_cut_short: bool = False  # a budget of runs kept some input from being sent
    # None for a kind of plugin that no other host loads, and where only some contracts were chosen.
    handlers: tuple[HandlerSummary, ...] | None = field(default=None, compare=False, repr=False)
    told_elsewhere: tuple[Result, ...] = ()  # its faults that are among an earlier host's results
    traces: tuple[Trace, ...] = field(default=(), compare=False, repr=False)
    # By contract id, the UsageError or the bug in hookproof that blocked it.
    errors: Mapping[str, Exception] = field(default_factory=dict, compare=False, repr=False)

    @property
    def key(self) -> tuple[str, str, Path | None]:
        return self.path, self.surface, self.root


def are_all_refused(reports: Sequence[TargetReport]) -> bool:
    return {report.key for report in reports if report.errors} == {report.key for report in reports}


@dataclass(frozen=True)
class Report:
    targets: tuple[TargetReport, ...]
    strict: bool = False
    # By contract id, the rule and its source.
    rules: Mapping[str, tuple[str, str]] = field(default_factory=dict, compare=False, repr=False)
    # Where nothing was selected, or the run could not go on: why, and the exit code.
    note: str = ""
    outcome: Exit | None = None
    comparisons: tuple[Comparison, ...] = ()

    def is_red(self, result: Result) -> bool:
        return result.status in ("fail", "blocked") or (self.strict and result.status == "warn")

    @property
    def counts(self) -> Counter[Status]:
        return Counter(result.status for target in self.targets for result in target.results)

    @property
    def has_tested(self) -> bool:
        """A gate that stands beside other contracts does not count, since it only judges their results."""
        results = [result for target in self.targets for result in target.results]
        own = [result for result in results if not result.contract.startswith(f"{GATE}.")]
        return any(result.status != "skip" for result in own or results)

    @property
    def bugs(self) -> list[Exception]:
        """One error for each, however many contracts it blocked."""
        errors = (error for target in self.targets for error in target.errors.values())
        return list({repr(error): error for error in errors if not isinstance(error, UsageError)}.values())

    @property
    def exit_code(self) -> Exit:
        if self.outcome is not None:
            return self.outcome
        if self.bugs:
            return Exit.BUG
        if are_all_refused(self.targets):
            return Exit.USAGE
        counts = self.counts
        if counts["fail"] or (self.strict and counts["warn"]):
            return Exit.FAIL
        if counts["blocked"]:
            return Exit.BLOCKED
        return Exit.PASS if self.has_tested else Exit.USAGE

    @property
    def verdict(self) -> Verdict:
        """A run that tested nothing is `blocked`, never `pass`."""
        code = self.exit_code
        return "pass" if code == Exit.PASS else "fail" if code == Exit.FAIL else "blocked"
