"""The files behind a command line, laid out again in a sandbox.

The current folder and the project of each file that the command names are copied under their full paths,
so that relative paths hold and the server may write. What is installed, or too large, is linked.
"""

import json
import os
import re
import shutil
import site
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote, urlsplit

from hookproof.sandbox.files import Shipment
from hookproof.sandbox.toolchain import runtime_of

MOST_FILES = 2000
MOST_BYTES = 32 * 1024**2
_LINKED = ("node_modules", ".git", "target")
_CACHES = ("__pycache__", ".mypy_cache", ".ruff_cache", ".pytest_cache", ".nox", ".tox")
_PROJECT_MARKS = (".git", "package.json", "pyproject.toml", "setup.py", "deno.json", "go.mod", "Gemfile")
_CODE = (".py", ".js", ".mjs", ".cjs", ".ts", ".sh", ".rb")


def _is_too_broad(folder: Path) -> bool:
    """A folder that holds more than projects, and must stay hidden."""
    private = (Path.home(), Path("/tmp"), Path("/var/tmp"), Path("/run"), Path(tempfile.gettempdir()))
    return any(path.resolve().is_relative_to(folder) for path in private)


def _is_virtualenv(folder: Path) -> bool:
    return os.path.exists(folder / "pyvenv.cfg")


def _installation(path: Path) -> list[Path]:
    """What must show for an installed program or package to run. Empty for any other path."""
    for folder in (*reversed(path.parents), path):
        if folder.name == "node_modules":
            return [folder]
        if _is_virtualenv(folder):
            return [*runtime_of(folder / "bin"), *_editable_roots(folder)]
    is_runtime = re.fullmatch(r"(python|pypy|node|ruby|java|bun|deno|php|(ba|da|z)?sh|env)[\d.]*", path.name)
    is_shared = str(path.parent) in os.get_exec_path() or path.is_relative_to("/usr")
    return list(runtime_of(path.parent)) if os.path.isfile(path) and (is_runtime or is_shared) else []


def _editable_roots(virtualenv: Path) -> Iterator[Path]:
    for note in virtualenv.glob("lib/*/site-packages/*.dist-info/direct_url.json"):
        with suppress(OSError, ValueError, KeyError):
            origin = json.loads(note.read_bytes())
            if origin["dir_info"]["editable"]:
                yield Path(unquote(urlsplit(origin["url"]).path))


def _named_paths(cwd: Path, words: Iterable[str]) -> Iterator[Path]:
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
    above = (parent for parent in (folder, *folder.parents) if not _is_too_broad(parent))
    marked = [parent for parent in above if any(os.path.exists(parent / mark) for mark in _PROJECT_MARKS)]
    return marked[-1] if marked else folder


class Mirror:
    def __init__(self, cwd: Path, words: Sequence[str]) -> None:
        self.cwd, self.user_base = cwd, Path(site.getuserbase())
        named = [
            p for p in dict.fromkeys(_named_paths(cwd, words)) if p.parts[1:2] not in (("dev",), ("proc",))
        ]
        own = [path for path in named if not _installation(path)]
        self._installed = [folder for path in named for folder in _installation(path)]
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
            if _is_too_broad(root):
                beside = [path for path in own if path.parent == root and path.is_file()]
                kinds = {path.suffix for path in beside} & set(_CODE)
                self._links.update(beside, (path for kind in kinds for path in root.glob(f"*{kind}")))
            elif not any(root.is_relative_to(copied) for copied in self._copied_roots):
                self._add(root)
        shown = [*self._copied_roots, *self._links, *(link.resolve() for link in self._links)]
        self.readable = [*shown, *self._installed, Path(site.getusersitepackages())]
        self.sources = self._sources([path for path in own if path.is_file()])

    def _add(self, root: Path) -> None:
        copies, folders, links, size = list[Path](), [root], list[Path](), 0
        for folder in folders:
            with suppress(OSError), os.scandir(folder) as entries:
                for entry in entries:
                    path, is_folder = Path(entry.path), entry.is_dir()
                    if entry.is_symlink() or (is_folder and (entry.name in _LINKED or _is_virtualenv(path))):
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
        self._links.update(link for link in links if not _is_too_broad(link.resolve()))
        self._installed += (
            folder for link in links if _is_virtualenv(link) for folder in _installation(link)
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
        if not self._copied_roots or (os.path.isabs(word) and _installation(Path(word))):
            return word
        roots = "|".join(re.escape(str(root)) for root in self._copied_roots)
        return re.sub(rf"""(?<![^\s=:;'"])(?=(?:{roots})(?![^/\s:;'"]))""", lambda _: str(base), word)
