"""Installed plugins. Each is the folder `plugins/NAME/` of the home, and there is no other record."""

import fcntl
import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from cortex_ref.memory.errors import Invalid, NotFound
from cortex_ref.sdk.assets import inside, is_ignored
from cortex_ref.sdk.executables import why_not_runnable
from cortex_ref.sdk.manifest import SdkManifest
from cortex_ref.sdk.packing import copy_assets
from cortex_ref.sdk.validation import is_file_name, load_manifest
from cortex_ref.sdk.versions import REFERENCE, Version, host_version, require_fit

VARIABLE = "CORTEX_SDK_HOME"
VERSION_VARIABLE = "CORTEX_SDK_HOST_VERSION"
_BACKUP = ".bak"


@dataclass(frozen=True)
class SdkHome:
    plugins: Path
    version: Version = REFERENCE  # of the host that uses it

    @classmethod
    def at(cls, path: str | Path | None, environment: Mapping[str, str]) -> "SdkHome":
        home = Path(path or environment.get(VARIABLE) or "~/.cortex/sdk-ref")
        named = environment.get(VERSION_VARIABLE)
        return cls(home.expanduser().resolve() / "plugins", host_version(named) if named else REFERENCE)

    def manifest(self, root: Path) -> SdkManifest:
        return require_fit(load_manifest(root), self.version)

    def names(self) -> list[str]:
        found = {path.name.removesuffix(_BACKUP) for path in self.plugins.glob("*") if path.is_dir()}
        return sorted(name for name in found if not is_ignored(name))

    def folder(self, name: str) -> Path:
        """The backup stands in if an install was cut off between its two renames."""
        for ending in ("", _BACKUP, "") if is_file_name(name) and not is_ignored(name) else ():
            if (path := self.plugins / f"{name}{ending}").is_dir():
                return path
        raise NotFound(f"no plugin is named {name!r}; installed: {', '.join(self.names()) or 'none'}")

    def install(self, source: Path) -> SdkManifest:
        """The previous version stays until the new one is whole."""
        self.plugins.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".install-", dir=self.plugins) as scratch:
            manifest = require_fit(copy_assets(source, staged := Path(scratch, "plugin")), self.version)
            for command in filter(None, (inside(tool.command) for tool in manifest.process_tools)):
                if defect := why_not_runnable(staged, command):
                    raise Invalid("nothing is installed, since {} {}; {}".format(command, *defect))
            with self.locked(fcntl.LOCK_EX):
                self._swap(staged, manifest.name)
        return manifest

    def uninstall(self, name: str) -> None:
        self.folder(name)
        with (
            TemporaryDirectory(prefix=".uninstall-", dir=self.plugins) as scratch,
            self.locked(fcntl.LOCK_EX),
        ):
            # The backup goes first, or it would stand in.
            for path in filter(os.path.lexists, (self.plugins / f"{name}{_BACKUP}", self.plugins / name)):
                path.rename(Path(scratch, path.name))

    @contextmanager
    def locked(self, kind: int = fcntl.LOCK_SH) -> Iterator[None]:
        """Who holds the shared lock sees no install halfway."""
        with ExitStack() as held:
            with suppress(FileNotFoundError):  # nothing was ever installed
                held.callback(os.close, lock := os.open(self.plugins, os.O_RDONLY))
                fcntl.flock(lock, kind)
            yield

    def _swap(self, staged: Path, name: str) -> None:
        folder, backup = self.plugins / name, self.plugins / f"{name}{_BACKUP}"
        if os.path.lexists(folder):
            _remove(backup)
            folder.rename(backup)
        try:
            staged.rename(folder)
        except OSError:
            if backup.exists():
                backup.rename(folder)
            raise
        _remove(backup)


def _remove(folder: Path) -> None:
    if folder.is_symlink():
        folder.unlink()
    shutil.rmtree(folder, ignore_errors=True)
