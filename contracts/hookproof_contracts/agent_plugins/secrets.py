"""mcp.json is shipped to everyone, so it holds no secret. A finding never repeats the value."""

import re
from collections.abc import Iterator

from hookproof import Finding
from hookproof_contracts.agent_plugins.config import texts
from hookproof_contracts.agent_plugins.evidence import PackageEvidence
from hookproof_contracts.agent_plugins.names import specified
from hookproof_contracts.agent_plugins.suite import SUITE

_KNOWN_SHAPE = (
    r"\b(gh[pousr]_[A-Za-z0-9]{20}|github_pat_\w{20}|glpat-[\w-]{16}|xox[abprs]-[\w-]{10}|(AKIA|ASIA)[A-Z0-9]{16}"
    r"|sk-(?=[\w-]{0,200}\d)[\w-]{20}|[sr]k_live_\w{10}|AIza[\w-]{30}|(npm|hf)_[A-Za-z0-9]{30}"
    r"|eyJ[\w-]{8,2000}\.eyJ[\w-]{8})|-----BEGIN [A-Z ]{0,20}PRIVATE KEY"
)
_PASSWORD_IN_URL = r"://[^/\s:@]{0,100}:([^/\s@]{1,200})@"
_SECRET_NAME = (
    r"(^|_)(token|secret|pass(word|wd|phrase)?|pwd|pat|credentials?|auth(orization)?|cookie"
    r"|(api|access|secret|private|license|signing|encryption|auth|subscription)_?key)$"
)
_BLANK = (
    r"(?i)^\$|\$\{|\{\{|^<.*>$|^%\w+%$|your|example|change.?me|placeholder|replace|dummy|todo|x{4}|\*{3}|\.{3}"
    r"|_here$|^[./~]|^(true|false|yes|no|on|off|none|null|optional|required|oauth2?|bearer|basic|\d{0,5})$"
)


@SUITE.contract(
    "agent-plugin.mcp.secrets", "No secret sits in `env` or `headers`.", source=specified("7.2.1", "9.2")
)
def secrets(evidence: PackageEvidence) -> Iterator[Finding]:
    fix = "remove it and revoke it; leave authorization to the client, or read it from a file in PLUGIN_DATA"
    for name, declared in evidence.entries.items():
        for at, value in texts(declared, "env", "headers"):
            if (is_sure := _is_secret(str(at[1]), value)) is not None:
                what = "a secret" if is_sure else "what may be a secret"
                section = "9.2" if at[0] == "env" else "7.2.1"
                message = f"has {what} in `{at[0]}.{at[1]}`, where anyone can read it (§{section})."
                yield evidence.about_server(name, at, message, fix, is_doubt=not is_sure)


def _is_secret(name: str, value: str) -> bool | None:
    """True if it surely is one, False if it may be, and None if it is not."""
    if (shape := re.search(_KNOWN_SHAPE, value)) and not re.search(r"(?i)x{6}|your", shape[0]):
        return True
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|-", "_", name).lower()
    if password := re.search(_PASSWORD_IN_URL, value):
        value = password[1]
    elif scheme := re.match(r"(?i)(bearer|basic|token) +(?=\S+$)", value):
        value = value[scheme.end() :]
    elif not re.search(_SECRET_NAME, words) or re.search("public|publishable|^pwd$", words) or "://" in value:
        return None
    if re.search(_BLANK, value):
        return None
    has_digits_and_letters = re.search(r"\d", value) and re.search(r"[A-Za-z]", value)
    return len(value) >= 8 and bool(
        has_digits_and_letters or (len(value) >= 16 and re.fullmatch(r"[A-Za-z+/=]+", value))
    )
