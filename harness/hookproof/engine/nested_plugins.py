"""The plugins below a folder, in a monorepo or a marketplace."""

import os
import re
from collections.abc import Callable, Iterator, Sequence, Set
from contextlib import suppress
from pathlib import Path

from hookproof.common.git import ignored_below, repository_of
from hookproof.engine.config import FILE, read_config
from hookproof.engine.registry import installed_hosts, installed_suites
from hookproof.model.errors import UsageError

_NEVER_SEARCHED = {"node_modules", "__pycache__", "site-packages"}
_MARKS_AN_ENVIRONMENT = {"pyvenv.cfg", "conda-meta"}
# What looks like a plugin in these is a sample: in a project that has hooks, and inside a plugin.
_TEST_MATERIAL = frozenset(("test", "tests", "__tests__", "fixtures", "__fixtures__", "testdata"))
_OWN_MATERIAL = _TEST_MATERIAL | {"skills", "commands", "agents", "examples", "templates"}


class _Exclusions:
    """The `exclude` lists that bear on what lies below `top`, from the top of its repository down."""

    def __init__(self, top: Path) -> None:
        self._top, self._highest = top, repository_of(top) or top
        self._by_folder: dict[Path, Callable[[str], bool] | None] = {}
        self.errors: dict[Path, UsageError] = {}  # by each folder below `top` whose list cannot be read

    def covers(self, path: Path) -> bool:
        """What the user names is checked whole, whatever a list above it says."""
        return self._is_listed(
            path, self._top if self._is_listed(self._top, self._highest) else self._highest
        )

    def _is_listed(self, path: Path, highest: Path) -> bool:
        for folder in path.parents:
            if not folder.is_relative_to(highest):
                break
            matches = self._list_in(folder)
            if matches and matches(path.relative_to(folder).as_posix() + "/" * (not path.is_file())):
                return True
        return False

    def _list_in(self, folder: Path) -> Callable[[str], bool] | None:
        if folder not in self._by_folder:
            try:
                self._by_folder[folder] = _read_list(folder)
            except UsageError as error:
                if self._top not in folder.parents:
                    raise
                self._by_folder[folder], self.errors[folder] = lambda _: True, error
        return self._by_folder[folder]


def _read_list(folder: Path) -> Callable[[str], bool] | None:
    if not (os.path.isfile(folder / FILE) and (patterns := read_config(folder).exclude)):
        return None
    from pathspec import GitIgnoreSpec

    try:
        return GitIgnoreSpec.from_lines(patterns).match_file
    except (ValueError, re.error) as error:
        raise UsageError(f"{folder / FILE}: `exclude` has a bad pattern: {error}") from None


def is_a_home(folder: Path) -> bool:
    """It holds everybody else's plugins. CI jobs often set HOME to the checkout, which is none."""
    marks = (folder / host.manifest_folder for host in installed_hosts() if host.manifest_folder)
    if not Path.home().resolve().is_relative_to(folder) or any(mark.is_dir() for mark in marks):
        return False
    with suppress(KeyError, ImportError):
        import pwd

        if Path(pwd.getpwuid(os.getuid()).pw_dir).resolve().is_relative_to(folder):
            return True  # even with its dotfiles in git
    return not (folder / ".git").exists()


def plugins_below(
    path: str, on_error: Callable[[str, UsageError], object] = lambda *_: None
) -> Iterator[tuple[str, set[str]]]:
    """The path of each, and the surfaces that it only seems to be for.

    `on_error` hears of each folder below that is not searched, since its `exclude` cannot be read.
    """
    if not os.path.isdir(path):
        return
    top = Path(path).resolve()
    if any(top.name == host.config_folder for host in installed_hosts()) or is_a_home(top):
        return
    exclusions = _Exclusions(top)
    found = dict(_walk(top, exclusions, None, _NEVER_SEARCHED))
    for folder in list(found):
        for member in members_of(folder):
            if member not in found and os.access(f"{member}/.", os.R_OK) and not exclusions.covers(member):
                found[member] = _surfaces(member, set(os.listdir(member)))[1]
    for folder, error in exclusions.errors.items():
        on_error(_spelled(path, folder.relative_to(top)), error)
    for folder in sorted(found.keys() - {top}):
        yield _spelled(path, folder.relative_to(top)), found[folder]


