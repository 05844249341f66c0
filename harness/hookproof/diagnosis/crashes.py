"""Read what a program says when it fails: which line tells why, and where in its code."""

import re

from hookproof.common.words import ends_of, excerpt
from hookproof.diagnosis import patterns


def last_words(stderr: str) -> str:
    """The line that says what went wrong."""
    lines = [line.strip(" |+") for line in stderr.splitlines() if re.search(r"\w", line)]
    errors = [
        line for line in lines if re.match(r"[\w.]*(Error|Exception)\b[^(]*:|panic|(?i:error|fatal)\b", line)
    ]
    return excerpt(errors[_cause_index(stderr)] if errors else "".join(lines[-1:]), 240)


def breakage(text: str) -> str | None:
    """The line of `text` that shows a program breaking, as opposed to refusing."""
    text = ends_of(text, 40_000)
    if not (found := patterns.BREAKAGE.search(text)):
        return None
    if named := re.findall(r"^(?:[\w.]*(?:Error|Exception)\b|.*: error: ).*", text, re.MULTILINE):
        return str(named[_cause_index(text)])
    return text[text.rfind("\n", 0, found.start()) + 1 :].partition("\n")[0]


def bug_in(text: str) -> str:
    """The first line that a runtime wrote about a slip in the code."""
    return next((line for line in text[:4000].splitlines() if patterns.BUG.search(line)), "")


def undefined_in(line: str) -> list[str]:
    return re.findall(r"(\w+)'? is not (?:defined|a function)", line)


def has_trace(stderr: str) -> bool:
    return bool(patterns.STACK_TRACE.search(stderr))


def places_in(stderr: str, path: str) -> list[tuple[str, int]]:
    """The files and lines that an interpreter names, innermost first. The regex `path` has one group."""
    found = [(file, int(line)) for file, line in re.findall(path + r'(?:", line |: line |: |:)(\d+)', stderr)]
    return found[::-1] if _cause_index(stderr) else found


def _cause_index(stderr: str) -> int:
    """Python ends with the cause, and the others begin with it."""
    return -1 if "Traceback" in stderr else 0
