"""Read what a server says when it fails."""

import re

from hookproof.common.words import excerpt

SURE_BUG = re.compile(
    r"NameError|ReferenceError|UnboundLocalError|name '\w+' is not defined|access local variable"
)
# In the words of Python, JavaScript, Go and Rust, with or without the name of the error.
_BUG = re.compile(
    SURE_BUG.pattern
    + r"|\b(Attribute|Index|ZeroDivision|Recursion)Error\b|^(\w+: )?\w*[a-z]\w* is not defined$"
    r"|has no attribute|object is not (callable|subscriptable|iterable)|unsupported operand type"
    r"|can only concatenate|required positional argument|unexpected keyword argument|index out of range"
    r"|is not (a function|a constructor|iterable)|Cannot (read|set|destructure) propert|before initialization"
    r"|Assignment to constant|undefined is not an object|nil pointer dereference|unwrap\(\)` on"
)
_TRACE = re.compile(r"Traceback \(most|^\s+at .*[:(]|^goroutine \d|panicked at|: line \d+: ", re.MULTILINE)


def last_words(stderr: str) -> str:
    """The line that says what went wrong."""
    lines = [line.strip(" |+") for line in stderr.splitlines() if re.search(r"\w", line)]
    errors = [
        line for line in lines if re.match(r"[\w.]*(Error|Exception)\b[^(]*:|panic|(?i:error|fatal)\b", line)
    ]
    return excerpt(errors[-1 if "Traceback" in stderr else 0] if errors else "".join(lines[-1:]), 240)


def bug_in(text: str) -> str:
    """The first line that a runtime wrote about a slip in the code."""
    return next((line for line in text[:4000].splitlines() if _BUG.search(line)), "")


def undefined_in(line: str) -> list[str]:
    return re.findall(r"(\w+)'? is not (?:defined|a function)", line)


def has_trace(stderr: str) -> bool:
    return bool(_TRACE.search(stderr))
