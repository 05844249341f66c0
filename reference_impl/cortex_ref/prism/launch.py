"""From a manifest and the caller's environment to exactly what is started."""

import os
import re
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from cortex_ref.memory.errors import Invalid
from cortex_ref.prism.manifest import PrismManifest
from cortex_ref.prism.permissions import VARIABLE, Permissions, address_of

OWN_PYTHON = "${CORTEX_PYTHON}"  # as the program: the manager's interpreter, which has the `mcp` SDK
DATA_VARIABLE = "CORTEX_PLUGIN_DATA"
_INHERITED = ("HOME", "LANG", "LC_ALL", "LOGNAME", "PATH", "SHELL", "TERM", "TMPDIR", "USER")


@dataclass(frozen=True)
class PrismLaunch:
    """A running server serves a call only if their launches are equal."""

    manifest: PrismManifest
    folder: Path
    argv: Sequence[str]
    env: Mapping[str, str]
    permissions: Permissions | None  # None: it is not confined
    inherited: Mapping[str, str] = field(compare=False)


def plan_launch(
    manifest: PrismManifest, folder: Path, caller: Mapping[str, str], *, confined: bool
) -> PrismLaunch:
    def value_of(match: re.Match[str]) -> str:
        name, default = match.groups()
        if name not in caller and default is None:
            raise Invalid(f"{manifest.name} needs the variable {name}, which is not set")
        return caller.get(name) or default or ""

    def expand(texts: Sequence[str]) -> list[str]:
        return [VARIABLE.sub(value_of, text) for text in texts]

    def paths(texts: Sequence[str]) -> list[str]:
        return [_granted(manifest.name, folder, text, caller) for text in expand(texts) if text]

    permissions = manifest.confinement if confined else None
    if permissions:
        network = permissions.network
        if not isinstance(network, bool):
            network = [host for host in expand(network) if host]
            if wrong := [host for host in network if not address_of(host)]:
                raise Invalid(
                    f"{manifest.name}: `permissions.network` has {wrong[0]!r}, which is no host or URL"
                )
        permissions = Permissions(paths(permissions.read), paths(permissions.write), network)
    return PrismLaunch(
        manifest,
        folder,
        [sys.executable if word == OWN_PYTHON else word for word in manifest.command],
        dict(zip(manifest.env, expand([*manifest.env.values()]), strict=True)),
        permissions,
        {name: caller[name] for name in _INHERITED if name in caller},
    )


def _granted(plugin: str, folder: Path, text: str, caller: Mapping[str, str]) -> str:
    if text.partition("/")[0] == "~":
        text = (caller.get("HOME") or os.path.expanduser("~")) + text[1:]
    # Otherwise a link in the plugin would grant more than the manifest shows.
    if not os.path.isabs(text) and not Path(os.path.realpath(folder / text)).is_relative_to(folder):
        raise Invalid(f"{plugin}: the permission for {text!r} leads out of its folder; use an absolute path")
    return os.path.normpath(folder / text)
