"""Check only a part of what was found: what has changed, or one shard."""

import os
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Any

from hookproof.common.git import GitError, git, ignored_below, listed, repository_of
from hookproof.common.install_hints import install_hint
from hookproof.engine.config import FILE
from hookproof.engine.nested_plugins import members_of
from hookproof.engine.registry import installed_suites
from hookproof.engine.server_targets import is_on_disk
from hookproof.engine.waivers import WAIVERS
from hookproof.model.errors import Blocked, UsageError
from hookproof.model.results import Target
from hookproof.model.suite import Suite

_LINK_MODE = "120000"
_FETCH_MORE = "this clone is shallow: run `git fetch --unshallow`, or give actions/checkout `fetch-depth: 0`"


class Shard:
    """By a hash of the plugin's place, so that adding one moves no other."""

    def __init__(self, given: str) -> None:
        match = re.fullmatch(r"([0-9]{1,9})/([0-9]{1,9})", given)
        if not match or not 1 <= int(match[1]) <= int(match[2]):
            raise UsageError(f"--shard needs I/N, with I from 1 to N, not {given!r}")
        self._index, self._count = int(match[1]) - 1, int(match[2])

    def holds(self, target: Target) -> bool:
        name = target.path
        if is_on_disk(target):
            name = os.path.relpath(target.root, _repository_for(target.root) or Path.cwd().resolve())
        digest = sha256(os.fsencode(unicodedata.normalize("NFC", name))).digest()
        return int.from_bytes(digest) % self._count == self._index


class Changes:
    """What differs, in a working tree, from where it branched off `ref`."""

    def __init__(self, repository: Path, ref: str) -> None:
        self.repository = repository
        try:
            self._base = self._merge_base(ref)
            self._ignored = ignored_below(repository)
            self._files, self._holders = set[Path](), set[Path]()
            self._add({repository / name for name in self._names()})
            self._follow_links()
            self._add(set(self._relisted(self._files)))
        except FileNotFoundError:
            raise Blocked("--changed needs git, which is missing here.", install_hint("git")) from None
        except GitError as error:
            raise UsageError(f"--changed {ref}: {error}") from None

    def touch(self, suite: Suite[Any], target: Target) -> bool:
        root, own = target.root, [*filter(None, [target.entry]), *suite.files_for(target)]
        if not self._ignored.isdisjoint((root, *root.parents, *filter(None, [target.entry]))):
            return True  # git cannot tell
        # An index depends on what it lists, and not on the rest of the repository.
        watched = [*members_of(root), root / WAIVERS] if suite.search.members else [root]
        settings = (folder / FILE for folder in (root, *root.parents))  # for their `exclude`
        return any(map(self.reach, (*watched, *own, *settings)))

    def reach(self, path: Path) -> bool:
        """A changed folder above it is a submodule, or a link."""
        return path in self._holders or not self._files.isdisjoint((path, *path.parents))

    def _merge_base(self, ref: str) -> str | None:
        """None before the first commit."""
        is_shallow = git(self.repository, "rev-parse", "--is-shallow-repository").strip() == b"true"
        if not (commit := self._ask("rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}")):
            if ref == "HEAD":
                return None
            raise GitError("git knows no such commit; " + (_FETCH_MORE if is_shallow else "fetch it first"))
        if not (base := self._ask("merge-base", commit, "HEAD")):
            raise GitError("it shares no commit with HEAD" + f"; {_FETCH_MORE}" * is_shallow)
        return base

    def _ask(self, *arguments: str) -> str:
        with suppress(GitError, ValueError):
            return git(self.repository, *arguments).decode().strip()
        return ""

    def _names(self) -> Iterator[str]:
        yield from listed(self.repository, "ls-files", "--others", "--exclude-standard")
        if self._base:
            # A renamed file has left one plugin, and joined another.
            options = ("--name-only", "--no-renames", "--ignore-submodules=none")
            yield from listed(self.repository, "diff", *options, self._base, "--")
        else:
            yield from listed(self.repository, "ls-files")

    def _relisted(self, files: Iterable[Path]) -> Iterator[Path]:
        """For each folder whose entry in an index has changed, a made-up file in it."""
        for search in (suite.search for suite in installed_suites()):
            for index in (file for file in files if search.members and file.match(search.marks[0])):
                assert search.members
                root, before, now = index.parents[search.marks[0].count("/")], b"", b""
                with suppress(GitError):
                    name = index.relative_to(self.repository).as_posix()
                    before = git(self.repository, "cat-file", "blob", f"{self._base}:{name}")
                with suppress(OSError):
                    now = index.read_bytes()
                old, new = search.members(root, before), search.members(root, now)
                yield from (
                    folder / index.name for folder in {*old, *new} if old.get(folder) != new.get(folder)
                )

    def _follow_links(self) -> None:
        """A plugin has changed if something that it links to has."""
        rows = (row.partition("\t") for row in listed(self.repository, "ls-files", "--stage"))
        links = {self.repository / name for about, _, name in rows if about.startswith(_LINK_MODE)}
        while reached := {link for link in links - self._files if self.reach(Path(os.path.realpath(link)))}:
            self._add(reached)

    def _add(self, files: set[Path]) -> None:
        self._files |= files
        self._holders.update(folder for file in files for folder in file.parents)


def _repository_for(path: Path) -> Path | None:
    """A submodule belongs to the project around it, unless the user stands inside it."""
    own = repository_of(path)
    if own and not Path.cwd().resolve().is_relative_to(own) and repository_of(own.parent):
        with suppress(OSError, GitError):
            if around := os.fsdecode(git(own, "rev-parse", "--show-superproject-working-tree")).rstrip("\n"):
                return _repository_for(Path(around))
    return own


class Selection:
    def __init__(self, paths: Sequence[str], changed: str | None, shard: str | None) -> None:
        self._shard = None if shard is None else Shard(shard)
        self._changes: list[Changes] = []
        if changed is not None:
            repositories = {_repository_for(Path(path).resolve()): path for path in paths}
            if None in repositories:
                raise UsageError(f"--changed needs a git repository, and {repositories[None]} is not in one")
            self._changes = [Changes(repository, changed) for repository in repositories if repository]
        conditions = (changed and f"changed since {changed}", shard and f"falls in shard {shard}")
        self.condition = " and ".join(filter(None, conditions))

    def takes(self, suite: Suite[Any], target: Target) -> bool:
        """Where git cannot tell, as for a server given with --mcp, it counts as changed."""
        known = [c for c in self._changes if is_on_disk(target) and target.root.is_relative_to(c.repository)]
        is_changed = not known or any(changes.touch(suite, target) for changes in known)
        return is_changed and (not self._shard or self._shard.holds(target))

    def deleted(self, path: str) -> bool:
        """Whether the change itself took away what was at `path`."""
        return not os.path.exists(path) and any(c.reach(Path(path).resolve()) for c in self._changes)
