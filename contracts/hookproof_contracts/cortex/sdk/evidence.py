"""The evidence about one plugin. A contract's `prepare` names each `played_once` part that it reads."""

import shlex
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path

from cortex_ref.memory.errors import CortexError
from cortex_ref.sdk.errors import BadManifest, NewerManifest, Pointer
from cortex_ref.sdk.input_schema import schema_problem
from cortex_ref.sdk.manifest import ProcessTool, SdkManifest
from cortex_ref.sdk.packing import pack
from cortex_ref.sdk.validation import load_manifest, read_file
from cortex_ref.sdk.versions import REFERENCE, asked_by, host_version, require_fit
from hookproof import CouldNotTest, Finding, NotExercised, Target, UntestedPart
from hookproof.common.documents import Document
from hookproof.common.lazy import lazy, played_once
from hookproof.engine.config import FILE, read_config
from hookproof.engine.lab import Lab
from hookproof.engine.server_targets import mcp_config
from hookproof.model.coverage import Coverage
from hookproof.model.results import Status
from hookproof.sandbox.files import Shipment, find_shipment
from hookproof.sandbox.isolation import require_posix
from hookproof.source.reach import Code, interpreter_of
from hookproof.source.shell import command_script
from hookproof.source.syntax import Script
from hookproof.source.variables import VariableRead
from hookproof_contracts.bridge import BridgeReply
from hookproof_contracts.cortex.sdk.gathering.calls import Tool, ToolResult, call
from hookproof_contracts.cortex.sdk.gathering.causes import diagnose
from hookproof_contracts.cortex.sdk.gathering.lines import toml_lines
from hookproof_contracts.cortex.sdk.gathering.loading import Loading, load
from hookproof_contracts.cortex.sdk.gathering.sandboxed_host import SandboxedHost
from hookproof_contracts.cortex.sdk.gathering.staging import installed_copy, manifest_in, working_copy
from hookproof_contracts.cortex.sdk.gathering.starting import obstacle_to
from hookproof_contracts.cortex.sdk.gathering.trial import ToolTrial, try_tool
from hookproof_contracts.cortex.sdk.gathering.variables import undeclared_reads
from hookproof_contracts.cortex.sdk.gathering.verdicts import why_unjudged
from hookproof_contracts.cortex.sdk.names import MANIFEST
from hookproof_contracts.mcp.causes import Diagnosis

_NO_TRACER = "the host gives a process tool only the variables that it declares, so no tracer gets in"