def _spelled(path: str, below: Path) -> str:
    name = os.path.join(path, below)
    # Without the dot, some names would read as an option, or as a target that is no path.
    needs_dot = name.startswith("./-") or ":" in name
    return name if needs_dot else name.removeprefix("./")


def not_passed_over(path: str, files: list[str]) -> list[str]:
    """Those of the files below `path` that no `exclude` lists, and that are in no folder that git ignores."""
    if not files or not (top := Path(path).resolve()).is_dir():
        return files
    exclusions, ignored = _Exclusions(top), ignored_below(top)
    places = {file: top / os.path.relpath(file, path) for file in files}
    kept = {file: at for file, at in places.items() if ignored.isdisjoint(at.parents)}
    # A list that cannot be read excuses no file.
    return [f for f, at in kept.items() if not exclusions.covers(at) or exclusions.errors.keys() & at.parents]


def members_of(folder: Path) -> Iterator[Path]:
    """The folders that an index in this one lists, whether or not they exist."""
    for search in (suite.search for suite in installed_suites()):
        if search.members and os.path.isfile(index := folder / search.marks[0]):
            with suppress(OSError):
                yield from search.members(folder, index.read_bytes())


def _walk(
    folder: Path,
    exclusions: _Exclusions,
    ignored: set[Path] | None,
    passed_over: Set[str],
    in_packages: Set[str] = frozenset(),
) -> Iterator[tuple[Path, set[str]]]:
    try:
        with os.scandir(folder) as entries:
            is_folder = {entry.name: entry.is_dir(follow_symlinks=False) for entry in entries}
    except OSError:
        return
    if ignored is not None and is_folder.keys() & _MARKS_AN_ENVIRONMENT:
        return
    sure, doubted = _surfaces(folder, set(is_folder))
    if sure:
        yield folder, doubted
        passed_over = passed_over | (_OWN_MATERIAL if any(sure.values()) else _TEST_MATERIAL)
        in_packages = in_packages | {surface for surface, is_a_package in sure.items() if is_a_package}
    visible = [name for name in is_folder if name[0] != "." and name not in passed_over]
    files = _lone_files([folder / name for name in visible if not is_folder[name]], in_packages)
    names = [name for name in visible if is_folder[name]]
    if (names or files) and (ignored is None or ".git" in is_folder):
        ignored = ignored_below(folder)
    for child in (*files, *(folder / name for name in names)):
        if child not in (ignored or ()) and not exclusions.covers(child):
            yield from (
                [(child, set())]
                if child in files
                else _walk(child, exclusions, ignored, passed_over, in_packages)
            )


def _lone_files(files: Sequence[Path], in_packages: Set[str]) -> list[Path]:
    """Inside a package, a file of the same surface is a part of it."""
    tests = [s.search.is_a_lone_file for s in installed_suites() if s.name not in in_packages]
    return [file for file in files if any(test and test(file) for test in tests) and not file.is_symlink()]


def _surfaces(folder: Path, names: set[str]) -> tuple[dict[str, bool], set[str]]:
    """Those that the folder is surely for, each with whether as a package, and those that need naming."""
    sure: dict[str, bool] = {}
    doubted: set[str] = set()
    for suite in installed_suites():
        if any(mark.partition("/")[0] in names for mark in suite.search.marks):
            try:
                for target in suite.discover(str(folder)):
                    if target.root == folder and suite.applies(target) and suite.search.is_sure(target):
                        sure[target.surface] = sure.get(target.surface) or suite.search.is_a_package(target)
                    else:
                        doubted.add(target.surface)
            except Exception:  # whoever is given this folder meets it again, and reports it
                sure.setdefault(suite.name, False)
    return sure, doubted - sure.keys()
