"""The payload of `hookproof fire --input`."""

import codecs
import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from hookproof.common.documents import DocumentError, parse_json
from hookproof.model.errors import UsageError

STDIN = "-"


def read_payload(file: str) -> Any:
    shown = "stdin" if file == STDIN else file
    try:
        data = sys.stdin.buffer.read() if file == STDIN else Path(file).read_bytes()
        # PowerShell's `>` writes UTF-16.
        is_wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        payload = parse_json(data.decode("utf-16" if is_wide else "utf-8-sig"))
    except OSError as error:
        raise UsageError(f"--input {shown}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise UsageError(f"--input {shown}: save it as UTF-8") from None
    except DocumentError as error:
        is_a_log = str(error).startswith("Extra data")
        cause = "more follows the first payload; give one at a time" if is_a_log else error
        raise UsageError(f"--input {shown}:{error.line}: {cause}") from None
    if not isinstance(payload, dict | list):
        raise UsageError(f"--input {shown}: a payload is a JSON object")
    return payload


def has_unread_stdin() -> bool:
    """It neither waits nor reads, since stdin may be an open pipe, or that of a shell's loop."""
    with suppress(OSError, ValueError, ImportError):
        import fcntl
        import termios

        if not os.isatty(number := sys.stdin.fileno()):
            return any(fcntl.ioctl(number, termios.FIONREAD, bytes(4)))
    return False
