"""Certain errors in Python, from ruff."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from hookproof.analysers.running import AnalyserFailed, CodeError, json_from
from hookproof.source.syntax import Script, text

HINT = "install hookproof again, with its dependencies"
# Each raises an exception whenever its line runs.
_RULES = (
    *("F821", "F823"),  # an undefined name, and a local that is read before it is assigned
    *("F501", "F502", "F503", "F505", "F506", "F507", "F508", "F509", "F521", "F524", "F525"),  # formats
    *("F701", "F702", "F704", "F706", "F707"),  # a statement where none can stand
    *("B016", "B030", "PLE0117", "PLE0118", "PLE1142", "PLE1507", "PLE1132"),
)
_MAKES_NAMES = re.compile(
    r"\b(globals|vars|locals)\(\)\s*(\[.*\]\s*=[^=]|\.(update|setdefault))|\bexec\(|\bbuiltins\b|gettext"
)
_OF_PYTHON_2 = ("unicode", "basestring", "long", "xrange", "raw_input", "unichr", "reload", "WindowsError")


def find_ruff() -> str | None:
    """The one that was installed with hookproof."""
    try:
        from ruff import find_ruff_bin

        return str(find_ruff_bin())
    except (ImportError, FileNotFoundError):
        return None


def python_errors(scripts: Sequence[Script], everything: Sequence[Script]) -> Iterator[CodeError]:
    if not (ruff := find_ruff()):
        raise AnalyserFailed("ruff is missing", HINT)
    options = ["--isolated", "--no-cache", "--ignore-noqa", "--target-version=py314", "--output-format=json"]
    # A comment can switch off every rule for a whole file.
    files = {f"{n}.py": re.sub(r"#\s*(ruff|flake8)\s*:", "#", s.text) for n, s in enumerate(scripts)}
    for found in json_from("ruff", [ruff, "check", *options, f"--select={','.join(_RULES)}", *files], files):
        script, row = scripts[int(Path(found["filename"]).stem)], found["location"]["row"]
        name = found["message"].split("`")[1] if found["code"] == "F821" else ""
        if not (name and _may_be_defined(script, row, name, everything)):
            is_syntax = found["code"] not in _RULES
            rule = "ruff" if is_syntax else f"ruff {found['code']}"
            yield CodeError(script, row, rule, found["message"].split(". ")[0], name, is_syntax)


def _may_be_defined(script: Script, row: int, name: str, everything: Sequence[Script]) -> bool:
    """Or is never looked up, as in an annotation."""
    types = (node for node in script.nodes("type") if node.start_point[0] < row <= node.end_point[0] + 1)
    is_given = re.compile(rf"\.{name}\s*=[^=]|\bexec\(|\binit_globals\b")
    return (
        any(name in text(node) for node in types)
        or bool(_MAKES_NAMES.search(script.code))
        or any(is_given.search(other.code) for other in everything if other is not script)
        or (name in _OF_PYTHON_2 and bool(re.search(r"version_info|PY[23]|win32|\bnt\b", script.code)))
    )
