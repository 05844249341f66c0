"""Find a native plugin's library, or compile it from C."""

import os
import shutil
import subprocess
from pathlib import Path

from cortex_ref.memory.errors import Invalid
from cortex_ref.sdk.errors import MissingProgram
from cortex_ref.sdk.manifest import SdkManifest

INCLUDE = Path(__file__).resolve().with_name("include")


def built_library(root: Path, manifest: SdkManifest) -> Path | None:
    declared = Path(manifest.native.library)
    places = (declared, Path("target/release", declared.name), Path("target/debug", declared.name))
    return next((root / place for place in places if os.path.isfile(root / place)), None)


def compiler_arguments(root: Path, output: Path) -> list[str] | None:
    """For `cc`, run in `root`. None unless the plugin is plain C, with no build of its own."""
    sources = sorted(f"src/{path.name}" for path in root.glob("src/*.c"))
    if not sources or own_build(root):
        return None
    return ["-shared", "-fPIC", "-pthread", f"-I{INCLUDE}", "-o", str(output), *sources, "-lm"]


def own_build(root: Path) -> str | None:
    builds = {"Cargo.toml": "cargo build --release", "Makefile": "make", "CMakeLists.txt": "cmake --build"}
    return next((command for file, command in builds.items() if (root / file).exists()), None)


def provide_library(root: Path, manifest: SdkManifest, scratch: Path) -> Path:
    if library := built_library(root, manifest):
        return library
    output = scratch.resolve() / Path(manifest.native.library).name
    if not (arguments := compiler_arguments(root, output)):
        fix = f"run `{build}`" if (build := own_build(root)) else "build it"
        raise Invalid(
            f"{manifest.native.library} is missing, and not in target/release or target/debug; {fix}"
        )
    if not shutil.which("cc"):
        raise MissingProgram("BLOCKED: compiling src/*.c needs `cc`; install a C compiler")
    compiled = subprocess.run(["cc", *arguments], cwd=root, capture_output=True, text=True, errors="replace")
    if compiled.returncode:
        raise Invalid(f"cc cannot compile the plugin:\n{compiled.stderr.strip()}")
    return output
