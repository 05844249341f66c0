"""The scratch project that hooks run in."""

import json
import os
import subprocess
import threading
from collections.abc import Iterator
from contextlib import suppress
from enum import StrEnum
from pathlib import Path
from weakref import WeakKeyDictionary

from hookproof.sandbox.sandboxes import Sandboxes

SAMPLE_FILES = {
    "README.md": "# Sample project\n",
    "CLAUDE.md": "Project notes.\n",
    "app.py": "print('a')\n",
    "sub/notes.txt": "Notes.\n",
}
GIT_IDENTITY = "[user]\n\tname = hookproof\n\temail = hookproof@example.invalid\n"


class ProjectKind(StrEnum):
    COMMITTED = "committed"  # one commit on a feature branch, and one edited file
    NO_COMMIT = "no-commit"
    NO_GIT = "no-git"
    STAGED = "staged"  # one commit on `main`, and staged changes
    WORKTREE = "worktree"  # a linked worktree of a committed project


def write_inside(root: Path, path: Path, text: str, *, append: bool = False) -> None:
    """Write a file for a hook to find. A hook may have laid links, and none is followed out of `root`."""
    try:
        if os.path.realpath(path).startswith(f"{root}/") and (path.is_file() or not path.exists()):
            os.makedirs(os.path.dirname(path), exist_ok=True)
            with open(path, "ab" if append else "wb") as file:
                file.write(text.encode(errors="replace"))
    except (OSError, ValueError):
        pass  # not every path in a probe can exist


def subfolder_of(project: Path) -> Path:
    """The sample folder, or a new one where a project's own file or link has taken its name."""
    folder = project / "sub"
    while folder.is_symlink() or folder.is_file():
        folder = project / f"{folder.name}-folder"
    folder.mkdir(exist_ok=True)
    return folder


def set_origin(project: Path, url: str | None) -> None:
    if url and (project / ".git").is_dir():
        with (project / ".git/config").open("a") as config:
            config.write(f'[remote "origin"]\n\turl = {json.dumps(url)}\n')


def set_branch(project: Path, branch: str | None) -> None:
    if branch and (head := project / ".git/HEAD").is_file():
        old, new = project / ".git" / head.read_text().split()[1], project / ".git/refs/heads" / branch
        head.write_text(f"ref: refs/heads/{branch}\n")
        if old.exists():
            os.renames(old, moved := project / ".git/moved")  # which clears the folders of the old name
            os.renames(moved, new)


_Template = list[tuple[str, bytes | None]]  # each file with its content, after its folder with None
_templates: WeakKeyDictionary[Sandboxes, dict[tuple[str | None, ProjectKind], _Template]] = (
    WeakKeyDictionary()
)
_building = threading.Lock()


class Projects:
    """Each kind of project is built once for all the plugins of a run, and written out for each scenario."""

    def __init__(self, sandboxes: Sandboxes, git: str | None) -> None:
        self.sandboxes, self._git = sandboxes, git

    def template(self, kind: ProjectKind) -> _Template:
        with _building:
            built = _templates.setdefault(self.sandboxes, {})
            if (self._git, kind) not in built:
                with self.sandboxes.disk.needed():
                    contents = list(_contents(self._build(kind)))
                built[self._git, kind] = contents
            return built[self._git, kind]

    def create(self, kind: ProjectKind, destination: Path) -> None:
        destination.mkdir(parents=True, exist_ok=True)
        for name, content in self.template(kind):
            if content is None:
                with suppress(FileExistsError):
                    os.mkdir(f"{destination}/{name}")
            else:
                with open(f"{destination}/{name}", "wb", buffering=0) as file:
                    file.write(content)
        if kind == ProjectKind.WORKTREE and self._git:
            _link_as_worktree(destination)

    def _build(self, kind: ProjectKind) -> Path:
        folder = self.sandboxes.folder()
        for name, text in SAMPLE_FILES.items():
            write_inside(folder, folder / name, text)
        if not self._git or kind == ProjectKind.NO_GIT:
            return folder
        branch = "feature/greeting" if kind in (ProjectKind.COMMITTED, ProjectKind.WORKTREE) else "main"
        steps = [["-c", f"init.defaultBranch={branch}", "init", "-q", "--template="]]
        if kind != ProjectKind.NO_COMMIT:
            identity = ["-c", "user.name=hookproof", "-c", "user.email=hookproof@example.invalid"]
            steps += [["add", "."], [*identity, "-c", "maintenance.auto=false", "commit", "-qm", "Start"]]
        env = {"HOME": str(folder), "GIT_CONFIG_NOSYSTEM": "1", "PATH": os.defpath}
        for step in steps:
            subprocess.run([self._git, *step], cwd=folder, env=env, check=True, capture_output=True)
        (folder / ".git/hooks").mkdir(exist_ok=True)
        (folder / "app.py").write_text("print('b')\n")
        if kind == ProjectKind.STAGED:
            (folder / "index.ts").write_text("export const greeting = 'hello';\n")
            subprocess.run([self._git, "add", "."], cwd=folder, env=env, check=True, capture_output=True)
        return folder


def _link_as_worktree(project: Path) -> None:
    """Its repository moves to a main checkout beside it, as `git worktree add` would have left the two."""
    shared = project.with_name("main-checkout") / ".git"
    shared.parent.mkdir()
    (project / ".git").rename(shared)
    (own := shared / "worktrees/linked").mkdir(parents=True)
    for name in ("HEAD", "index"):
        (shared / name).rename(own / name)
    (shared / "refs/heads/main").write_bytes((shared / "refs/heads/feature/greeting").read_bytes())
    (shared / "HEAD").write_text("ref: refs/heads/main\n")
    (own / "commondir").write_text("../..\n")
    (own / "gitdir").write_text(f"{project}/.git\n")
    (project / ".git").write_text(f"gitdir: {own}\n")


def _contents(root: Path) -> Iterator[tuple[str, bytes | None]]:
    for folder, children, files in os.walk(root):
        inside = os.path.relpath(folder, root)
        yield from ((f"{inside}/{name}", None) for name in children)
        yield from ((f"{inside}/{name}", Path(folder, name).read_bytes()) for name in files)
