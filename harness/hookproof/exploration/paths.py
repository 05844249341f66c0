"""Tie the paths that a run looked for to the places where the code reads a file."""

import re
from collections.abc import Iterable, Sequence

from hookproof.source.flow.origins import Origin

_CODE = re.compile(r"\.(py[co]?|[cm]?[jt]sx?|node)$|(^|/)(node_modules|__pycache__|\.git|\.?venv|bin)(/|$)")


def fit(origin: Origin, path: str) -> int:
    """By the parts of its path that the code spells: 3 for the end, 2 for the file's name, 1 for a folder."""
    best = 0
    for name in origin.name:
        parts = [re.escape(part) for part in re.sub(r"^[~.]?/", "", name).rstrip("/").split("*") if part]
        if len(re.findall(r"\w", "".join(parts))) < 2 or not (found := re.search(".*".join(parts), path)):
            continue
        is_a_suffix = bool(re.fullmatch(r"[*/]*\.(jsonl?|md|txt|log)", name))
        is_the_end = re.search(".*".join(parts) + "$", path) and not is_a_suffix
        best = max(best, 3 if is_the_end else 1 if is_a_suffix or "/" in path[found.end() :] else 2)
    return best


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
