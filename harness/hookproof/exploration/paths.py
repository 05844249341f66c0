"""Tie the paths that a run looked for to the places where the code reads a file."""

import re
from collections.abc import Iterable, Sequence

from hookproof.source.flow.origins import Origin

AT_THE_END = 3
_CODE = re.compile(r"\.(py[co]?|[cm]?[jt]sx?|node)$|(^|/)(node_modules|__pycache__|\.git|\.?venv|bin)(/|$)")


def fit(origin: Origin, path: str) -> int:
    """By the parts of its path that the code spells."""
    whole = (_fit(name, f"/{path}") for name in origin.name)
    last = (min(_fit(name.rpartition("/")[2], f"/{path}"), AT_THE_END) for name in origin.name)
    return max((*whole, *(score for score in last if score == AT_THE_END)), default=0)


def _fit(name: str, path: str) -> int:
    """1 for a folder or a suffix, 2 for a part of the file's name, and more for the end of the path."""
    parts = [
        re.escape(part) for part in re.sub(r"^[~.]?/", "", name[-300:]).rstrip("/").split("*")[-4:] if part
    ]
    if len(re.findall(r"\w", "".join(parts))) < 2 or not (found := re.search(".*".join(parts), path)):
        return 0
    if re.fullmatch(r"[*/]*\.(jsonl?|md|txt|log)", name):
        return 1
    if re.search(".*".join(parts) + "/?$", path):
        return AT_THE_END + ("/" in name.strip("*/"))
    return 1 if "/" in path[found.end() :] else 2


def best_fits(origin: Origin, paths: Iterable[str]) -> list[str]:
    fits = {path: fit(origin, path) for path in paths if may_plant(path)}
    most = max(fits.values(), default=0)
    return [path for path, score in fits.items() if score == most > 0]


def may_plant(path: str) -> bool:
    """State and settings, but no code, and nothing that would take the place of a part of the plugin."""
    return not _CODE.search(path) and not (path.startswith("<plugin>/") and path.endswith(".sh"))


def file_for(path: str, reads: Sequence[Origin]) -> str:
    """A folder or a pattern gets a file that fits what the code looks for in it."""
    names = [name for read in reads for name in read.name]
    is_a_folder = path.endswith("/") or ("*" not in path and any(read.use == "folder" for read in reads))
    if is_a_folder:
        patterns = [name.rpartition("/")[2] for name in names if re.search(r"\*[^/]*\.\w+$", name)]
        path = f"{path.rstrip('/')}/{(patterns or ['sample.json' if _any_json(reads) else 'sample.md'])[0]}"
    return re.sub(r"\*+", "sample", path)


def _any_json(reads: Sequence[Origin]) -> bool:
    return any(read.syntax == "json" for read in reads)
