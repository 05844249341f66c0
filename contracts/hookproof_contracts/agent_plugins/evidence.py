"""The evidence about one package: what the loader makes of it, and the probe of its servers."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from cortex_ref.agent_plugins.diagnostics import Diagnostic, Pointer, printable
from cortex_ref.agent_plugins.package import inspect
from cortex_ref.agent_plugins.reports import sentence
from cortex_ref.agent_plugins.skills import Skill
from hookproof import CouldNotTest, Finding, NotExercised, Target, UntestedPart
from hookproof.common.documents import Document, DocumentError, read_json
from hookproof.common.lazy import lazy
from hookproof.engine.lab import Lab
from hookproof.hosts.mcp.server import Server
from hookproof_contracts.agent_plugins.names import CONFIG, MANIFEST
from hookproof_contracts.agent_plugins.servers import declared_servers
from hookproof_contracts.mcp.evidence import McpEvidence


class PackageEvidence:
    def __init__(self, target: Target, lab: Lab) -> None:
        self.target, self.lab, self.root = target, lab, target.root
        self.package = inspect(target.root)
        self._documents: dict[str, Document] = {}

    def require_accepted(self) -> dict[str, Any]:
        """The manifest."""
        if self.package.manifest is None:
            raise CouldNotTest("The package is rejected.")
        return self.package.manifest

    @property
    def skills(self) -> list[Skill]:
        self.require_accepted()
        if not self.package.skills:
            raise NotExercised("No skill loads.")
        return self.package.skills

    @property
    def entries(self) -> dict[str, dict[str, Any]]:
        """Those of mcp.json, valid or not. One that is no object is empty."""
        self.require_accepted()
        if not self.package.entries:
            raise NotExercised("No MCP server loads.")
        return {
            name: entry if isinstance(entry, dict) else {} for name, entry in self.package.entries.items()
        }

    @lazy
    def wire(self) -> McpEvidence:
        return McpEvidence(self.servers(), self.lab)

    def untested(self) -> Iterator[UntestedPart]:
        if self.package.manifest is None:
            yield UntestedPart("the package", "a client rejects it", MANIFEST, is_reported=True)
        else:
            started = {subject.server.name for subject in self.wire.subjects}
            for name in (name for name in self.package.entries or () if name not in started):
                line = self._line_of_server(name)
                yield UntestedPart(f"the server `{name}`", "no client can start it", CONFIG, line, True)
            yield from self.wire.untested()

    def servers(self) -> list[Server]:
        return declared_servers(self.target, self.package.servers, self._line_of_server)

    def _line_of_server(self, name: str) -> int:
        return self.document(CONFIG).line(["mcpServers", name])

    def document(self, file: str) -> Document:
        """Only for a file that the loader has read."""
        if file not in self._documents:
            self._documents[file] = Document(file, None, {})
            with suppress(DocumentError):
                self._documents[file] = read_json(self.root, file, bom_allowed=False)
        return self._documents[file]

    def said(self, *codes: str) -> Iterator[Finding]:
        """The loader's diagnostics with these codes."""
        return (self.reported(each) for each in self.package.diagnostics if each.code in codes)

    def reported(self, said: Diagnostic) -> Finding:
        is_in_json = said.pointer or said.code.endswith(("schema-invalid", "top-level-invalid"))
        line = self.document(said.file).line(said.pointer) if is_in_json else said.line
        return Finding(sentence(said), printable(said.file), line, said.fix)

    def finding(
        self, file: str, pointer: Pointer, message: str, fix: str, *, is_doubt: bool = False
    ) -> Finding:
        line = self.document(file).line(pointer)
        return Finding(printable(message), file, line, printable(fix), status="warn" if is_doubt else None)

    def about_server(
        self, name: str, at: Pointer, message: str, fix: str, *, is_doubt: bool = False
    ) -> Finding:
        """`message` completes "The server ..."."""
        return self.finding(
            CONFIG, ("mcpServers", name, *at), f"The server `{name}` {message}", fix, is_doubt=is_doubt
        )
