"""Which parts of a document a jq program reads."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from hookproof.source.flow.origins import ITEM, Origin, below, literal, parsed, used_as

_PATH = re.compile(r'(?<![\w$)\]"])(?:\.[A-Za-z_]\w*|\.?\[\d*\]\??)+')
_SELECTED = re.compile(r'select\(\s*\.(\w+)\s*==\s*"([\w-]+)"')
_ON_EACH_ITEM = re.compile(r"\s*(map|any|all|\w+_by)\(")
_ASSIGNS = re.compile(r"(?<![=!<>])=(?!=)")


def picked_by_jq(program: str, source: Sequence[Origin]) -> list[Origin]:
    """A path after a pipe is taken to go on from the first path before it."""
    document, found, prefix = parsed("json", source), list[Origin](), list[str]()
    selected: list[tuple[tuple[str, ...], str]] = []
    # In `[.list[] | .id] | .[]`, the last stage only undoes the brackets.
    for stage in re.split(r"\|=?", re.sub(r"(?<=\])(\s*\|\s*(unique|sort))*\s*\|\s*\.\[\]\s*$", "", program)):
        if _ON_EACH_ITEM.match(stage) and prefix and prefix[-1] != ITEM:
            prefix.append(ITEM)
        paths = [*_paths_in(stage)]
        found = [origin for path in paths for origin in below(document, *prefix, *path)] + found
        selected += (((*prefix, key), value) for key, value in _SELECTED.findall(stage))
        if stage.strip(" )\n") == "length" and prefix[-1:] == [ITEM] and "select(" in program:
            found = [*used_as("length", below(document, *prefix[:-1])), *found]  # of the items that are left
        elif re.search(r"\blength\b", stage):
            found = used_as("length", found or document)
        if paths and stage.lstrip(" [(\n").startswith(".") and not _ASSIGNS.search(stage):
            prefix += paths[0]
    defaults = [literal(value) for value in re.findall(r'//\s*"?([\w-]+)', program) if value != "empty"]
    return [*(replace(origin, selected=(*selected,)) for origin in found or document), *defaults]


def _paths_in(stage: str) -> Iterator[list[str]]:
    for written in _PATH.findall(stage):
        path = re.findall(r"\w+|\[\]", re.sub(r"\[\d+\]", ITEM, written))
        if path != [ITEM] or stage.strip().startswith("."):
            yield path
