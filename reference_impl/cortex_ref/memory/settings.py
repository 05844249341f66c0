"""The server's configuration, which comes from the environment."""

import ipaddress
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from cortex_ref.memory.errors import Invalid

DEFAULT_PORT = 7438
LOCAL, HYBRID, SERVER = MODES = ("local", "hybrid", "server")


@dataclass(frozen=True)
class Listener:
    host: str
    port: int
    token: str | None = field(repr=False)


def database_path(environment: Mapping[str, str]) -> Path:
    # Not cortex.db: that is upstream's file, with another schema.
    return Path(environment.get("CORTEX_DB") or "~/.cortex/cortex-ref.db").expanduser().absolute()


def mode(environment: Mapping[str, str], asked: str | None = None) -> str:
    chosen = asked or environment.get("CORTEX_MODE") or LOCAL
    if chosen.lower() not in MODES:
        source = "--mode" if asked else "CORTEX_MODE"
        raise Invalid(f"{source} must be one of {', '.join(MODES)}, not {chosen!r}")
    return chosen.lower()


def listener(environment: Mapping[str, str], mode: str = LOCAL) -> Listener:
    host = environment.get("CORTEX_HTTP_HOST") or "127.0.0.1"
    port = environment.get("CORTEX_HTTP_PORT") or str(DEFAULT_PORT)
    token = environment.get("CORTEX_HTTP_TOKEN") or None
    if not re.fullmatch(r"[0-9]{1,5}", port) or int(port) > 65535:
        raise Invalid(f"CORTEX_HTTP_PORT must be a number from 0 to 65535, not {port!r}")
    if token and not re.fullmatch(r"[!-~]+", token):
        raise Invalid("CORTEX_HTTP_TOKEN must be printable ASCII with no spaces")
    if not token and mode == SERVER:
        raise Invalid("server mode needs a token: set CORTEX_HTTP_TOKEN")
    if not token and not is_loopback(host):
        raise Invalid(
            f"CORTEX_HTTP_HOST is {host!r}, which is not loopback, so CORTEX_HTTP_TOKEN is required"
        )
    return Listener(host, int(port), token)


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"
