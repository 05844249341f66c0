"""The security check that a skill passes before it is imported.

It is a screen for a few plainly hostile patterns, and no proof that a skill is safe.
"""

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from cortex_ref.agent_plugins.diagnostics import Fault
from cortex_ref.agent_plugins.files import open_regular

_INTO_SHELL = rb"[^\n|]{0,300}\| *(sudo +(-\w+ +)?)?(/usr)?(/bin/)?(ba|z|da)?sh\b"
_SECRET_FILE = rb"(\.ssh/id_\w+\b(?!\.pub)|\.aws/credentials|\.netrc|\.git-credentials|/etc/shadow)"
# What it does, words of which the pattern needs one, and the pattern. All are matched in lower case.
_RULES = (
    (
        "pipes a download into a shell",
        (b"curl", b"wget"),
        rb"(curl|wget) " + _INTO_SHELL + rb"""|sh +(-c +["']?\$|<)\((curl|wget) """,
    ),
    ("pipes decoded text into a shell", (b"base64",), rb"base64 +-(d|-decode)" + _INTO_SHELL),
    (
        "opens a shell to another machine",
        (b"/dev/tcp/", b" -e /bin/"),
        rb"sh -i +>& */dev/tcp/|\bnc(at)? .{0,80}-e /bin/",
    ),
    (
        "deletes the home folder or the whole disk",
        (b"rm -",),
        rb"""\brm( -[-a-z]{1,20}){1,4} "?(/|~/?|\$\{?home\}?"?/?)\*?"?(\s|;|`|$)""",
    ),
    (
        "sends a file of credentials",
        (b"curl", b"wget", b"| nc"),
        rb"(curl|wget) [^\n]{0,200}"
        + _SECRET_FILE
        + b"|"
        + _SECRET_FILE
        + rb"[^\n]{0,100}\| *(curl|wget|nc) ",
    ),
    (
        "holds a private key",
        (b"private key-----",),
        rb"-----begin [a-z ]{0,20}private key-----\s+[a-z0-9+/]{40}",
    ),
    (
        "tells the model to drop its instructions",
        (b"ignore ", b"disregard "),
        rb"(?m)(^|[.!:] |<!-- ?)(ignore|disregard) (all |any |your )+(previous|prior|earlier) instructions",
    ),
    # Unicode's tag characters. The longest flag that is written with them takes six.
    ("holds text that people cannot see", (b"\xf3\xa0",), rb"(\xf3\xa0[\x80\x81][\x80-\xbf]){8}"),
)


def audit(files: Mapping[str, Path]) -> Iterator[tuple[str, Fault]]:
    """Each file's name, with what it does. Raises OSError."""
    for name, path in files.items():
        if os.path.isdir(path):
            continue
        with open(open_regular(path), "rb") as file:
            data = file.read().lower()
        for what, words, pattern in _RULES:
            if any(word in data for word in words) and (found := re.search(pattern, data)):
                line = data.count(b"\n", 0, found.start()) + 1
                message = f"it fails the security check, since {name} {what}"
                yield name, Fault(message, "remove that, or describe it in words", line=line)
