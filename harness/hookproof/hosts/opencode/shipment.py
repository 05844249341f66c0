"""Choose the files to copy into a sandbox. A module may lie in a huge folder that is not its own."""

import os
import re
from collections.abc import Iterator, Mapping
from itertools import islice
from pathlib import Path

from hookproof.common.git import ignored_below, repository_of
from hookproof.common.lazy import lazy
from hookproof.hosts.opencode.discover import read_object
from hookproof.hosts.opencode.imports import specifiers
from hookproof.sandbox.files import Shipment, find_shipment
from hookproof.sandbox.shipped_files import is_too_broad

# The most files and bytes of a folder that is copied whole. A larger one gives what the code names.
_SMALL, _LARGE = (300, 20 * 1024**2), (5000, 50 * 1024**2)
_LEFT_OUT = {".git", "node_modules", "__pycache__", ".nox", ".tox", ".venv"}
_MANIFESTS = ("package.json", "tsconfig.json")
_PART = r"""["'`][\w@./ -]{1,200}["'`]"""
_PATH = re.compile(rf"{_PART}(?:\s*,\s*{_PART}){{0,9}}|\}}/[\w@./-]{{2,200}}")
_ALIAS = ("@/", "~/", "#", "src/")
_READS_FILES = re.compile(r"""import\.meta|__dirname|Bun\.file|["'](node:)?fs(/promises)?["']""")


class Surroundings:
    """The files around a plugin's modules. `base` is the folder that is copied."""

    def __init__(self, root: Path, texts: Mapping[Path, str], *, is_package: bool) -> None:
        self._texts, self._is_package = texts, is_package
        self._wholes: dict[Path, list[Path]] = {}
        self.reads_files = any(map(_READS_FILES.search, texts.values()))
        repository = repository_of(root)
        self._repository = repository if repository and not is_too_broad(repository) else None
        self._own = self.base = Path(os.path.commonpath([root, *(file.parent for file in texts)]))
        if not is_package and not (root / ".opencode").is_dir():
            self._own = self._package_around(self._own)
            self.base = min([self._own, *self._reached()], key=lambda folder: len(folder.parts))

    def _package_around(self, folder: Path) -> Path:
        climbs = any(re.search(r"""["'`/]\.\.["'`/]""", t) or _uses_alias(t) for t in self._texts.values())
        above = (each for each in (folder, *folder.parents) if climbs and not is_too_broad(each))
        return next((f for f in above if (f / "package.json").is_file() or (f / ".git").exists()), folder)

    def _reached(self) -> Iterator[Path]:
        """How far up its paths lead: within its repository, or else within the current folder."""
        limit = self._repository or Path.cwd().resolve()
        for file, text in self._texts.items() if self.reads_files and not is_too_broad(limit) else ():
            ups = [name.split("/").count("..") for name in _paths_in(text)]
            ups += (run.count("(") - 1 for run in re.findall(r"(?:(?:\w+\.)?dirname\(\s*)+", text))
            within = [folder for folder in file.parents if folder.is_relative_to(limit)]
            yield from within[: max(ups, default=0) + 1][-1:]

    @lazy
    def named(self) -> list[Path]:
        """The modules, their manifests, and the shipped files that they name."""
        folders = {f for file in self._texts for f in file.parents if f.is_relative_to(self.base)}
        manifests = (folder / name for folder in sorted(folders) for name in _MANIFESTS)
        return [*self._texts, *manifests, *self._named_by_code()]

    def shipment(self) -> Shipment:
        top = self.base if self._repository else self._own
        wanted = [*self.named, *self._files_of(top / ".opencode", _SMALL)]
        for holder in dict.fromkeys([top, *(file.parent for file in self._texts)]):
            around = (f for f in (*reversed(holder.parents), holder) if f.is_relative_to(top))
            wanted += next(filter(None, (self._whole(folder) for folder in around)), ())
        for file, text in self._texts.items():
            if _uses_alias(text) and file.parent != self._own:
                wanted += self._walk(self._own / file.relative_to(self._own).parts[0])
        names = dict.fromkeys(file.relative_to(self.base).as_posix() for file in wanted)
        return find_shipment(self.base, names, nothing_else=True)

    def _named_by_code(self) -> Iterator[Path]:
        for file, text in self._texts.items():
            starts = [folder for folder in file.parents if folder.is_relative_to(self.base)]
            for name in sorted(set(_paths_in(text))):
                paths = {Path(os.path.normpath(f"{folder}/{name}")) for folder in starts}
                for path in sorted(p for p in paths if os.path.exists(p) and p not in file.parents):
                    if self._is_shipped(path) and (self._repository or self._may_be_its_own(path, name)):
                        yield from self._files_of(path, _SMALL) if path.is_dir() else [path]

    def _may_be_its_own(self, path: Path, name: str) -> bool:
        """With no repository to say what is shipped, the code must lead all the way to a file outside."""
        is_hidden = any(part.startswith(".") for part in path.relative_to(self.base).parts)
        return path.is_relative_to(self._own) or (name.startswith("..") and path.is_file() and not is_hidden)

    def _is_shipped(self, path: Path) -> bool:
        return (
            self.base in path.parents
            and _LEFT_OUT.isdisjoint(path.relative_to(self.base).parts)
            and self._ignored.isdisjoint((path, *path.parents))
        )

    @lazy
    def _ignored(self) -> set[Path]:
        """Less what is built: a folder that holds a module, or one that the package publishes."""
        listed = read_object(self.base / "package.json").get("files") if self._is_package else None
        published = [self.base / str(name) for name in listed] if isinstance(listed, list) else []
        built = {folder for path in (*self._texts, *published) for folder in (path, *path.parents)}
        return ignored_below(self.base) - built

    def _whole(self, folder: Path) -> list[Path]:
        if folder not in self._wholes:
            self._wholes[folder] = self._files_of(
                folder, _LARGE if self.reads_files and self._repository else _SMALL
            )
        return self._wholes[folder]

    def _walk(self, folder: Path) -> Iterator[Path]:
        for parent, children, files in os.walk(folder):
            children[:] = [c for c in children if c not in _LEFT_OUT and Path(parent, c) not in self._ignored]
            yield from (path for name in files if (path := Path(parent, name)) not in self._ignored)

    def _files_of(self, folder: Path, most: tuple[int, int]) -> list[Path]:
        """All of them, or none if there are too many, or the folder holds more than projects."""
        found = [] if is_too_broad(folder) else list(islice(self._walk(folder), most[0] + 1))
        if len(found) > most[0]:
            return []
        readable = [file for file in found if os.path.isfile(file) and os.access(file, os.R_OK)]
        return readable if sum(file.stat().st_size for file in readable) <= most[1] else []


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


def _paths_in(text: str) -> Iterator[str]:
    """Each literal that could be a path, and each run of them joined, as `path.join` would."""
    for found in _PATH.findall(text):
        parts = re.findall(r"""["'`]([^"'`]+)["'`]""", found) or [found[2:]]
        yield from (*parts, "/".join(parts))
