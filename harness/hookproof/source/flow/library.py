"""What the usual functions and operators of Python and JavaScript give."""

import re
from collections.abc import Sequence
from dataclasses import replace

from hookproof.source.flow.origins import (
    ENTRY,
    ITEM,
    Origin,
    Use,
    below,
    file_at,
    joined,
    literal,
    literals,
    outside,
    parsed,
    texts,
    used_as,
)

CLIENTS = ("requests", "httpx", "axios")
_WORDS = {
    "read": "open read_text read_bytes readFileSync readFile createReadStream file",
    "exists": "exists existsSync isfile is_file stat statSync lstatSync access accessSync getmtime getsize",
    "folder": "isdir is_dir listdir scandir iterdir glob iglob rglob walk readdirSync readdir",
    "parse": "load loads safe_load parse json",
    "run": "run check_output Popen execSync execFileSync spawnSync",
    "which": "which",
    "request": "fetch urlopen",
    "clock": "time now utcnow",
    "number": "int float Number parseInt parseFloat",
    "length": "len",
    "date": "Date fromisoformat strptime",
    "entries": "items values entries keys",
    "items": "map filter some every find forEach includes push append slice",
    "pattern": "compile RegExp",
    "search": "search match findall exec matchAll",
    "keeps": "join resolve joinpath Path expanduser abspath realpath str String "
    "set Set frozenset tuple list freeze",
}
_ROLES = {word: role for role, words in _WORDS.items() for word in words.split()}
_USES: dict[str, Use] = {
    "read": "",
    "exists": "exists",
    "folder": "folder",
    "number": "number",
    "date": "date",
}
_KEY = re.compile(r"""(?<![\\\w(\[?])([A-Za-z_][\w-]+)(\\?")?(?:\\s[*+]?|\[\[:\w+:\]\][*+]| [*+]?)?([:=])""")


def is_known(function: str) -> bool:
    return function in _ROLES or function == "get"


def keys_in(pattern: str, source: Sequence[Origin]) -> list[Origin]:
    """What a pattern such as `^count: (.*)` picks from a text, or else the text."""
    found = _KEY.search(pattern)
    unkeyed = [origin for origin in outside(source) if origin.kind != "input" or not origin.keys]
    if not found or not unkeyed:
        return outside(source)
    return below(parsed("json", unkeyed) if found[2] else unkeyed, found[1], syntax=found[3])


def result_of(
    function: str, holder: str, own: Sequence[Origin], given: Sequence[Sequence[Origin]]
) -> list[Origin]:
    """`own` are the origins of `holder`, whose method it is."""
    first, everything = given[0] if given else (), [*own, *(origin for each in given for origin in each)]
    match role := "request" if holder in CLIENTS else _ROLES.get(function):
        case "read" | "exists" | "folder":
            return file_at([*own, *first], _USES[role])
        case "parse" if holder != "Date":
            syntax = next((name for name in ("yaml", "toml") if name in holder.lower()), "json")
            return parsed(syntax, everything)
        case "run" | "which":
            use: Use = "exists" if role == "which" else ""
            lines = texts(first) if use else [" ".join(texts(everything))]
            return [Origin("program", line, use=use) for line in lines if line]
        case "request":
            return [Origin("service")]
        case "clock":
            return [Origin("clock", "ms" if holder == "Date" else "s")]
        case "date" | "parse":
            return used_as("date", outside(first)) if given else [Origin("clock", "ms")]
        case "number":
            return used_as("number", first)
        case "length":
            return used_as("length", outside(first))
        case "entries":
            return [*below(everything, ENTRY), *(origin for origin in everything if not origin.is_outside)]
        case "items" if function == "find":
            return below(own, ITEM)
        case "pattern":
            return [Origin("pattern", source) for source in texts(first)]
        case "search":
            patterns = [str(o.name) for o in everything if o.kind == "pattern"] or texts(first)
            return [each for pattern in patterns or [""] for each in keys_in(pattern, everything)]
        case "keeps":
            return everything
    return [*own, *(origin for origin in everything if origin.kind not in ("literal", "pattern"))]


def computed(operator: str, left: Sequence[Origin], right: Sequence[Origin]) -> list[Origin]:
    numbers = [[n for n in literals(side) if type(n) in (int, float)] for side in (left, right)]
    rest = [origin for origin in (*left, *right) if origin.kind != "literal"]
    if texts([*left, *right]) and not numbers[1]:
        return [*left, *right] if operator == "/" else joined([left, right])  # `/` joins paths in Python
    if operator == "/" and 1000 in numbers[1]:
        rest = [replace(origin, name="s") if origin.kind == "clock" else origin for origin in rest]
    if not rest and all(numbers) and operator in "+*":
        one, other = numbers[0][0], numbers[1][0]
        return [literal(min(one + other if operator == "+" else one * other, 10**15))]
    return used_as("number", rest) if operator != "+" or any(numbers) else rest
