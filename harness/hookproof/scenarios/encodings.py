"""Find the encoded parts of a text, and encode them again in the same way.

Bytes that are no UTF-8 are carried in a text as surrogates.
"""

import base64
import json
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple
from urllib.parse import quote, unquote

from hookproof.scenarios.compression import is_compressed

DEEPEST = 5  # encodings inside each other
_ESCAPED = re.compile(r'(?:[^"\\\r\n]++|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})++')
_PERCENT = re.compile(r"[\w.~%+/:@!*(),;$-]++")
_BASE64 = re.compile(r"[\w+/-]{6,}+(?:\r?\n[ \t]*+(?!--)[\w+/-]++)*+(?:(?:\r?\n)?=){0,2}", re.ASCII)
_HEX = re.compile(r"[0-9a-fA-F]{8,}+(?:\r?\n[ \t]*+[0-9a-fA-F]++)*+")
# Where the text around an encoded part may have joined it: a line after, a line before, a name, a path.
_JOINTS = (r"(?<=\S)(\s++)(?=\S++$)", r"(\s+)", r"(^0x|[-_])", r"(/)")
_BINARY = re.compile("[\x01-\x08\x0e-\x1a\x1c-\x1f\udc80-\udcff]")


class Encoded(NamedTuple):
    kind: str
    source: str
    plain: str
    encode: Callable[[str], str]

    def changed(self, change: Callable[[str], str]) -> str:
        return self.source if (plain := change(self.plain)) == self.plain else self.encode(plain)


Visit = Callable[[Encoded], str]


def text_of(data: bytes) -> str:
    return data.decode(errors="surrogateescape")


def bytes_of(text: str | bytes) -> bytes:
    if isinstance(text, bytes):
        return text
    with suppress(UnicodeEncodeError):
        return text.encode(errors="surrogateescape")
    return text.encode(errors="backslashreplace")  # JSON can escape half of a character


def is_binary(text: str) -> bool:
    return bool(_BINARY.search(text))


def each_encoded(text: str, visit: Visit) -> str:
    """With what `visit` gives in place of each outermost part that decodes to text or to compressed data."""

    def escaped(run: str) -> str:
        plain = json.loads(f'"{run}"', strict=False)
        return visit(Encoded("", run, plain, lambda new: json.dumps(new, ensure_ascii=run.isascii())[1:-1]))

    def percent(run: str) -> str:
        plain, safe = unquote(run, errors="surrogateescape"), "".join(set(run) - {"%"})
        return visit(Encoded("", run, plain, lambda new: quote(bytes_of(new), safe)))

    def digits(rest: str) -> str:
        return _BASE64.sub(lambda run: _each_readable(run[0], visit, _JOINTS), rest)

    return _runs(_ESCAPED, r"\\", escaped, partial(_runs, _PERCENT, "%[0-9a-fA-F]{2}", percent, digits), text)


def at_any_offset(text: str, change: Callable[[str], str]) -> str:
    """For base64 and hex that hold binary data, or whose start cannot be told from the text before it."""

    def changed(decode: Callable[[str], Encoded], offsets: int, found: re.Match[str]) -> str:
        run = found[0]
        for offset in range(offsets):
            run = run[:offset] + decode(run[offset:]).changed(change)
        return run

    return _BASE64.sub(partial(changed, from_base64, 4), _HEX.sub(partial(changed, from_hex, 2), text))


def from_base64(run: str) -> Encoded:
    digits = re.sub(r"[\s=]", "", run)
    whole = digits[:-1] if len(digits) % 4 == 1 else digits

    def encode(plain: str) -> str:
        new = base64.b64encode(bytes_of(plain), b"-_" if re.search("[-_]", run) else None).decode()
        return _wrapped_like(run, new if "=" in run or len(digits) % 4 == 0 else new.rstrip("="))

    return Encoded("base64", run, text_of(base64.urlsafe_b64decode(whole + "==")), encode)


def from_hex(run: str) -> Encoded:
    digits = "".join(run.split())

    def encode(plain: str) -> str:
        new = bytes_of(plain).hex()
        return _wrapped_like(run, new.upper() if run.isupper() else new)

    return Encoded("hex", run, text_of(bytes.fromhex(digits[: len(digits) // 2 * 2])), encode)


def _wrapped_like(run: str, new: str) -> str:
    if not (line := re.match(r"(\S+)(\s+)", run)):
        return new
    return line[2].join(new[start : start + len(line[1])] for start in range(0, len(new), len(line[1])))


def _each_readable(run: str, visit: Visit, joints: Sequence[str]) -> str:
    if not _BASE64.fullmatch(run):
        return run
    for decode in (from_hex, from_base64) if _HEX.fullmatch(run) else (from_base64,):
        part = decode(run)
        if not is_binary(part.plain) or is_compressed(bytes_of(part.plain)):
            return visit(part)
    for number, joint in enumerate(joints, 1):
        if len(pieces := re.split(joint, run)) > 1:
            return "".join(_each_readable(piece, visit, joints[number:]) for piece in pieces)
    return run


def _runs(
    pattern: re.Pattern[str],
    sign: str,
    inside: Callable[[str], str],
    outside: Callable[[str], str],
    text: str,
) -> str:
    """`inside` changes the runs that have the sign of an encoding, and `outside` the text between them."""
    pieces, position = [], 0
    for run in pattern.finditer(text) if re.search(sign, text) else ():
        if re.search(sign, run[0]):
            pieces += [outside(text[position : run.start()]), inside(run[0])]
            position = run.end()
    return "".join([*pieces, outside(text[position:])])
