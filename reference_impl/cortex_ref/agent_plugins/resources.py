"""The files of one skill that may be copied. Links are followed while they stay in the package."""

import os
import stat
from pathlib import Path

from cortex_ref.agent_plugins.diagnostics import Diagnostic, Fault, Refusal, quoted
from cortex_ref.agent_plugins.files import resolve_within

MOST_FILES = 10_000
MOST_BYTES = 256 * 1024**2
MOST_DEPTH = 40


class Resources:
    """Raises Refusal for a skill that passes a limit."""

    def __init__(self, root: Path, folder: Path, skill: str) -> None:
        self._root, self._skill, self._bytes = root, skill, 0
        self.files: dict[str, Path] = {}  # a folder comes before what it holds
        self.left_out: list[Diagnostic] = []
        self._walk(folder, "", (folder,))

    def _walk(self, folder: Path, prefix: str, above: tuple[Path, ...]) -> None:
        for name in sorted(set(os.listdir(folder)) - {".git"}):
            counts = (len(self.files) + len(self.left_out), MOST_FILES), (len(above), MOST_DEPTH)
            if any(count >= most for count, most in counts):
                raise _too_large()
            try:
                self._take(folder / name, prefix + name, above)
            except OSError as error:
                self._leave_out(prefix + name, "unreadable", f"cannot be read: {error.strerror}")
            if self._bytes > MOST_BYTES:
                raise _too_large()

    def _take(self, path: Path, name: str, above: tuple[Path, ...]) -> None:
        if os.path.islink(path):
            try:
                path = resolve_within(self._root, path, self._shown(name))
            except Refusal as refusal:
                denial = refusal.fault.at("path", "skill-resource-denied", self._shown(name), self._skill)
                self.left_out.append(denial)
                return
        if stat.S_ISREG((info := os.stat(path)).st_mode):
            self.files[name] = path
            self._bytes += info.st_size
        elif not stat.S_ISDIR(info.st_mode):
            self._leave_out(name, "special", "is a pipe, socket or device")
        elif any(folder.is_relative_to(path) for folder in above):
            self._leave_out(name, "cycle-skipped", "is a link to a folder that holds it")
        else:
            self.files[name] = path
            self._walk(path, f"{name}/", (*above, path))

    def _leave_out(self, name: str, kind: str, why: str) -> None:
        fault = Fault(f"{quoted(self._shown(name))} {why}", "make it a regular file, or remove it")
        self.left_out.append(fault.at("path", f"skill-resource-{kind}", self._shown(name), self._skill))

    def _shown(self, name: str) -> str:
        return f"skills/{self._skill}/{name}"


def _too_large() -> Refusal:
    limits = f"{MOST_FILES:,} files, {MOST_BYTES >> 20} MiB or {MOST_DEPTH} levels"
    return Refusal(f"the skill passes this loader's limit of {limits}", "ship less in its folder")
