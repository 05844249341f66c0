"""An npm package that is an MCP server and nothing else."""

import json
import re
from contextlib import suppress
from pathlib import Path

_SERVES = re.compile(r"""\bStdioServerTransport\b|["'`]tools/call["'`]""")
_TAKES_ARGUMENTS = re.compile(r"\bargv\b|\b(commander|yargs|parseArgs|meow|cac|citty)\b")
_OWN_IMPORT = re.compile(r"""(?:from|import|require)\s*\(?\s*["'](\.[^"']+)["']""")


def server_script(root: Path) -> str | None:
    """Its one `bin`. A program that reads arguments may need some to be a server, so that takes --mcp."""
    with suppress(OSError, ValueError, KeyError, TypeError, RecursionError):
        programs = json.loads((root / "package.json").read_bytes())["bin"]
        [name] = {*programs.values()} if isinstance(programs, dict) else [programs]
        script = (root / name).resolve()
        code = script.read_text(errors="replace") if script.is_relative_to(root) and script.is_file() else ""
        beside = (path for each in _OWN_IMPORT.findall(code) if (path := script.parent / each).is_file())
        code += "".join(path.read_text(errors="replace") for path in beside)
        if (
            script.suffix in (".js", ".mjs", ".cjs")
            and _SERVES.search(code)
            and not _TAKES_ARGUMENTS.search(code)
        ):
            return f"./{script.relative_to(root)}"
    return None
