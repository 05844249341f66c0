"""The suite, and how it finds its targets."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from hookproof import Suite, Target
from hookproof.engine.lab import Lab
from hookproof.engine.server_targets import ServerTarget
from hookproof.model.suite import Search
from hookproof_contracts.cortex.sdk.names import HOST, MANIFEST

if TYPE_CHECKING:
    from hookproof_contracts.cortex.sdk.evidence import SdkEvidence
    from hookproof_contracts.cortex.sdk.player import SdkPlayer


_TOPICS = ("manifest", "native", "tools", "texts", "package", "upstream")
# Gleam, Flox, Julia and others have a manifest.toml too. One that does not parse must still be recognised.
_IS_OURS = re.compile(
    r"""^\W*cortex[_-]?version\W*=|^\s*\[+\s*native\.tools\s*\]|^\s*isolation\s*=\s*["']trusted_in_process"""
    r"""|^\s*provides\s*=\s*\[\s*["'](tools|skills|prompts)["']""",
    re.MULTILINE | re.IGNORECASE,
)
_IS_NATIVE = re.compile(r"""^[^#\n]*\bisolation\W*=\s*["']trusted_in_process""", re.MULTILINE)


def _discover(path: str) -> Iterator[Target]:
    is_archive = path.lower().endswith(".cpx") and os.path.isfile(path)
    file = Path(path) if is_archive or os.path.basename(path) == MANIFEST else Path(path, MANIFEST)
    if not (os.path.isfile(file) and os.access(file, os.R_OK)):
        return
    data = _manifest_in(file) if is_archive else file.read_bytes()
    text = data.replace(b"\0", b"").decode(errors="replace")
    if is_archive or _IS_OURS.search(text):
        surface = "cortex-native" if _IS_NATIVE.search(text) else "cortex-process"
        yield ServerTarget(path, root := file.parent.resolve(), surface, root / file.name)


def _manifest_in(archive: Path) -> bytes:
    from hookproof_contracts.cortex.sdk.gathering.staging import manifest_in

    return manifest_in(archive)


def _evidence(target: Target, lab: Lab) -> "SdkEvidence":
    from hookproof_contracts.cortex.sdk.evidence import SdkEvidence

    return SdkEvidence(target, lab)


def _player(target: Target) -> "SdkPlayer":
    from hookproof_contracts.cortex.sdk.player import SdkPlayer

    return SdkPlayer(target)


SUITE: "Suite[SdkEvidence]" = Suite(
    "cortex-sdk",
    HOST,
    _discover,
    _evidence,
    topics=[f"{__package__}.{topic}" for topic in _TOPICS],
    player=_player,
    search=Search([MANIFEST], is_a_lone_file=lambda file: file.suffix.lower() == ".cpx"),
)
contract = SUITE.contract
