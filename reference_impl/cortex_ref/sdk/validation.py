"""Load a manifest, and refuse one whose values do not go together or do not fit its folder."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from cortex_ref.memory.errors import Invalid
from cortex_ref.sdk.assets import inside, is_ignored
from cortex_ref.sdk.errors import BadManifest, ManifestProblem, NewerManifest, Pointer
from cortex_ref.sdk.input_schema import schema_problem
from cortex_ref.sdk.manifest import (
    FILE,
    MOST_BYTES,
    PACKAGE_FILE,
    PackageTable,
    ProcessTool,
    SdkManifest,
    parse_toml,
)
from cortex_ref.sdk.native import ABI_VERSION
from cortex_ref.sdk.versions import REFERENCE, Asking, asked_by


def read_file(path: Path) -> bytes:
    if not os.path.isfile(path):
        raise Invalid(f"there is no {path.name} in {path.parent}")
    try:
        with path.open("rb") as file:
            return file.read(MOST_BYTES + 1)
    except OSError as error:
        raise Invalid(f"cannot read {path}: {error.strerror}") from None


def load_manifest(root: Path) -> SdkManifest:
    manifest = parse_manifest(read_file(root / FILE))
    if (root / PACKAGE_FILE).is_file():
        package = parse_toml(PackageTable, read_file(root / PACKAGE_FILE), PACKAGE_FILE)
        manifest = manifest.model_copy(update={"package": package})
    tools = enumerate(manifest.process_tools)
    if problems := [p for index, tool in tools for p in _paths(tool, ("native", "tools", index), root)]:
        raise BadManifest(problems)
    return manifest


def parse_manifest(data: bytes) -> SdkManifest:
    """All that can be told without the plugin's folder."""
    try:
        manifest = parse_toml(SdkManifest, data)
    except BadManifest as error:
        is_unknown = all(problem.is_unknown for problem in error.problems)
        if is_unknown and (asked_by(parse_toml(Asking, data)) or REFERENCE) > REFERENCE:
            raise NewerManifest(error.problems) from None
        raise
    if problems := [*_identity(manifest), *_trust(manifest), *_boundary(manifest)]:
        raise BadManifest(problems)
    return manifest


def is_file_name(text: str) -> bool:
    return bool(text.strip()) and len(text.encode()) <= 100 and not re.search(r"[/\\\x00-\x1f]", text)


def _identity(manifest: SdkManifest) -> Iterator[ManifestProblem]:
    if not is_file_name(manifest.name) or is_ignored(manifest.name):
        yield ManifestProblem(
            ("name",), "`name` cannot be the name of a folder", "use up to 100 letters, digits and -"
        )
    if not is_file_name(manifest.version):
        yield ManifestProblem(
            ("version",), "`version` cannot be part of a file's name", 'write one such as "0.1.0"'
        )
    if not asked_by(manifest):
        message = f"`cortex_version` {manifest.cortex_version!r} is not three numbers"
        yield ManifestProblem(("cortex_version",), message, f'write "{REFERENCE}.0"')


def _trust(manifest: SdkManifest) -> Iterator[ManifestProblem]:
    trust, sandbox = manifest.trust, manifest.sandbox
    fitting = "trusted_native" if manifest.is_native else "reviewed_process"
    if manifest.is_off:
        yield ManifestProblem(("trust",), f"the plugin is {trust}", f'write trust = "{fitting}" to use it')
    elif trust and (trust == "trusted_native") != manifest.is_native:
        message = f"`trust` {trust} does not go with the isolation {manifest.native.isolation}"
        yield ManifestProblem(("trust",), message, f'write trust = "{fitting}"')
    elif manifest.capabilities.secrets and not manifest.is_native and trust != fitting:
        message = "an unreviewed plugin may not ask for `secrets`"
        yield ManifestProblem(("capabilities", "secrets"), message, f'write trust = "{fitting}"')
    levels = ("child_process", "trusted_in_process") if manifest.is_native else ("child_process",)
    claims = {
        "level": sandbox.level not in levels,
        "network": sandbox.network == "none",
        "seccomp": bool(sandbox.seccomp),
        "uid_drop": sandbox.uid_drop,
    }
    for key in (key for key, is_claimed in claims.items() if is_claimed):
        yield ManifestProblem(
            ("sandbox", key), f"`sandbox.{key}` claims what the host does not enforce", "remove it"
        )


def _boundary(manifest: SdkManifest) -> Iterator[ManifestProblem]:
    native = manifest.native
    if manifest.is_native:
        if native.abi_version != ABI_VERSION:
            fix = f"write abi_version = {ABI_VERSION}"
            yield ManifestProblem(
                ("native", "abi_version"), f"`native.abi_version` is not {ABI_VERSION}", fix
            )
        if not inside(native.library):
            message = "`native.library` names no file inside the plugin"
            yield ManifestProblem(
                ("native", "library"), message, 'write a path such as "lib/libcortex_plugin_NAME.so"'
            )
    elif manifest.offers_tools and not native.tools:
        fix = 'add a [[native.tools]] table, or isolation = "trusted_in_process" for a library'
        yield ManifestProblem(("native",), "the plugin provides tools and declares none", fix)
    for index, tool in enumerate(manifest.process_tools):
        yield from _tool(tool, ("native", "tools", index))


def _tool(tool: ProcessTool, at: Pointer) -> Iterator[ManifestProblem]:
    for key in ("name", "description", "command"):
        if not getattr(tool, key).strip():
            yield ManifestProblem((*at, key), f"a tool's `{key}` is blank", "write one")
    words = [tool.command, tool.working_dir, *tool.args, *tool.env, *tool.env.values()]
    if any("\0" in word for word in words) or any(not name or "=" in name for name in tool.env):
        yield ManifestProblem(
            at, f"`{tool.name}` has a NUL, or a variable whose name is empty or has =", "remove it"
        )
    if flaw := schema_problem(tool.input_schema):
        message = f"the `input_schema` of `{tool.name}` {flaw}"
        yield ManifestProblem(
            (*at, "input_schema"), message, 'write { type = "object", properties = { ... } }'
        )


def _paths(tool: ProcessTool, at: Pointer, root: Path) -> Iterator[ManifestProblem]:
    for key, kind, exists in (("command", "file", os.path.isfile), ("working_dir", "folder", os.path.isdir)):
        given = getattr(tool, key)
        path, subject = Path(os.path.realpath(root / given)), f"the `{key}` of `{tool.name}`, {given},"
        if not tool.allow_host_paths and not path.is_relative_to(root.resolve()):
            fix = "move it into the plugin, or set allow_host_paths = true"
            yield ManifestProblem((*at, key), f"{subject} is outside the plugin", fix)
        elif not exists(path):
            yield ManifestProblem((*at, key), f"{subject} is not a {kind}", _better(root, key))


def _better(root: Path, key: str) -> str:
    if key != "command":
        return "create it"
    if scaffolded := next(root.glob("bin/*-tool"), None):
        return f'create it, or write command = "bin/{scaffolded.name}"'
    return "give a path from the plugin's folder, with any arguments in `args`; PATH is not searched"
