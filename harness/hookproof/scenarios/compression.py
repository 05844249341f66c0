"""Find the compressed streams in a body, such as the body itself or a file in a form."""

import bz2
import gzip
import lzma
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

LARGEST = 64 * 1024**2  # of a stream, once it is unpacked
Pack = Callable[[bytes], bytes]
_FORMATS: dict[bytes, tuple[Callable[[], Any], Pack]] = {
    rb"\x1f\x8b\x08": (partial(zlib.decompressobj, 31), partial(gzip.compress, mtime=0)),
    rb"\x78[\x01\x5e\x9c\xda]": (zlib.decompressobj, zlib.compress),
    rb"BZh[1-9]1AY&SY": (bz2.BZ2Decompressor, bz2.compress),
    rb"\xfd7zXZ\x00": (lzma.LZMADecompressor, lzma.compress),
}
_RAW_DEFLATE = (partial(zlib.decompressobj, -15), partial(zlib.compress, wbits=-15))
_START = re.compile(b"|".join(_FORMATS))


class Stream(NamedTuple):
    start: int
    end: int
    plain: bytes
    pack: Pack
    is_whole: bool  # or else it is cut short, or too large


def streams_in(data: bytes) -> Iterator[Stream]:
    # Raw deflate has no mark of its own, so it counts only where it is all of the data.
    if (raw := _stream(data, 0, *_RAW_DEFLATE)) and raw.is_whole and raw.end == len(data) > 8:
        yield raw
        return
    position = 0
    while found := _START.search(data, position):
        unpacker, pack = next(both for mark, both in _FORMATS.items() if re.fullmatch(mark, found[0]))
        stream = _stream(data, found.start(), unpacker, pack)
        position = stream.end if stream and stream.is_whole else found.end()
        yield from [stream] if stream else ()


def is_compressed(data: bytes) -> bool:
    return any(stream.is_whole for stream in streams_in(data))


def each_stream(data: bytes, inside: Callable[[Stream], bytes], outside: Pack) -> bytes:
    pieces, position = [], 0
    for stream in (stream for stream in streams_in(data) if stream.is_whole):
        pieces += [outside(data[position : stream.start]), inside(stream)]
        position = stream.end
    return b"".join([*pieces, outside(data[position:])])


def _stream(data: bytes, start: int, new_unpacker: Callable[[], Any], pack: Pack) -> Stream | None:
    with suppress(zlib.error, lzma.LZMAError, OSError):
        unpacker = new_unpacker()
        plain = unpacker.decompress(memoryview(data)[start:], LARGEST)
        return Stream(start, len(data) - len(unpacker.unused_data), plain, pack, unpacker.eof)
    return None
