"""Certain errors on the lines that no scenario reached."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import PurePosixPath

from hookproof import CouldNotTest, Finding, NotExercised
from hookproof.analysers.javascript import javascript_errors
from hookproof.analysers.python import python_errors
from hookproof.analysers.running import AnalyserFailed, CodeError
from hookproof.analysers.shell import shell_errors
from hookproof.engine.lab import Lab
from hookproof.model.coverage import Coverage
from hookproof.source.reach import interpreter_of
from hookproof.source.syntax import Script
from hookproof.source.syntax import field as part
from hookproof_contracts.static.code import Program, is_borrowed

RULE = "The lines that no scenario reached hold no certain error, such as an undefined name."
SOURCE = "ruff, ShellCheck and oxlint, with only their rules for code that cannot work. Fault kind: crash."
_LOADS = r"\b(import|require|from|source|node|bun|python3?|bash)\b|^\s*(\. |\S*/)"


@dataclass(frozen=True)
class UnrunLines:
    coverage: Coverage

    def are_in(self, file: str) -> bool:
        return file in self.coverage.lines and bool(self.coverage.missed(file))

    def hold(self, file: str, line: int) -> bool:
        """A statement's later lines go with its first."""
        start = max((each for each in self.coverage.lines.get(file, ()) if each <= line), default=None)
        return start is not None and start not in self.coverage.covered.get(file, ())

    def require_measured(self) -> None:
        """That no line was missed says nothing of a file whose lines are not known."""
        if any(map(self.are_in, self.coverage.lines)):
            return
        if self.coverage.unmeasured:
            file, why = min(self.coverage.unmeasured.items())
            raise CouldNotTest(f"It is not known which lines of {file} ran, since {why}.")


def unrun_lines(lab: Lab) -> UnrunLines:
    """Of all that was played so far, so ask after the last scenario."""
    return UnrunLines(lab.traces.coverage)


@dataclass
class Analysis:
    unrun: UnrunLines
    findings: list[Finding] = field(default_factory=list)
    left_out: str = ""  # why a file was not analysed

    def judge(self) -> Iterator[Finding]:
        if not self.unrun.coverage.lines and not self.unrun.coverage.unmeasured:
            raise NotExercised("None of the plugin's own code is run.")
        yield from self.findings
        if self.left_out:
            raise CouldNotTest(self.left_out)
        self.unrun.require_measured()


def analyse(lab: Lab, programs: Iterable[Program], errors_seen: str = "") -> Analysis:
    """`errors_seen` is what the runs said when they broke, which other contracts report."""
    analysis, programs = Analysis(unrun_lines(lab)), list(programs)
    everything = list(dict.fromkeys(script for program in programs for script in program.scripts))
    files = {program.shown(s.file): s for program in programs for s in program.scripts if not s.inline}
    unrun = {script: file for file, script in files.items() if analysis.unrun.are_in(file)}
    if borrowed := {script: file for script, file in unrun.items() if is_borrowed(script)}:
        analysis.left_out = f"{min(borrowed.values())} is a bundle or a copy of another's code."
        unrun = {script: file for script, file in unrun.items() if script not in borrowed}
    in_javascript = partial(javascript_errors, is_for_bun=any(program.is_for_bun for program in programs))
    for languages, find in (
        (("python",), python_errors),
        (("bash",), shell_errors),
        (("javascript", "typescript"), in_javascript),
    ):
        scripts = [
            s for s in unrun if s.language in languages and interpreter_of(s.text) not in ("zsh", "ksh")
        ]
        try:
            errors = (
                sorted(find(scripts, everything), key=lambda e: (e.script.file, e.line)) if scripts else []
            )
        except AnalyserFailed as failure:
            message = f"The lines that never ran were not analysed, since {failure}."
            analysis.findings.append(Finding(message, unrun[scripts[0]], None, failure.hint, status="skip"))
            continue
        names = {script.file: unrun[script] for script in scripts}
        for error in _each_cause(errors, errors_seen):
            analysis.findings += _finding(error, names[error.script.file], analysis.unrun, everything)
    return analysis


def _each_cause(errors: Sequence[CodeError], errors_seen: str) -> Iterator[CodeError]:
    """Nothing after a file's first syntax error can be trusted."""
    unparsed = {error.script.file: error for error in reversed(errors) if error.is_syntax}
    for error in errors:
        if unparsed.get(error.script.file, error) is error and not _was_seen(error, errors_seen):
            yield error


def _was_seen(error: CodeError, said: str) -> bool:
    if error.is_syntax:
        is_named = PurePosixPath(error.script.file).name in said
        return is_named and bool(re.search(r"(?i)(syntax|indentation|tab) ?error|unexpected", said))
    return bool(error.name and re.search(rf"\b{re.escape(error.name)}(\\?'? is not defined|: unbound)", said))


def _finding(
    error: CodeError, file: str, unrun: UnrunLines, everything: Sequence[Script]
) -> Iterator[Finding]:
    has_started = bool(unrun.coverage.ran(file))
    # Python and JavaScript parse a whole file first, so one that has started is sound whatever is said of it.
    is_refuted = error.is_syntax and has_started and error.script.language != "bash"
    if is_refuted or not (error.is_syntax or unrun.hold(file, error.line)):
        return
    if not has_started and not _is_loaded(error.script, everything):
        return  # only named, as a template or a page's script is
    # Nothing proves that a file which never started is used, and a shell script may leave before its garbage.
    is_live = has_started and not error.is_syntax and not _is_never_called(error, everything)
    yield Finding(
        f"No scenario reached this line, which cannot work: {error.message.rstrip('.')} ({error.rule}).",
        file,
        error.line,
        "define or import the name, or correct its spelling" if error.name else "correct the line",
        status=None if is_live else "warn",
    )


def _is_loaded(script: Script, everything: Sequence[Script]) -> bool:
    stem = re.escape(PurePosixPath(script.file).stem)
    loads = re.compile(rf"(?m)({_LOADS}).*\b{stem}\b")
    return any(loads.search(other.code) for other in everything if other.file != script.file)


def _is_never_called(error: CodeError, everything: Sequence[Script]) -> bool:
    script = error.script
    for function in script.nodes("function_definition", "function_declaration"):
        is_around = script.line(function) <= error.line <= script.line_at(function.end_point[0])
        if is_around and function.parent == script.root:
            named = re.compile(rf"(?<!\w){re.escape(part(function, 'name'))}(?!\w)")
            return sum(len(named.findall(code)) for code in {each.code for each in everything}) == 1
    return False
