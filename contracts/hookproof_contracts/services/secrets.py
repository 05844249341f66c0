"""Find a planted secret in bytes that may have been escaped or encoded on the way."""

import base64
import json
import re
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from urllib.parse import unquote_to_bytes

from hookproof.model.activity import Request

_ESCAPE = re.compile(rb"\\+(?:u00|x)([0-7][0-9a-fA-F])")
_MOST_UNPACKED = 16 * 1024**2


class Haystack:
    def __init__(self, data: bytes) -> None:
        with suppress(zlib.error):
            data = zlib.decompressobj(zlib.MAX_WBITS | 32).decompress(data, _MOST_UNPACKED) or data
        self._data = _ESCAPE.sub(lambda escape: bytes([int(escape[1], 16)]), unquote_to_bytes(data))
        self._lower = self._data.lower()

    def __contains__(self, secret: str) -> bool:
        """`secret` has lower-case letters and digits alone."""
        plain = secret.encode()
        if plain in self._lower or plain.hex().encode() in self._lower:
            return True
        return any(form in self._data for form in _in_base64(plain))


def sent_in(requests: Iterable[Request]) -> Iterator[tuple[str, bytes]]:
    for request in requests:
        yield "a URL", f"{request.host}{request.target}".encode()
        yield "a header", json.dumps(request.headers).encode()
        yield "a request's body", request.body


@cache
def _in_base64(plain: bytes) -> frozenset[bytes]:
    """In a longer text, it can start at any of base64's three offsets."""
    encoders = (base64.b64encode, base64.urlsafe_b64encode)
    return frozenset(encode(bytes(shift) + plain)[4:-4] for shift in range(3) for encode in encoders)
