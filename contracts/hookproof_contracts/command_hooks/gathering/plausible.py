"""Values for a field or a variable that no real one stands for, guessed from its name and the code."""

import re
from typing import Any

from hookproof.source.syntax import Script

_NUMBER = re.compile(
    r"(?i)code$|count|tokens|_ms$|[a-z]Ms$|duration|seconds|cost|percent|size|total|num_|depth"
)
_FLAG = re.compile(r"(?i)^(is|has|was)_?|success|failed|enabled|active|^ok$")
_PATH = re.compile(r"(?i)path|file")
_FOLDER = re.compile(r"(?i)dir|root|folder|workspace")
_LOOKED_AT = 1500  # characters of code, from the line of the read


def plausible_values(name: str, script: Script | None = None, line: int = 0) -> list[Any]:
    value = _by_name(name)
    if isinstance(value, bool):
        return [True, False]
    if isinstance(value, int):
        return [value, 0]
    code = (
        "\n".join(script.code.split("\n")[0 if script.one_line else line - script.first_line :])
        if script
        else ""
    )
    compared = re.findall(r"""[=!]=+\s*["']([\w -]+)["']""", code[:_LOOKED_AT])[:2]
    keys = re.findall(r"""\.get\(["'](\w+)|\.(\w+)\b(?!\()""", code[:_LOOKED_AT])
    as_object = {key: _by_name(key) for pair in keys for key in pair if key and key != name}
    return [value, *compared, *filter(None, [as_object])]


def _by_name(name: str) -> Any:
    if _FLAG.search(name):
        return True
    if _NUMBER.search(name):
        return 4242
    return "<project>/app.py" if _PATH.search(name) else "<project>" if _FOLDER.search(name) else "plausible"
