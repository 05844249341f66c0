"""What a manifest lets its server reach."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

Address = tuple[str, int | None]  # without a port, every port of the host

VARIABLE = re.compile(r"\$\{([A-Za-z_]\w*)(?::-([^}]*))?\}")
# Upstream's words name no path or host, so each grants all of its kind.
CAPABILITIES = {
    **dict.fromkeys(("fs:read", "fs:list", "fs:search"), "read"),
    **dict.fromkeys(("fs:write", "fs:edit", "fs:delete"), "write"),
    **dict.fromkeys(("network:fetch", "net:outbound", "net:inbound"), "network"),
    **dict.fromkeys(("tools", "shell:run"), "what every server has"),
}


@dataclass(frozen=True)
class Permissions:
    read: Sequence[str] = ()
    write: Sequence[str] = ()
    network: bool | Sequence[str] = False


def declared_in(manifest: dict[str, Any]) -> Permissions | None:
    """None where the manifest is silent, as the guide's own is."""
    declared = manifest.get("permissions", manifest.get("capabilities"))
    if declared is None:
        return None
    if isinstance(declared, dict):
        return Permissions(**declared)
    kinds = {CAPABILITIES.get(word) for word in declared}
    return Permissions(["/"] * ("read" in kinds), ["/"] * ("write" in kinds), "network" in kinds)


def address_of(text: str) -> Address | None:
    """Of `host`, `host:port` or a URL."""
    try:
        parts = urlsplit(text if "://" in text else f"//{text}")
        port = {"http": 80, "https": 443}.get(parts.scheme) if parts.port is None else parts.port
    except ValueError:
        return None
    return (parts.hostname, port) if parts.hostname and re.fullmatch(r"[\w.:-]+", parts.hostname) else None
