"""Where in a server's code something happened. Failing that, where the server is declared."""

import os
import re
from pathlib import Path
from shlex import join
from typing import TYPE_CHECKING

from hookproof.common.lazy import lazy
from hookproof.diagnosis.crashes import places_in
from hookproof.hosts.mcp.measuring import named
from hookproof.hosts.mcp.record import Record
from hookproof.hosts.mcp.server import Server

if TYPE_CHECKING:
    from hookproof.source.syntax import Script

Place = tuple[str | None, int | None]


def quoted(name: object) -> list[str]:
    """Patterns for where a name is defined."""
    word = re.escape(str(name))
    return [rf"""name["']?\s*[:=]\s*["'`]{word}["'`]""", rf"\bdef {word}\b", rf"""["'`]{word}["'`]"""]


def handling(tool: object) -> list[str]:
    """Patterns for where a tool does its work."""
    word = re.escape(str(tool))
    return [rf"\b(def|function) {word}\b", rf"""(==|\bcase) *["'`]{word}["'`]""", *quoted(tool)]


def naming(path: str) -> list[str]:
    """Patterns for where a path is spelled out: its name, its ending, or one of its folders."""
    *folders, name = path.rstrip("/").split("/")
    parts = (name, os.path.splitext(name)[1], *reversed(folders))
    return [rf"""{re.escape(part)}["'`/]""" for part in parts if len(part) > 2]


def wording(said: str) -> list[str]:
    """Patterns for where a text is written: ever shorter starts of it."""
    words = re.findall(r"\w+", said[:200].partition('{"jsonrpc"')[0])[:5]
    starts = (r"\W+".join(words[:count]) for count in range(len(words), 0, -1))
    return [rf"""["'`]\W*{start}\b""" for start in starts]


class CodeLocator:
    def __init__(self, server: Server, root: Path | None) -> None:
        self._server, self._root = server, root

    @lazy
    def scripts(self) -> "list[Script]":
        from hookproof.source.reach import Code
        from hookproof.source.syntax import Script

        if not (files := self._server.files):
            return []
        words = [word.removeprefix(f"{files.root}/") for word in self._server.argv]
        command = Script("", "bash", join(words), inline=True, one_line=True)
        return [script for script in Code(files).reachable_from(command) if script.file]

    @property
    def declaration(self) -> Place:
        if self._server.file or not self.scripts:
            return self._server.file, self._server.line
        return self.named(self.scripts[0].file), 1

    @property
    def code(self) -> list[str]:
        return [script.code for script in self.scripts]

    def find(self, pattern: str) -> list[re.Match[str]]:
        return [found for script in self.scripts for found in re.finditer(pattern, script.code)]

    def of_pattern(self, *patterns: str) -> Place:
        for pattern in patterns:
            for script in self.scripts:
                if found := re.search(pattern, script.code):
                    return self.named(script.file), script.line_of_offset(found.start())
        return self.declaration

    def of_error(self, stderr: str, record: Record) -> Place | None:
        """The server's own line that an interpreter names."""
        if not (files := self._server.files) or not record.install:
            return None
        roots = "|".join(re.escape(str(root)) for root in (record.install, files.root))
        for path, line in places_in(stderr.replace("%20", " "), rf'(?:{roots})/([^"\n:]+)'):
            if "node_modules/" not in path and (file := os.path.normpath(path)) in files.files and line:
                return self.named(file), line
        return None

    def named(self, file: str) -> str:
        return named(self._server.files.root, self._root, file) if self._server.files else file