class SdkEvidence:
    def __init__(self, target: Target, lab: Lab) -> None:
        self.lab, self.config = lab, mcp_config(target)
        self.archive = target.entry if target.entry and target.entry.name != MANIFEST else None
        self.root = target.root
        named = read_config(target.root).sdk_host_version
        self._named_host = host_version(named) if named else None
        self.drop_after_calls = BridgeReply()

    @played_once
    def loaded(self) -> SdkManifest | CortexError:
        """An archive is installed first, and `root` is then that copy."""
        require_posix()
        try:
            self.root = installed_copy(self.archive, self.lab) if self.archive else self.root
            manifest = load_manifest(self.root)
            # Unless the author names one, the host is as new as the plugin wants it.
            return require_fit(manifest, self._named_host or max(REFERENCE, asked_by(manifest) or REFERENCE))
        except CortexError as error:
            return error
        except OSError as error:
            return CortexError(f"its files cannot be laid out: {error.strerror}")

    @property
    def is_too_new(self) -> bool:
        """The reference cannot read its manifest, which the plugin's own host may."""
        return isinstance(self.loaded, NewerManifest) and (
            not self._named_host or self._named_host > REFERENCE
        )

    @property
    def manifest(self) -> SdkManifest:
        if isinstance(self.loaded, CortexError):
            see = "sdk.manifest.valid" if isinstance(self.loaded, BadManifest) else "sdk.package.works"
            raise CouldNotTest(f"The host refuses the plugin; see {see}.")
        return self.loaded

    @lazy
    def _document(self) -> Document:
        data = manifest_in(self.archive) if self.archive else read_file(self.root / MANIFEST)
        return Document(MANIFEST, None, toml_lines(data.decode("utf-8-sig", errors="replace")))

    def finding(self, pointer: Pointer, message: str, fix: str, status: Status | None = None) -> Finding:
        return Finding(message, MANIFEST, self._document.line(pointer), fix, status=status)

    def place_of(self, tool: Tool, *keys: str) -> Pointer:
        if isinstance(tool, ProcessTool):
            return ("native", "tools", self.manifest.native.tools.index(tool), *keys)
        return ("native", "library")

    @played_once
    def staged(self) -> Path | CortexError:
        try:
            manifest = self.manifest  # first, since it may move `root`
            return working_copy(self.root, manifest, self.lab)
        except CortexError as error:
            return error

    @property
    def copy(self) -> Path:
        if isinstance(self.staged, CortexError):
            raise CouldNotTest("There is no library; see sdk.native.symbol.")
        return self.staged

    @lazy
    def _files(self) -> Shipment:
        return find_shipment(self.copy)

    @played_once
    def obstacles(self) -> list[Diagnosis | None]:
        """For each process tool, what keeps it from starting."""
        return [obstacle_to(tool, self.root) for tool in self.manifest.process_tools]

    @played_once
    def reads(self) -> list[list[VariableRead]]:
        """For each process tool, the variables that it reads and does not declare."""
        return [undeclared_reads(tool, self._scripts_of(tool)) for tool in self.manifest.process_tools]

    def _scripts_of(self, tool: ProcessTool) -> list[Script]:
        return Code(self._files).reachable_from(command_script(shlex.join([f"./{tool.command}", *tool.args])))

    def host(self, root: Path) -> SandboxedHost:
        scripts = [script for tool in self.manifest.process_tools for script in self._scripts_of(tool)]
        programs = [name for script in scripts if (name := interpreter_of(script.text))]
        unmeasured = {script.file: _NO_TRACER for script in scripts if not script.inline}
        if self.manifest.is_native:
            unmeasured[self.manifest.native.library] = "it is a compiled library"
        self.lab.traces.add_coverage(Coverage(unmeasured=unmeasured))
        return SandboxedHost(root, self.manifest, programs, self.config, self.lab)

    @played_once
    def loading(self) -> Loading:
        if not self.manifest.is_native:
            raise NotExercised("The plugin has no native library.")
        with self.host(self.copy) as host:
            return load(host)

    @property
    def tools(self) -> list[Tool]:
        if self.manifest.is_native:
            self.loading.at("drop")
        tools: list[Tool] = [
            *(self.loading.tools if self.manifest.is_native else self.manifest.process_tools)
        ]
        if not tools:
            raise NotExercised("The plugin has no tools.")
        return list({tool.name: tool for tool in tools}.values())

    def why_not_called(self, tool: Tool) -> str | None:
        if not self.lab.sandboxes.is_confined and not any(
            fnmatchcase(tool.name, g) for g in self.config.call
        ):
            return "under `portable`, only tools named with --mcp-call get made-up inputs"
        if isinstance(tool, ProcessTool):
            obstacle = self.obstacles[self.manifest.process_tools.index(tool)]
            return "it cannot start; see sdk.tool.starts" if obstacle else None
        return (
            "its schema is unusable; see sdk.native.descriptors"
            if schema_problem(tool.input_schema)
            else None
        )

    @played_once
    def _trials(self) -> list[ToolTrial]:
        chosen, trials = [tool for tool in self.tools if not self.why_not_called(tool)], []
        with self.host(self.copy) as host:
            for tool in chosen:
                reads = (
                    self.reads[self.manifest.process_tools.index(tool)]
                    if isinstance(tool, ProcessTool)
                    else []
                )
                trials.append(trial := try_tool(tool, reads, host))
                trial.code = [s.code for s in self._scripts_of(tool)] if isinstance(tool, ProcessTool) else []
                trial.diagnoses = [diagnose(done, self._files, self.config) for done in trial.calls]
            if trials and self.manifest.is_native:
                self.drop_after_calls = host.ask("drop")
        return trials

    @property
    def trials(self) -> list[ToolTrial]:
        if not self._trials:
            raise CouldNotTest(f"No tool was called: {self.why_not_called(self.tools[0])}.")
        return self._trials

    def untested(self) -> Iterator[UntestedPart]:
        asked = None if isinstance(self.loaded, CortexError) else asked_by(self.loaded)
        if asked and asked > (self._named_host or REFERENCE):
            why = (
                f"it ran in a host that follows {REFERENCE}; name your users' version as `host_version` "
                f"under [sdk] in {FILE}"
            )
            line = self._document.line(("cortex_version",))
            yield UntestedPart(f"the plugin's need for Cortex {asked}", why, MANIFEST, line)
        if self.is_too_new:
            yield UntestedPart("the plugin", f"its manifest has more than Cortex {REFERENCE} knows", MANIFEST)
        elif isinstance(self.loaded, CortexError):
            yield UntestedPart("the plugin", "the host refuses it", MANIFEST, is_reported=True)
        elif isinstance(self.staged, CortexError) or (
            self.loaded.is_native and "drop" not in self.loading.replies
        ):
            yield UntestedPart("the library", "it does not load", MANIFEST, is_reported=True)
        else:
            trials = {trial.tool.name: trial for trial in self._trials}
            for tool in self.tools:
                if reason := self.why_not_called(tool) or why_unjudged(trials[tool.name]):
                    line = self._document.line(self.place_of(tool))
                    yield UntestedPart(
                        f"the tool `{tool.name}`", reason, MANIFEST, line, "; see sdk." in reason
                    )

    @played_once
    def reinstalled(self) -> Path | CortexError | None:
        """After pack and install. None for an archive, since every contract runs what it installs."""
        copy = self.copy
        try:
            return None if self.archive else installed_copy(pack(copy, self.lab.sandboxes.folder()), self.lab)
        except CortexError as error:
            return error

    @played_once
    def calls_once_installed(self) -> list[tuple[Tool, ToolResult, ToolResult]]:
        """Each tool's first success, and the same call of the installed copy."""
        if not (isinstance(self.reinstalled, Path) and self.manifest.offers_tools):
            return []
        successes = [(trial.tool, trial.success) for trial in self.trials if trial.success]
        if not successes:
            raise CouldNotTest("It installs, but no call succeeds even before that.")
        with self.host(self.reinstalled) as host:
            return [(tool, before, call(tool, before.case, host)) for tool, before in successes]
