"""Copies of a plugin to run: as its author has it, and as it is installed."""

import os
from contextlib import suppress
from pathlib import Path
from shutil import copy

from cortex_ref.memory.errors import CortexError, Invalid
from cortex_ref.sdk.archive import open_archive
from cortex_ref.sdk.assets import FOLDERS, declared_files
from cortex_ref.sdk.building import INCLUDE, built_library, compiler_arguments, own_build
from cortex_ref.sdk.manifest import SdkManifest
from cortex_ref.sdk.packing import copy_assets
from hookproof import Blocked
from hookproof.common.words import excerpt
from hookproof.engine.lab import Lab
from hookproof.model.activity import Ending
from hookproof.sandbox.files import find_shipment
from hookproof.sandbox.npm_packages import FOLDER, PRODUCTION, declared_in, find_packages
from hookproof.sandbox.supervise import Command, run_together
from hookproof.sandbox.toolchain import find_toolchain

_LONGEST_BUILD = 300  # seconds


def manifest_in(archive: Path) -> bytes:
    with suppress(CortexError, OSError), open_archive(archive) as opened:
        return opened.manifest_text()
    return b""


def installed_copy(source: Path, lab: Lab) -> Path:
    """A command that cannot run is let through, for `sdk.tool.starts` to explain."""
    staged = lab.sandboxes.folder().resolve() / "my home" / "plugins" / ".staged"
    return staged.rename(staged.with_name(copy_assets(source, staged).name))


def working_copy(root: Path, manifest: SdkManifest, lab: Lab) -> Path:
    """With the library in its declared place. `pack` reads the folder, so what git ignores counts too."""
    folder = lab.sandboxes.folder() / manifest.name
    names = [name for name in os.listdir(root) if name != "target" and not name.endswith(".cpx")]
    if FOLDER in names and os.path.isfile(
        root / "package.json"
    ):  # `pack` leaves it out, and dev tools are large
        needed = find_packages(root, (root / FOLDER / name for name in declared_in(root, PRODUCTION))).found
        names.remove(FOLDER)
        names += (place.relative_to(root).as_posix() for place in needed if place.is_relative_to(root))
    find_shipment(root, [*names, *FOLDERS, *declared_files(manifest)], nothing_else=True).copy_to(folder)
    for tool in manifest.process_tools:
        if (place := (root / tool.working_dir).resolve()).is_relative_to(root):
            (folder / place.relative_to(root)).mkdir(parents=True, exist_ok=True)
    if manifest.is_native:
        (library := folder / manifest.native.library).parent.mkdir(parents=True, exist_ok=True)
        library.unlink(missing_ok=True)
        if built := built_library(root, manifest):
            copy(built, library)
        else:
            _compile(folder, library, lab)
    return folder


def _compile(root: Path, library: Path, lab: Lab) -> None:
    if build := own_build(root):
        raise Blocked(f"{library.name} has not been built.", f"run `{build}`, and check again")
    toolchain = find_toolchain(["cc"])
    with lab.sandboxes.open([*toolchain.runtimes, INCLUDE, root]) as (box, world):
        if not (arguments := compiler_arguments(root, world / library.name)):
            raise Invalid(
                f"{library.relative_to(root)} is missing, and not in target/release or target/debug"
            )
        if not toolchain.which("cc"):
            raise Blocked("Compiling src/*.c needs `cc`, which is missing here.", "install gcc or clang")
        (world / "tmp").mkdir()
        env = toolchain.environment(world, world)
        [done] = run_together(box, [Command(["cc", *arguments], env, root, b"", lambda _: _LONGEST_BUILD)])
        if done.ending != Ending.EXITED:
            raise Blocked(f"`cc` did not finish ({done.ending}).", "build the library, and check again")
        if done.exit:
            errors = [line for line in done.stderr.splitlines() if "error" in line] or [done.stderr]
            raise Invalid(f"cc cannot compile the plugin: {excerpt(errors[0], 300)}")
        copy(world / library.name, library)
