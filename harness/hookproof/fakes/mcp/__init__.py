"""A fake MCP server, driven by a fixture file that docs/lookup/fake-mcp-server.md describes.

The folder is a program: `python FOLDER FIXTURE`. It needs the standard library alone and imports its modules
relatively, so it runs in a sandbox that can read `FOLDER`, and from a copy.
"""

import json
import os
import sys
from pathlib import Path
from typing import Any

FOLDER = Path(__file__).resolve().parent


def command(fixture: Path | str, record: Path | str | None = None) -> list[str]:
    """The command line that serves `fixture` over stdio. Add `--http PORT` for HTTP."""
    recording = ["--record", str(record)] if record else []
    return [os.path.realpath(sys.executable), "-I", "-S", "-B", str(FOLDER), str(fixture), *recording]


def recorded(record: Path) -> list[dict[str, Any]]:
    """The events so far. A line that is still being written is left out."""
    lines = record.read_bytes().split(b"\n")[:-1] if record.exists() else []
    return [json.loads(line) for line in lines]


def calls(record: Path) -> list[dict[str, Any]]:
    """The `params` of each `tools/call`."""
    messages = (event.get("message") for event in recorded(record))
    return [m.get("params", {}) for m in messages if isinstance(m, dict) and m.get("method") == "tools/call"]
