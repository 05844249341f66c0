"""What a credential is called, and what one looks like."""

import re
from functools import lru_cache

_KINDS_OF_KEY = (
    "access|account|admin|aes|api|application|auth|cipher|client|consumer|crypto|decrypt(?:ion)?|deploy"
    "|encrypt(?:ion)?|hmac|integration|jwt|licen[cs]e|master|priv(?:ate)?|recovery|secret|security|service"
    "|session|shared|signature|signing|ssh|subscription|tls|webhook|(?:^|_)(?:app|enc|sign|write)"
)
_FORMS_OF_VALUE = r"b64|base|binary|bytes|data|hash|header|hex|pem|plain|raw|str|string|text|val|value|v?\d"
# Matched against a name's words joined by `_`, so `_?` also fits a name that is written as one word.
_NAME = re.compile(
    r"(?:token|secret|passw(?:or)?d|pass_?(?:phrase|code)|credential|cookie|authorization|signature|bearer"
    rf"|mnemonic|connection_?string|client_?assertion|code_?verifier|(?:{_KINDS_OF_KEY})_?key"
    r"|(?:admin|db|ftp|mail|smtp|user)_?pass|(?:^|_)(?:auth|creds|jwt|t?otp|pwd)|(?:gh|github|gitlab)_?pat)"
    rf"s?(?:_?(?:{_FORMS_OF_VALUE}))*$"
    r"|^(?:key|pass|pin|sid|sig|x_auth(?:_.*|entication)?)$"
)
# Such a token tells requests apart.
_PAGING = re.compile(r"(?:page|pagination|next|cursor|continuation|sync)_?token(?:_?value)?$")
# Names that a credential shares with ordinary data, and the values that are ordinary under them.
_AMBIGUOUS = {
    r"^key$": r"[A-Z][A-Z0-9]*-\d+|[a-z_./:-]{1,20}|\d{1,5}",
    r"tokens$": r"-?\d+(?:\.\d+)?|auto|inf|unlimited|(?:\d+(?:\.\d+)?(?:ms|[smh]))+|\d{4}-\d\d-\d\dT[\d:.]+Z",
    r"(?:^|_)(?:bos|eos|max|pad|stop|unk|per)_token$": r".*",
    r"(?:^|_)(?:allow|has|include|is|needs|requires?|show|use|with)_": r"(?i:true|false|yes|no|0|1)",
    r"^pass$": r"(?i:true|false|yes|no)|\d{1,3}",
}
_OPAQUE = re.compile(r"(?![0-9a-f]{8}-|ses_)(?=.*\d)[\w.~+/=%-]{12,}")
_WRAPPED = r"(?:[A-Za-z0-9+/]{60,}\r?\n)*"
SHAPES = re.compile(
    rf"(?<=Bearer ){_WRAPPED}[\w.~+/=-]{{6,}}|(?<=Basic )(?=[a-zA-Z]*[\d+/=]){_WRAPPED}[A-Za-z0-9+/=]{{8,}}"
    r"|(?<=://)[^\s/@:]*:[^\s/@]+(?=@)"
    r"|\b(?:sk-|[sr]k_live_|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|npm_|hf_|AIza)[\w-]{16,}|\bA[KS]IA[0-9A-Z]{16}\b"
    r"|\beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*|(?<=hooks\.slack\.com/services/)[\w/]+|(?<=/api/webhooks/)\d+/[\w-]+"
    r"|-----BEGIN [A-Z ]*PRIVATE KEY-----.*?(?:-----END [A-Z ]*PRIVATE KEY-----|\Z)",
    re.DOTALL,
)


@lru_cache(4096)
def _words(name: str) -> str:
    """`SecretString`, `secret-string` and `user[secret_string]` all end in `secret_string`."""
    return "_".join(re.findall(r"[A-Z]+(?![a-z])\d*|[A-Z]?[a-z]+\d*|\d+", name[-100:])).lower()


@lru_cache(4096)
def is_credential(name: str) -> bool:
    """By the name alone, in any case style."""
    spellings = (_words(name), _words(name.lower()))
    return any(map(_NAME.search, spellings)) and not _PAGING.search(spellings[0])


def holds_secret(name: str, value: str) -> bool:
    if not is_credential(name):
        return name.lower() in ("session", "code", "ticket") and bool(_OPAQUE.fullmatch(value))
    return not any(
        re.search(names, _words(name)) and re.fullmatch(ordinary, value)
        for names, ordinary in _AMBIGUOUS.items()
    )
