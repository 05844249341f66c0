"""The files behind a command line, laid out again in a sandbox.

The current folder and the project of each file that the command names are copied under their full paths,
so that relative paths hold and the server may write. What is installed, or too large, is linked.
"""

import os
import re
import shutil
import site
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from hookproof.hosts.mcp.installations import installation_of, is_virtualenv
from hookproof.sandbox.files import Shipment
from hookproof.sandbox.shipped_files import is_too_broad
from hookproof.sandbox.view import view_of

MOST_FILES = 2000
MOST_BYTES = 32 * 1024**2
_LINKED = ("node_modules", ".git", "target")
_CACHES = ("__pycache__", ".mypy_cache", ".ruff_cache", ".pytest_cache", ".nox", ".tox")
_PROJECT_MARKS = (".git", "package.json", "pyproject.toml", "setup.py", "deno.json", "go.mod", "Gemfile")
_SYSTEM = ("bin", "dev", "etc", "lib", "lib64", "proc", "sys", "usr")
_CODE = (".py", ".js", ".mjs", ".cjs", ".ts", ".sh", ".rb")


def named_paths(cwd: Path, words: Iterable[str]) -> Iterator[Path]:
    for word in words:
        for part in dict.fromkeys([word, word.partition("=")[2], *re.split(r"""[\s=:;'"]+""", word)]):
            if part and os.path.exists(path := Path(os.path.abspath(cwd / part))):
                yield from (path, path.resolve())
                with suppress(OSError):
                    if path.is_file():
                        with path.open("rb") as file:
                            shebang = re.match(rb"#! ?(/\S+)", file.read(256))
                        yield from [Path(os.fsdecode(shebang[1]))] if shebang else []


def _project_of(path: Path) -> Path:
    folder = path if path.is_dir() else path.parent
    above = (parent for parent in (folder, *folder.parents) if not is_too_broad(parent))
    marked = [parent for parent in above if any(os.path.exists(parent / mark) for mark in _PROJECT_MARKS)]
    return marked[-1] if marked else folder


class Mirror:
    def __init__(self, cwd: Path, given: Sequence[str] = (), declared: Sequence[str] = ()) -> None:
        """The user's words are `given`. A plugin's `declared` words and its links open no private folder."""
        self.cwd, self.user_base = cwd, Path(site.getuserbase())
        typed = list(named_paths(cwd, given))
        projects = {_project_of(path).resolve() for path in (cwd, *typed) if not installation_of(path)}
        self._opened = [*(root for root in projects if not is_too_broad(root)), *filter(Path.is_file, typed)]
        wanted = [*typed, *filter(self._may_show, named_paths(cwd, declared))]
        named = [p for p in dict.fromkeys(wanted) if p.parts[1:2] not in (("dev",), ("proc",))]
        own = [path for path in named if not installation_of(path)]
        self._installed = [folder for path in named for folder in installation_of(path)]
        roots = {_project_of(path) for path in (cwd, *own)}
        above = {folder for root in roots for folder in (root, *root.parents)}
        # Node looks for these in every folder above a script.
        self._links = {
            p for f in above for n in ("node_modules", "package.json") if os.path.exists(p := f / n)
        }
        self._links.update(self._installed)
        self._copies: list[Path] = []
        self._folders: list[Path] = []
        self._copied_roots: list[Path] = []
        for root in sorted(roots):
            if is_too_broad(root):
                beside = [path for path in own if path.parent == root and path.is_file()]
                kinds = {path.suffix for path in beside} & set(_CODE)
                self._links.update(beside, (path for kind in kinds for path in root.glob(f"*{kind}")))
            elif not any(root.is_relative_to(copied) for copied in self._copied_roots):
                self._add(root)
        self._links = {link for link in self._links if not link.is_symlink() or self._may_show(link)}
        shown = [*self._copied_roots, *self._links, *(link.resolve() for link in self._links)]
        self.readable = [*shown, *self._installed, Path(site.getusersitepackages())]
        own_links = set(filter(self._is_the_users, (link.resolve() for link in self._links)))
        # A link may lead back into a copied project, as a workspace's does, so that one counts too.
        self.linked = sorted({*own_links, *self._copied_roots}) if own_links else []
        self.sources = self._sources([path for path in own if path.is_file()])

    def withheld(self, words: Sequence[str]) -> str | None:
        """Why a declared command cannot be started. Completes "It is not started: ..."."""
        for path in named_paths(self.cwd, words):
            if path.is_file() and not self._may_show(path):
                return f"it names {path}, which is private; check it with --mcp to allow that"
        return None

    def _is_the_users(self, real: Path) -> bool:
        """And not the system's, or a runtime that is installed outside the project."""
        if real.name == "node_modules" or any(map(real.is_relative_to, self._opened)):
            return True
        return real not in self._installed and real.parts[1] not in _SYSTEM

    def _may_show(self, path: Path) -> bool:
        """Both where it lies and where it leads."""
        return all(
            any(map(place.is_relative_to, self._opened))
            or not any(map(place.is_relative_to, view_of(()).hidden))
            or installation_of(place)
            for place in (path.parent.resolve() / path.name, path.resolve())
        )

    def _add(self, root: Path) -> None:
        copies, folders, links, size = list[Path](), [root], list[Path](), 0
        for folder in folders:
            with suppress(OSError), os.scandir(folder) as entries:
                for entry in entries:
                    path, is_folder = Path(entry.path), entry.is_dir()
                    if entry.is_symlink() or (is_folder and (entry.name in _LINKED or is_virtualenv(path))):
                        links.append(path)
                    elif is_folder and entry.name not in _CACHES:
                        folders.append(path)
                    elif entry.is_file():
                        copies.append(path)
                        size += entry.stat().st_size
                    if len(copies) + len(folders) > MOST_FILES or size > MOST_BYTES:
                        self._links.add(root)
                        return
        self._copied_roots.append(root)
        self._copies += copies
        self._folders += folders
        self._links.update(link for link in links if not is_too_broad(link.resolve()))
        self._installed += (
            folder for link in links if is_virtualenv(link) for folder in installation_of(link)
        )

    def _sources(self, scripts: Sequence[Path]) -> Shipment:
        """Where findings may point."""
        root = _project_of(scripts[0]) if scripts else self.cwd
        files = [path for path in dict.fromkeys([*scripts, *self._copies]) if path.is_relative_to(root)]
        return Shipment(root, tuple(path.relative_to(root).as_posix() for path in files), None)

    @staticmethod
    def place(base: Path, path: Path) -> Path:
        return base / path.relative_to("/")

    def create(self, base: Path) -> None:
        for folder in self._folders:
            self.place(base, folder).mkdir(parents=True, exist_ok=True)
        for file in self._copies:
            with suppress(OSError):  # what hookproof cannot read, the server cannot either
                shutil.copy(file, self.place(base, file))
        made: list[Path] = []
        for link in sorted(self._links):
            place = self.place(base, link)
            if not any(map(link.is_relative_to, made)) and not os.path.lexists(place):
                place.parent.mkdir(parents=True, exist_ok=True)
                place.symlink_to(link)
                made.append(link)
        self.place(base, self.cwd).mkdir(parents=True, exist_ok=True)

    def moved(self, base: Path, word: str) -> str:
        """`word`, with each absolute path into a copied folder leading to the copy."""
        if not self._copied_roots or (os.path.isabs(word) and installation_of(Path(word))):
            return word
        roots = "|".join(re.escape(str(root)) for root in self._copied_roots)
        return re.sub(rf"""(?<![^\s=:;'"])(?=(?:{roots})(?![^/\s:;'"]))""", lambda _: str(base), word)
