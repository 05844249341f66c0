"""Tells a file as setup wrote it from one that the user has edited. Its last line holds its checksum."""

import hashlib
import re

SIGNATURE = b"Written by `cortex-ref setup`"

_COMMENTS = {".ts": b"// %s\n", ".md": b"<!-- %s -->\n"}
# The first release wrote no checksum. These are of its files, less the profile and the program's path.
_FILLED_IN = re.compile(
    rb"(?m)(?<=^CORTEX_MCP_PROFILE=)(agent|dev|minimal)$"
    rb"""|(?<=^exec )(/[\w@%+=:,./-]*/cortex-ref|'/([^']|'"'"')*/cortex-ref')(?= "\$@"$)"""
    rb'|(?<=^const INSTALLED = )\{"binary": "([^"\\]|\\.)*cortex-ref", "profile": "(agent|dev|minimal)"\}$'
)
_FIRST_RELEASE = {
    "0c9c44801ccc7148",  # SKILL.md
    "35789570eb2fb2fd",  # _helpers.sh
    "eb62be1502b65ee6",  # _http.sh
    "e583af4ba2d78780",  # _protocol.sh
    "1a6fa0ef3d7e063b",  # _session.sh
    "43a126cea0fef5e2",  # capture.jq
    "889d9f5b1d7e6936",  # cortex
    "f6e6dcc2e6460e20",  # cortex.ts
    "d72a7d3cad8af8bc",  # event.jq
    "d54b3bce8dd874eb",  # post-compaction.sh
    "f4ccaeb3445a6c7d",  # replies.jq
    "880aa8612a9ff13c",  # session-start.sh
    "cd11e9b2ce09ac79",  # session-stop.sh
    "5959348a2e26427a",  # subagent-stop.sh
    "00b58f72988f6883",  # user-prompt-submit.sh
}


def with_checksum(content: bytes, suffix: str) -> bytes:
    words = b"%s, which keeps a copy if you edit it. Checksum: %s" % (SIGNATURE, _digest(content).encode())
    return content + _COMMENTS.get(suffix, b"# %s\n") % words


def is_unedited(content: bytes, suffix: str) -> bool:
    body = b"".join(content.splitlines(keepends=True)[:-1])
    return content == with_checksum(body, suffix) or _digest(_FILLED_IN.sub(b"", content)) in _FIRST_RELEASE


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
