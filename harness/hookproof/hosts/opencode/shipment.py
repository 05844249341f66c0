"""Choose the files to copy into a sandbox. A module may lie in a huge folder that is not its own."""

import os
import re
from collections.abc import Iterator, Mapping
from itertools import islice
from pathlib import Path

from hookproof.hosts.opencode.discover import read_object
from hookproof.hosts.opencode.imports import specifiers
from hookproof.sandbox.files import Shipment, find_shipment

SMALL_FOLDER = 300  # files; a larger one gives only what the code names
_MOST_BYTES = 20 * 1024**2
_LEFT_OUT = {".git", "node_modules", "__pycache__", ".nox", ".tox", ".venv"}
_LITERAL = re.compile(r"""["'`]([\w@./ -]{2,200})["'`]|\}/([\w@./-]{2,200})""")
_ALIAS = ("@/", "~/", "#", "src/")


def base_of(root: Path, texts: Mapping[Path, str]) -> Path:
    """The folder that is copied: `root`, or the package around it if the code reaches out."""
    base = Path(os.path.commonpath([root, *(file.parent for file in texts)]))
    climbs = any(re.search(r"""["'`/]\.\.["'`/]""", text) or _uses_alias(text) for text in texts.values())
    for folder in (base, *base.parents) if climbs else ():
        if (folder / "package.json").is_file() or (folder / ".git").exists():
            return folder if not (root / ".opencode").is_dir() else base
    return base


def shipment_of(base: Path, texts: Mapping[Path, str]) -> Shipment:
    wanted = [*texts, base / "package.json", base / "tsconfig.json", *_named_in(base, texts)]
    for folder in (base, base / ".opencode"):
        wanted += _files_of(folder)
    for file in (file for file, text in texts.items() if _uses_alias(text) and file.parent != base):
        wanted.append(base / file.relative_to(base).parts[0])
    names = dict.fromkeys(file.relative_to(base).as_posix() for file in wanted)
    return find_shipment(base, names, nothing_else=True)


def unpublished(shipment: Shipment, entry: str) -> set[str]:
    """What `files` in package.json keeps out of the npm package."""
    from pathspec import GitIgnoreSpec

    listed = read_object(shipment.root / "package.json").get("files")
    if not isinstance(listed, list):
        return set()
    published = GitIgnoreSpec.from_lines(re.sub(r"^(!?)\./", r"\1/", str(pattern)) for pattern in listed)
    always = re.compile(rf"(?i)package\.json|(readme|licen[cs]e)[^/]*|{re.escape(entry)}")
    return {file for file in shipment.files if not always.fullmatch(file) and not published.match_file(file)}


def _uses_alias(text: str) -> bool:
    return any(name.startswith(_ALIAS) for name in specifiers(text))


def _named_in(base: Path, texts: Mapping[Path, str]) -> Iterator[Path]:
    for file, text in texts.items():
        for name in {one or other for one, other in _LITERAL.findall(text)}:
            paths = {Path(os.path.normpath(f"{folder}/{name}")) for folder in (file.parent, base)}
            for path in (path for path in paths if base in path.parents and os.path.exists(path)):
                if _LEFT_OUT.isdisjoint(path.relative_to(base).parts):
                    yield from _files_of(path) if path.is_dir() else [path]


def _files_of(folder: Path) -> list[Path]:
    """All of them, or none if the folder is not small."""

    def walk() -> Iterator[Path]:
        for parent, children, files in os.walk(folder):
            children[:] = [child for child in children if child not in _LEFT_OUT]
            yield from (Path(parent, name) for name in files)

    found = list(islice(walk(), SMALL_FOLDER + 1))
    readable = [file for file in found if os.path.isfile(file) and os.access(file, os.R_OK)]
    is_small = len(found) <= SMALL_FOLDER and sum(file.stat().st_size for file in readable) <= _MOST_BYTES
    return readable if is_small else []
