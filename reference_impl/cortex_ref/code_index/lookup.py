"""Finding symbols by name, file, kind and package."""

import json
import re
import subprocess
import sys

from cortex_ref.code_index.index import CodeIndex
from cortex_ref.memory.errors import Invalid
from cortex_ref.memory.fields import Fields, Record, optional_text

KINDS = ("func", "struct", "interface", "class", "module", "table")
REGEX_SECONDS = 5
_MATCHER = """import json, re, sys
pattern, names = json.load(sys.stdin)
json.dump([name for name in names if re.search(pattern, name)], sys.stdout)"""


def ends_path(file: str, wanted: str, root: str) -> bool:
    wanted = wanted.replace("\\", "/").removeprefix(f"{root}/").removeprefix("./")
    return f"/{file}".endswith(f"/{wanted}")


def symbols(index: CodeIndex, wanted: Fields) -> list[Record]:
    file, kind, package, query = (optional_text(wanted, key) for key in ("file", "kind", "package", "query"))
    found = [
        symbol
        for symbol in index.symbols
        if (not file or ends_path(symbol["file"], file, index.root))
        and kind in ("", symbol["kind"])
        and (not package or f".{package}." in f".{symbol['module']}.")
    ]
    if not wanted["is_regex"]:
        return [symbol for symbol in found if query.casefold() in symbol["name"].casefold()]
    names = _matching(query, [symbol["name"] for symbol in found])
    return [symbol for symbol in found if symbol["name"] in names]


def _matching(pattern: str, names: list[str]) -> set[str]:
    """In a process of its own: nothing else can stop a pattern that backtracks without end."""
    try:
        re.compile(pattern)
        matched = subprocess.run(
            [sys.executable, "-I", "-S", "-c", _MATCHER],
            input=json.dumps([pattern, names]).encode(),
            capture_output=True,
            check=True,
            timeout=REGEX_SECONDS,
        )
    except (re.error, OverflowError, RecursionError) as error:
        raise Invalid(f"query is not a regular expression: {error}") from None
    except subprocess.TimeoutExpired:
        raise Invalid(f"query took over {REGEX_SECONDS} s to match; simplify it") from None
    return set(json.loads(matched.stdout))
