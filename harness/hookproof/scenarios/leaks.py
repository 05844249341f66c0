"""The last look at a cassette: is a known secret still in it, under any decoding?

It only has to find one, so it tries more than the scrubber, which must leave data that still replays.
"""

import base64
import html
import io
import json
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from urllib.parse import unquote

from hookproof.scenarios.cassette import Interaction
from hookproof.scenarios.compression import LARGEST, streams_in
from hookproof.scenarios.encodings import DEEPEST, bytes_of, from_base64, from_hex, text_of
from hookproof.scenarios.known_secrets import SHORTEST, Secrets

_ESCAPES = re.compile(r'(?:\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})+')
_DEEPEST = 2 * DEEPEST
_ZSTD = b"\x28\xb5\x2f\xfd"


class _Unreadable(Exception):
    """Completes "... holds"."""


def leaks_in(interactions: Sequence[Interaction], secrets: Secrets) -> Iterator[str]:
    """Each names a place and never quotes it, since a URL or a header's name may be the secret."""
    for number, each in enumerate(interactions, 1):
        headers = {"content-type": each.reply.content_type, **each.reply.headers}
        places = {
            "method": (each.method, ()),
            "URL": (each.url, secrets.learned),
            "body": (text_of(bytes_of(each.body)), secrets.learned),
            "name of a header in the reply": ("\n".join(headers), ()),
            "value of a header in the reply": ("\n".join(headers.values()), secrets.learned),
            "body of the reply": (text_of(each.reply.body), secrets.learned),
        }
        for place, (text, learned) in places.items():
            if secrets and (what := secret_in(text, secrets, learned)):
                yield f"In request {number}, the {place} holds {what}."


def secret_in(text: str, secrets: Secrets, learned: Iterable[str]) -> str | None:
    real = {name: _squeezed(value) for name, value in secrets.real_values.items() if len(value) >= SHORTEST}
    try:
        for reading in _readings(text, _DEEPEST, set()):
            squeezed = _squeezed(reading) if real else ""
            for name in (name for name, value in real.items() if value in squeezed):
                return f"the value of {name}, in a form that cannot be scrubbed"
            if any(secret in reading for secret in learned):
                return "a credential or private text, in a form that cannot be scrubbed"
    except _Unreadable as error:
        return f"{error}, which cannot be searched for {' or '.join(real)}" if real else None
    return None


def _squeezed(text: str) -> str:
    """Without its case, its line breaks, and the zeros of UTF-16."""
    return "".join(text.replace("\0", "").replace("+", "").split()).lower()


def _readings(text: str, depth: int, seen: set[str]) -> Iterator[str]:
    if len(text) >= SHORTEST and text not in seen:
        seen.add(text)
        yield text
        for decoded in _decodings(text, is_body=depth == _DEEPEST) if depth else ():
            yield from _readings(decoded, depth - 1, seen)


def _decodings(text: str, *, is_body: bool) -> Iterator[str]:
    unescaped = _ESCAPES.sub(lambda found: json.loads(f'"{found[0]}"'), text)
    if (plain := html.unescape(unquote(unescaped, errors="surrogateescape"))) != text:
        yield plain
    joined = re.sub(r"[\0\r\n][ \t]*", "", text)
    runs = re.findall(r"[\w+/-]{8,}", joined, re.ASCII)
    yield from ("|".join(from_base64(run[offset:]).plain for run in runs) for offset in range(4))
    runs = re.findall(r"[0-9a-fA-F]{12,}", re.sub(r"[ :,-]|[0\\]x", "", joined))
    yield from ("|".join(from_hex(run[offset:]).plain for run in runs) for offset in range(2))
    for run in re.findall(r"[A-Z2-7]{10,}", joined):
        yield text_of(base64.b32decode(run + "A" * (-len(run) % 8)))
    data = bytes_of(text)
    if is_body and data.startswith(_ZSTD):
        raise _Unreadable("Zstandard data")
    for stream in streams_in(data):
        if len(stream.plain) == LARGEST:
            raise _Unreadable(f"data that unpacks to over {LARGEST // 1024**2} MiB")
        yield text_of(stream.plain)
    yield from _zipped(data)


def _zipped(data: bytes) -> Iterator[str]:
    damaged = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError)
    with suppress(*damaged), zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(member.file_size for member in archive.infolist()) > LARGEST:
            raise _Unreadable(f"an archive that unpacks to over {LARGEST // 1024**2} MiB")
        yield from (text_of(archive.read(member)) for member in archive.infolist())
