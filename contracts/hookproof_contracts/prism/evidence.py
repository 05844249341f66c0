"""The evidence about one plugin: its manifest, the probe of its server, and its run under the manager."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from cortex_ref.prism.manifest import PrismManifest, parse_manifest
from cortex_ref.prism.permissions import address_of
from cortex_ref.prism.validation import problems
from hookproof import Blocked, CouldNotTest, Finding, Target, UntestedPart
from hookproof.common.documents import Document, DocumentError, read_json
from hookproof.common.install_hints import install_hint
from hookproof.common.lazy import lazy, played_once
from hookproof.engine.lab import Lab
from hookproof.engine.server_targets import mcp_config
from hookproof.hosts.mcp.connect import toolchain_of
from hookproof.hosts.mcp.server import Server, Transport
from hookproof_contracts.mcp.evidence import McpEvidence
from hookproof_contracts.mcp.locations import CodeLocator
from hookproof_contracts.prism.layout import PluginLayout
from hookproof_contracts.prism.names import MANIFEST
from hookproof_contracts.prism.sandboxed_manager import start_manager
from hookproof_contracts.prism.trial import ManagerTrial, run_trial

_WAY_IN = "way-in"


class PrismEvidence:
    def __init__(self, target: Target, lab: Lab) -> None:
        self._root, self._lab, self._config = target.root, lab, mcp_config(target)

    @lazy
    def document(self) -> Document:
        return read_json(self._root, MANIFEST, bom_allowed=True)

    @lazy
    def faults(self) -> list[Finding]:
        try:
            document = self.document
            (data := (self._root / MANIFEST).read_bytes()).decode()
        except DocumentError as error:
            return [
                Finding(
                    f"The manifest is not JSON: {error}.", MANIFEST, error.line, "write strict JSON, in UTF-8"
                )
            ]
        except UnicodeDecodeError as error:
            line = data.count(b"\n", 0, error.start) + 1
            return [Finding("The manifest is not in UTF-8.", MANIFEST, line, "save it as UTF-8")]
        return [
            Finding(
                f"The manager refuses the plugin: {p.message}.", MANIFEST, document.line(p.pointer), p.fix
            )
            for p in problems(document.value)
        ]

    @lazy
    def manifest(self) -> PrismManifest:
        if self.faults:
            raise CouldNotTest("The manager refuses the manifest.")
        return parse_manifest(self.document.value)

    @lazy
    def layout(self) -> PluginLayout:
        if not self.manifest.command:
            raise CouldNotTest("The server is remote, and a URL in a manifest is never contacted.")
        if self.manifest.transport != "stdio" and not self._lab.sandboxes.is_confined:
            raise CouldNotTest("Under `portable`, its URL could lead to a server that is already running.")
        return PluginLayout(self.manifest, self._root, self.document.line(["entryPoint"]), self._config)

    @played_once
    def wire(self) -> McpEvidence:
        manifest = self.manifest
        if manifest.transport == "stdio":
            return McpEvidence([self.layout.server], self._lab)
        is_ours = False
        with suppress(Blocked):  # prism.plugin.runs says so
            is_ours = (
                bool(manifest.command) and self._lab.sandboxes.is_confined and not self.trial.listing.fault
            )
        line = self.document.line(["mcp", "url"])
        return (is_ours and self._probe_inside()) or McpEvidence(
            [Server(manifest.name, MANIFEST, line, url=manifest.url)], self._lab
        )

    @played_once
    def trial(self) -> ManagerTrial:
        server = self.layout.server
        if self.manifest.transport == "stdio":
            [subject] = self.wire.subjects
            is_told = subject.is_blocked and self.wire.reports_starts
            if is_told or not subject.records[0].version:
                raise CouldNotTest("The server does not start; see mcp.start.")
        program = server.argv[0]
        is_on_path = re.fullmatch(r"[\w.+-]+", program) and "PATH" not in server.env
        if is_on_path and not (self._root / program).exists() and not toolchain_of(server).which(program):
            raise Blocked(f"The server needs `{program}`, which is missing here.", install_hint(program))
        return run_trial(self.layout, self._lab)

    def untested(self) -> Iterator[UntestedPart]:
        if self.faults:
            yield UntestedPart("the server", "the manager refuses the manifest", MANIFEST, is_reported=True)
        else:
            for part in self.wire.untested():
                is_left_out = self.manifest.command and not self.wire.subjects[0].is_started
                yield replace(part, why=self._why_not_probed) if is_left_out and self.manifest.url else part

    @property
    def _why_not_probed(self) -> str:
        if not self._lab.sandboxes.is_confined:
            return "under `portable`, its URL could lead to a server that is already running"
        return "it could not be reached at its URL; see prism.plugin.runs"

    def _probe_inside(self) -> McpEvidence | None:
        """The manager starts an HTTP server in the sandbox. None if it will not be reached by another URL."""
        from hookproof_contracts.prism.tunnel import tunnel

        with start_manager(self.layout, self._lab) as manager:
            manager.register(confined=False)
            host, port = address_of(self.manifest.url) or ("", 0)
            if (
                manager.ask("tools").fault
                or not manager.ask("expose", host=host, port=port, socket=_WAY_IN).value
            ):
                return None
            with tunnel(self.manifest.url, manager.world / _WAY_IN) as url:
                config = replace(self.layout.server.config, call=("*",))
                transport: Transport | None = "sse" if self.manifest.transport == "sse" else None
                server = replace(self.layout.server, file=None, url=url, transport=transport, config=config)
                wire = McpEvidence([server], self._lab)
                [subject] = wire.subjects
                subject.places = CodeLocator(
                    self.layout.server, None
                )  # the manifest declares it all the same
                return wire if (subject.probe.work + subject.probe.visit)[0].version else None
