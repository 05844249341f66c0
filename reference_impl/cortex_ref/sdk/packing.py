"""Lay a plugin's assets out as they are installed, from a folder or an archive, and pack them."""

import os
import platform
import shutil
import sys
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

from cortex_ref.memory.errors import Invalid
from cortex_ref.sdk.archive import SUFFIX, open_archive, plain_mode, write_archive
from cortex_ref.sdk.assets import assets_in, inside, is_asset
from cortex_ref.sdk.building import provide_library
from cortex_ref.sdk.manifest import SdkManifest
from cortex_ref.sdk.validation import load_manifest, parse_manifest


def copy_assets(source: Path, folder: Path) -> SdkManifest:
    """Fill the new `folder`, and load the manifest from there, so that what is not whole is refused."""
    if source.is_dir():
        manifest = _from_folder(source, folder)
    elif source.is_file():
        manifest = _from_archive(source, folder)
    else:
        raise Invalid(f"{source} is neither a folder nor a {SUFFIX} file")
    for name in filter(None, (inside(tool.working_dir) for tool in manifest.process_tools)):
        with suppress(OSError):  # a file may be in the way, which loading the manifest reports
            (folder / name).mkdir(parents=True, exist_ok=True)
    if manifest.is_native and not (folder / manifest.native.library).is_file():
        raise Invalid(f"{source.name} lacks {manifest.native.library}; build the library, and pack again")
    return load_manifest(folder)


def pack(root: Path, destination: Path) -> Path:
    """Write the archive of `root` into the folder `destination`."""
    if not root.is_dir():
        raise Invalid(f"{root} is not a folder")
    with TemporaryDirectory(prefix=".pack-", dir=destination) as scratch:
        manifest = copy_assets(root, assets := Path(scratch, "assets"))
        with open(packed := Path(scratch, "archive"), "wb") as output:
            write_archive(assets, output)
        name = f"{os.path.basename(os.path.abspath(root))}-v{manifest.version}-{_platform()}{SUFFIX}"
        return packed.replace(destination / name)


def _platform() -> str:
    machine = platform.machine().lower()
    processor = {"x86_64": "amd64", "aarch64": "arm64"}.get(machine, machine)
    return f"{'macos' if sys.platform == 'darwin' else sys.platform}-{processor}"


def _from_folder(root: Path, folder: Path) -> SdkManifest:
    manifest = load_manifest(root)
    assets = assets_in(root, manifest)
    with TemporaryDirectory() as scratch:
        if manifest.is_native:
            assets[os.path.normpath(manifest.native.library)] = provide_library(root, manifest, Path(scratch))
        for name, path in assets.items():
            with path.open("rb") as file:
                _write(folder / name, file, path.stat().st_mode)
    return manifest


def _from_archive(path: Path, folder: Path) -> SdkManifest:
    with open_archive(path) as archive:
        manifest = parse_manifest(archive.manifest_text())
        for name, entry in archive.files.items():
            if is_asset(name, manifest):
                _write(folder / name, archive.open(name), entry.mode)
    return manifest


def _write(path: Path, content: IO[bytes], mode: int) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        shutil.copyfileobj(content, file)
    path.chmod(plain_mode(mode))
