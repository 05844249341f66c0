"""The schemas that nearly every check of an MCP server needs, derived ahead from the installed SDK.

`python -m chores.mcp_schemas` renews them.
"""

import json
from importlib.metadata import version

from hookproof.hosts.mcp.record import HANDSHAKES, STATELESS, Json
from hookproof_contracts.mcp.sdk_schemas import ENVELOPES, SDK, STORED, Kind, derive, key_of

_LISTS = ("tools", "resources", "prompts")
_METHODS = ("initialize", "server/discover", "ping", "tools/call", *(f"{key}/list" for key in _LISTS))
_NOTIFICATIONS = ("message", "progress", *(f"{key}/list_changed" for key in _LISTS))


def derived() -> Json:
    wanted: list[tuple[Kind, str, str]] = [("envelope", name, "") for name in ENVELOPES]
    for revision in (HANDSHAKES[-1], STATELESS):
        wanted += (("result", method, revision) for method in _METHODS)
        wanted += (("sent", f"notifications/{name}", revision) for name in _NOTIFICATIONS)
    return {SDK: version(SDK), **{key_of(*each): derive(*each) for each in wanted}}


if __name__ == "__main__":
    lines = (f"{json.dumps(key)}: {json.dumps(value)}" for key, value in derived().items())
    STORED.write_text("{\n" + ",\n".join(lines) + "\n}\n")
