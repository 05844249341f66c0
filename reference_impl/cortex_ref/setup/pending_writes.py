"""The files that setup is about to write. Nothing is touched until all of them are known."""

import os
import secrets
import stat
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from itertools import count
from pathlib import Path

from cortex_ref.memory.errors import CortexError
from cortex_ref.setup.checksum import SIGNATURE, is_unedited, with_checksum


@contextmanager
def _explained(action: str, path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise CortexError(f"cannot {action} {path}: {error.strerror}") from error


def read(path: Path) -> bytes | None:
    with _explained("read", path), suppress(FileNotFoundError):
        return path.read_bytes()
    return None


@dataclass(frozen=True)
class _Write:
    target: Path
    content: bytes
    mode: int  # for a new file, before the umask

    def stage(self, cleanup: ExitStack) -> Path:
        """Writes the content beside the target, under a name that no host loads."""
        self.target.parent.mkdir(parents=True, exist_ok=True)
        staged = self.target.with_name(f".{self.target.name}.{secrets.token_hex(4)}.tmp")
        old = self.target.stat() if self.target.exists() else None
        if old and not os.access(self.target, os.W_OK):
            raise CortexError(f"cannot write {self.target}: it is read-only")
        with open(staged, "xb", opener=partial(os.open, mode=0o600 if old else self.mode)) as file:
            cleanup.callback(staged.unlink, missing_ok=True)
            file.write(self.content)
            file.flush()
            os.fsync(file.fileno())
        if old:
            if sys.platform != "win32":
                with suppress(PermissionError):
                    os.chown(staged, old.st_uid, old.st_gid)
            staged.chmod(stat.S_IMODE(old.st_mode))
        return staged


class PendingWrites:
    def __init__(self) -> None:
        self._writes: list[_Write] = []
        self.report: list[str] = []

    def write(self, path: Path, content: bytes, mode: int = 0o666) -> None:
        """A link stays a link, and the file behind it changes."""
        if read(path) == content:
            self.report.append(f"unchanged  {path}")
            return
        self._writes.append(_Write(Path(os.path.realpath(path)), content, mode))
        self.report.append(f"wrote      {path}")

    def install(self, path: Path, text: str) -> None:
        """Writes one of the plugin's own files, after a copy of whatever the user has put in its place."""
        content = with_checksum(text.encode(errors="surrogateescape"), path.suffix)
        mode, old = 0o777 if text.startswith("#!") else 0o666, read(path)
        if old is None or is_unedited(old, path.suffix):
            self.write(path, content, mode)
            return
        self.back_up(path, old, f"your {path.name} was not as setup wrote it")
        if SIGNATURE in old:
            self.write(path, content, mode)
        else:  # A link is replaced, not followed: it can lead into the user's own sources.
            self._writes.append(_Write(path, content, mode))
            self.report.append(f"wrote      {path}")

    def back_up(self, path: Path, content: bytes, reason: str) -> None:
        """Under a new name, with an ending that no host loads."""
        names = (path.with_name(f"{path.name}.bak{number or ''}") for number in count())
        backup = next(name for name in names if not os.path.lexists(name))
        self._writes.append(_Write(backup, content, stat.S_IMODE(path.stat().st_mode)))
        self.report.append(f"backed up  {backup} ({reason})")

    def note(self, text: str) -> None:
        self.report.append(f"note       {text}")

    def apply(self) -> None:
        """Stages every file before it renames any, so a full disk or a locked folder changes none."""
        with ExitStack() as cleanup:
            staged = []
            for write in self._writes:
                with _explained("write", write.target):
                    staged.append(write.stage(cleanup))
            for write, file in zip(self._writes, staged, strict=True):
                with _explained("replace", write.target):
                    file.replace(write.target)
