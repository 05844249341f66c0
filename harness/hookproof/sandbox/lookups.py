"""The paths that a run looked for. Python and Node list those that were missing, and bash its commands."""

import re
import shlex
from collections.abc import Iterator
from contextlib import suppress

TRACING = {"HOOKPROOF_LOOKUPS": "1"}
FILES = ("sought.lines", "xtrace.lines")
MOST_BYTES = 4 * 1024**2
_MOST_PATHS = 200
_TEST = re.compile(r"(?m)^\++ (?:\[\[|'\['|test) (?:'?!'? )?-([defrs]) (.{1,400}?)(?: \]\]| '\]')?$")
_READ = re.compile(r"(?m)^\++ (?:cat|jq|grep|sed|awk|head|tail|source|\.|ls|find|wc|stat) (.{1,2000})$")
_PATH = re.compile(r"[\w./*-][\w ./*@-]*")


def paths_in(file: str, text: str) -> list[str]:
    """A folder ends with a slash. Those of bash may be relative, and may be there."""
    found = text.split("\n")[:-1] if file == FILES[0] else _of_shell(text)
    return [*dict.fromkeys(found)][:_MOST_PATHS]


def _of_shell(trace: str) -> Iterator[str]:
    for flag, word in _TEST.findall(trace):
        yield word.strip("'").replace("\\", "") + "/" * (flag == "d")
    for line in dict.fromkeys(_READ.findall(trace)):
        with suppress(ValueError):
            paths = (word for word in shlex.split(line) if _PATH.fullmatch(word))
            yield from (path for path in paths if re.search(r"^[./].*\w/|\.(json|md|txt|ya?ml)$", path))
