"""Which plugins a host of some version takes, by their `cortex_version`."""

import re
from typing import NamedTuple

from cortex_ref.memory.errors import Invalid
from cortex_ref.sdk.errors import BadManifest, ManifestProblem
from cortex_ref.sdk.manifest import SdkManifest
from cortex_ref.sdk.wire_types import WireModel

_NUMBERS = r"([0-9]{1,9})\.([0-9]{1,9})"


class Version(NamedTuple):
    """The third number never decides."""

    major: int
    minor: int

    def __str__(self) -> str:
        return f"{self.major}.{self.minor}"


REFERENCE = Version(1, 5)


def host_version(text: str) -> Version:
    if not (found := re.fullmatch(rf"{_NUMBERS}(\.[0-9]+)?", text)):
        raise Invalid(f"{text!r} is no version of the host; write one such as 1.6 or 1.6.1")
    return Version(int(found[1]), int(found[2]))


class Asking(WireModel):
    """The one key of a manifest that every version can read."""

    cortex_version: str


def asked_by(manifest: SdkManifest | Asking) -> Version | None:
    found = re.fullmatch(rf"\s*(?:>=)?\s*{_NUMBERS}\.[0-9]+\s*", manifest.cortex_version)
    return Version(int(found[1]), int(found[2])) if found else None


def require_fit(manifest: SdkManifest, host: Version) -> SdkManifest:
    asked = asked_by(manifest)
    if not asked or asked.major != host.major or asked > host:
        message = f"`cortex_version` asks for {manifest.cortex_version}, and this host is {host}"
        fix = f'write "{host}.0" if the plugin works there'
        raise BadManifest([ManifestProblem(("cortex_version",), message, fix)])
    return manifest
