"""One spelling for requests that differ only in ids, times, the order of keys, and how they are encoded."""

import json
import re
from collections.abc import Sequence
from urllib.parse import parse_qsl, unquote, urlsplit

from hookproof.common.volatile import steadied
from hookproof.fakes.http import is_local
from hookproof.scenarios.compression import each_stream
from hookproof.scenarios.encodings import DEEPEST, Encoded, bytes_of, each_encoded, text_of
from hookproof.scenarios.known_secrets import SCRUBBED
from hookproof.scenarios.routes import json_of
from hookproof.scenarios.scrubbing import FORM, JSON_LINE
from hookproof.scenarios.texts import each_text

ID = re.compile(
    r"(\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b|\b(?:ses|msg|prt|call|toolu)_[A-Za-z0-9]{8,})"
)
_MILLISECONDS = re.compile(r"\b1\d{12}(\.\d+)?\b")
_FRACTION = re.compile(r"(?<=\b1\d{9})\.\d+")


def likeness_of(method: str, url: str, body: bytes, ignored: Sequence[str]) -> str:
    parts = urlsplit(url)
    host = "localhost" if is_local(parts.hostname or "") else parts.hostname
    path = "/".join(decoded(unquote(segment)) for segment in parts.path.split("/"))
    text = f"{method} {parts.scheme}://{host}{f':{parts.port}' if parts.port else ''}{path}"
    if "query" not in ignored and (fields := _fields(parts.query, 0)):
        text += "?" + "&".join(sorted(fields))
    if "body" not in ignored:
        boundary = re.match(rb"--(\S{8,})\r\n", body)
        text += " " + decoded(body.replace(boundary[1], b"<boundary>") if boundary else body)
    return _without_times(ID.sub("<id>", re.sub(f"{SCRUBBED}_+", SCRUBBED, text))).strip()


def decoded(source: str | bytes, depth: int = 0) -> str:
    """The same however it was padded, wrapped, escaped or compressed."""
    if depth > DEEPEST:
        return text_of(bytes_of(source))
    return text_of(
        each_stream(
            bytes_of(source),
            lambda stream: bytes_of(f"compressed({decoded(stream.plain, depth + 1)})"),
            lambda rest: bytes_of(_document(text_of(rest), depth)),
        )
    )


def _document(text: str, depth: int) -> str:
    def part(encoded: Encoded) -> str:
        plain = decoded(encoded.plain, depth + 1)
        return f"{encoded.kind}({plain})" if encoded.kind else plain

    if whole := _json(text, depth):
        return whole
    if FORM.fullmatch(text):
        return "&".join(_fields(text, depth))
    text = JSON_LINE.sub(lambda line: (line[1] or "") + (_json(line[2], depth) or line[2]), text)
    # An id or a time could pass for hex or base64.
    return "".join(
        piece if ID.fullmatch(piece) else each_encoded(_without_times(piece), part)
        for piece in ID.split(text)
    )


def _json(text: str, depth: int) -> str | None:
    if not isinstance(value := json_of(text), dict | list):
        return None
    value = each_text(value, lambda inner: decoded(inner, depth + 1))
    return json.dumps(value, sort_keys=True, ensure_ascii=False)


def _fields(form: str, depth: int) -> list[str]:
    fields = []
    for name, value in parse_qsl(form, keep_blank_values=True, errors="surrogateescape"):
        may_be_base64 = re.fullmatch(r"[A-Za-z0-9/ ]+=*", value)  # whose `+` was sent unescaped
        fields.append(f"{name}={decoded(value.replace(' ', '+') if may_be_base64 else value, depth + 1)}")
    return fields


def _without_times(text: str) -> str:
    return steadied(_MILLISECONDS.sub("<milliseconds>", _FRACTION.sub("", text)))
