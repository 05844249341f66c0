"""Find a planted secret in bytes that may have been escaped or encoded on the way."""

import base64
import re
import zlib
from contextlib import suppress
from urllib.parse import unquote_to_bytes

_ESCAPE = re.compile(rb"\\+(?:u00|x)([0-7][0-9a-fA-F])")
_MOST_UNPACKED = 16 * 1024**2


class Haystack:
    def __init__(self, data: bytes) -> None:
        with suppress(zlib.error):
            data = zlib.decompressobj(zlib.MAX_WBITS | 32).decompress(data, _MOST_UNPACKED) or data
        self._data = _ESCAPE.sub(lambda escape: bytes([int(escape[1], 16)]), unquote_to_bytes(data))

    def __contains__(self, secret: str) -> bool:
        """`secret` has lower-case letters and digits alone."""
        plain = secret.encode()
        # In a longer text, it can start at any of base64's three offsets.
        shifted = [bytes(shift) + plain for shift in range(3)]
        encoded = (
            encode(text)[4:-4] for text in shifted for encode in (base64.b64encode, base64.urlsafe_b64encode)
        )
        lower = self._data.lower()
        return plain in lower or plain.hex().encode() in lower or any(form in self._data for form in encoded)
