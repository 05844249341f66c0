"""The line of each table and key in a TOML file. A key inside an inline table has its table's line."""

import re
from collections import Counter

from hookproof.common.documents import Pointer

_KEY = r"""[\w."' -]+"""
_LONG_STRING = re.compile(r'"""(?:\\.|[^\\])*?"""' + r"|'''.*?'''", re.DOTALL)


def toml_lines(text: str) -> dict[Pointer, int]:
    lines: dict[Pointer, int] = {}
    arrays, table = Counter[Pointer](), tuple[str | int, ...]()
    bare = _LONG_STRING.sub(lambda found: '""' + "\n" * found[0].count("\n"), text)
    for number, line in enumerate(bare.split("\n"), 1):
        if header := re.fullmatch(rf"\s*(\[\[?)({_KEY})\]\]?\s*(#.*)?", line):
            table, parts = (), _parts(header[2])
            for depth, part in enumerate(parts, 1):
                table += (part,)
                arrays[table] += header[1] == "[[" and depth == len(parts)
                lines.setdefault(table, number)
                table += (arrays[table] - 1,) if arrays[table] else ()
            lines[table] = number
        elif key := re.match(rf"\s*({_KEY})=", line):
            parts = _parts(key[1])
            for depth in range(len(parts)):
                lines.setdefault(table + parts[: depth + 1], number)
    return lines


def _parts(key: str) -> tuple[str, ...]:
    return tuple(part.strip("\"' ") for part in key.split("."))
