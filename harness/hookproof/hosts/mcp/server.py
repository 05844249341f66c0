"""How a server is declared, and where it runs."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from hookproof.engine.config import McpConfig
from hookproof.fakes.http import Responder
from hookproof.fakes.world_extras import WorldExtras
from hookproof.sandbox.files import Shipment

Transport = Literal["http", "sse"]


@dataclass(frozen=True)
class Launch:
    """One start, in one sandbox. `env` is added to a scratch HOME and TMPDIR, PATH and little else."""

    argv: Sequence[str]
    env: Mapping[str, str]
    cwd: Path
    install: Path  # where the server's `files` lie
    data: Path | None = None  # the folder that its host gives it to write in
    linked: Sequence[Path] = ()  # the user's own folders and files that were linked, and not copied


@dataclass(frozen=True, eq=False)
class Server:
    """A command, or a URL."""

    name: str
    file: str | None = None  # what declares it, relative to the target; None if the user named it
    line: int | None = None
    config: McpConfig = field(default_factory=McpConfig)

    argv: Sequence[str] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    files: Shipment | None = None  # copied for each start
    cwd: str = "."  # relative to that copy
    # A host with a layout of its own makes it here, in the sandbox's writable folder, in place of that copy.
    lay_out: Callable[[Path], Launch] | None = None
    readable: Sequence[Path] = ()  # what else must show, though /tmp and the home folder are hidden
    sockets: bool = False  # its streams are sockets, as under a host that Node runs, and not pipes
    unset: Sequence[str] = ()  # variables that the user is meant to supply; one may be why it does not start
    unset_options: Sequence[str] = ()  # a plugin's options that it gets empty, or with a made-up value
    is_bundled: bool = False  # it is the plugin itself, whatever its command names
    set_up_by: str | None = None  # what installs its files or packages; that excuses their absence
    untested: str | None = None  # why it cannot be started at all; completes "It is not started: ..."
    extras: WorldExtras | None = None
    responder: Responder | None = None  # a service that it can call
    ports: Sequence[int] = ()  # where else that listens

    url: str | None = None  # contacted only if the user named it, never if a file declares it
    transport: Transport | None = None  # None tries Streamable HTTP, then legacy SSE
    token: str = field(default="", repr=False)

    @property
    def is_declared(self) -> bool:
        return self.file is not None
