"""The tables of `manifest.toml`. `validation` says which values go together."""

# ruff: noqa: RUF012  (pydantic copies each default)

import re
import tomllib
from typing import Any, Literal

from pydantic import ConfigDict, ValidationError

from cortex_ref.sdk.errors import BadManifest, ManifestProblem
from cortex_ref.sdk.wire_types import Effect, Model, Unsigned, WireModel, problems_in

FILE = "manifest.toml"
PACKAGE_FILE = "package.toml"
MOST_BYTES = 1024**2


class Table(WireModel):
    model_config = ConfigDict(extra="forbid")


class Capabilities(Table):
    provides: list[str] = []
    file_read: list[str] = []
    file_write: list[str] = []
    network: list[str] = []
    process: bool = False
    secrets: bool = False
    background: bool = False


class SandboxTable(Table):
    level: Literal[
        "trusted_in_process", "child_process", "uid_no_network", "system_sandbox", "container_vm",
        "remote_worker",
    ] = "child_process"  # fmt: skip
    network: Literal["none", "allowlist", "inherit"] = "inherit"
    filesystem: Literal["plugin_only", "read_only_host", "declared_paths"] = "plugin_only"
    writable_paths: list[str] = []
    seccomp: str = ""
    uid_drop: bool = False
    memory_mb: Unsigned | None = None
    cpu_seconds: Unsigned | None = None


class ConformanceCheck(Table):
    name: str
    passed: bool
    message: str = ""


class Conformance(Table):
    suite: str = ""
    checked_at: str = ""
    passed: bool = False
    checks: list[ConformanceCheck] = []


class PackageTable(Table):
    publisher_id: str = ""
    manifest_sha256: str = ""
    binary_sha256: str = ""
    signature_algorithm: str = ""
    public_key: str = ""
    signature: str = ""
    sbom: str = ""
    risk_profile: str = ""
    conformance: Conformance | None = None


class ProcessTool(Table):
    name: str
    description: str
    command: str
    input_schema: Any
    args: list[str] = []
    env: dict[str, str] = {}
    working_dir: str = "."
    allow_host_paths: bool = False
    inherit_env: list[str] = []
    timeout_secs: Unsigned | None = None
    max_output_bytes: Unsigned = 1024**2
    max_memory_bytes: Unsigned | None = None
    max_cpu_secs: Unsigned | None = None
    effects: list[Effect] = []

    @property
    def inherited(self) -> list[str]:
        return self.inherit_env or ["PATH"]


class Native(Table):
    isolation: Literal["process", "trusted_in_process"] = "process"
    library: str = ""
    abi_version: Unsigned | None = None
    tools: list[ProcessTool] = []


class SdkManifest(Table):
    name: str
    version: str
    description: str
    cortex_version: str
    author: str = ""
    trust: (
        Literal["trusted_native", "reviewed_process", "unreviewed_process", "disabled", "quarantined"] | None
    ) = None
    plugin_type: Literal["Tool", "Llm", "Memory"] = "Tool"
    dependencies: list[str] = []
    capabilities: Capabilities = Capabilities()
    sandbox: SandboxTable = SandboxTable()
    package: PackageTable = PackageTable()
    native: Native = Native()

    @property
    def is_native(self) -> bool:
        return self.native.isolation == "trusted_in_process"

    @property
    def is_off(self) -> bool:
        return self.trust in ("disabled", "quarantined")

    @property
    def offers_tools(self) -> bool:
        return "tools" in self.capabilities.provides

    @property
    def process_tools(self) -> list[ProcessTool]:
        return [] if self.is_native else self.native.tools


def parse_toml(table: type[Model], data: bytes, file: str = FILE) -> Model:
    if len(data) > MOST_BYTES:
        raise BadManifest(
            [ManifestProblem((), "it is larger than 1 MiB", "move long texts into files")], file
        )
    try:
        return table.model_validate(tomllib.loads(data.decode("utf-8-sig")))
    except UnicodeDecodeError as error:
        problems = [
            ManifestProblem(
                (), "it is not in UTF-8", "save it as UTF-8", data.count(b"\n", 0, error.start) + 1
            )
        ]
    except ValidationError as error:
        problems = list(problems_in(error))
    except (ValueError, RecursionError) as error:
        line = int(at[1]) if (at := re.search(r"at line (\d+)", str(error))) else None
        problems = [ManifestProblem((), f"it is not TOML: {error}", "correct the syntax", line)]
    raise BadManifest(problems, file)
