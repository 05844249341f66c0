"""A `cortex` program in a sandbox: `mcp` and `serve`, side by side, in one scratch home."""

import json
import os
import re
import secrets
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from http.client import HTTPConnection, HTTPException
from importlib.resources import files
from pathlib import Path

from hookproof import Blocked
from hookproof.common.words import excerpt
from hookproof.engine.config import McpConfig
from hookproof.engine.lab import Lab
from hookproof.hosts.mcp.client import Client
from hookproof.hosts.mcp.mirror import Mirror
from hookproof.hosts.mcp.record import HttpReply
from hookproof.hosts.mcp.server import Launch
from hookproof.hosts.mcp.stdio import Stdio
from hookproof.hosts.mcp.transport import Ended, Line
from hookproof.hosts.mcp.web import Web
from hookproof.model.sandbox import Sandbox
from hookproof.sandbox.clock import stretched
from hookproof.sandbox.toolchain import find_toolchain
from hookproof_contracts.cortex.server.evidence import REFERENCE_COMMAND, HttpAnswer

_LIMITS = McpConfig()


class NoAnswer(Exception):
    """The program did not get as far as answering. The message is a whole sentence."""


class CortexProgram:
    def __init__(self, box: Sandbox, launch: Launch, opened: ExitStack) -> None:
        self._box, self._launch, self._opened = box, launch, opened
        self.authorization = {"Authorization": f"Bearer {launch.env['CORTEX_HTTP_TOKEN']}"}
        self._port = 0

    def over_stdio(self, profile: str) -> Client:
        return _opened(self._start(["mcp", f"--tools={profile}"], {}), f"`cortex mcp --tools={profile}`")

    def over_http(self) -> Client:
        return _opened(self._opened.enter_context(closing(_Endpoint(self, self._port))), "/mcp")

    def serve(self) -> None:
        with self._box.bind() as free:
            self._port = free.getsockname()[1]
        process = self._start(["serve"], {"CORTEX_HTTP_PORT": str(self._port)})
        patience = process.patience(_LIMITS.start_limit)
        try:
            while self.get("/health").status != 200:
                process.receive()
                if not patience.lasts():
                    raise NoAnswer(
                        f"`cortex serve` does not answer on CORTEX_HTTP_PORT.{_last_words(process)}"
                    )
        except Ended as ended:
            raise NoAnswer(f"`cortex serve` {ended}.{_last_words(process)}") from None

    def connection(self) -> HTTPConnection:
        """A socket that was made inside the sandbox reaches its private loopback."""
        connection = HTTPConnection("127.0.0.1", self._port)
        connection.sock = self._box.bind()
        try:
            connection.sock.settimeout(stretched(_LIMITS.start_limit))
            connection.sock.connect(("127.0.0.1", self._port))
        except OSError:
            connection.close()
            raise
        return connection

    def get(self, target: str) -> HttpAnswer:
        return self.ask("GET", target, None, self.authorization)

    def ask(self, method: str, target: str, body: object, headers: Mapping[str, str]) -> HttpAnswer:
        status, document = 0, None
        usual = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
        with suppress(OSError, HTTPException, ValueError, RecursionError), closing(self.connection()) as link:
            link.request(method, target, None if body is None else json.dumps(body), {**usual, **headers})
            with link.getresponse() as response:
                status = response.status
                document = json.loads(response.read(4 * 1024 * 1024))
        return HttpAnswer(f"{method} {target}", status, document)

    def _start(self, arguments: Sequence[str], env: Mapping[str, str]) -> Stdio:
        usual = self._launch
        launch = Launch([*usual.argv, *arguments], {**usual.env, **env}, usual.cwd, usual.install)
        return self._opened.enter_context(closing(Stdio(self._box, launch, sockets=False)))


class _Endpoint(Web):
    def __init__(self, program: CortexProgram, port: int) -> None:
        self._program = program
        super().__init__(f"http://127.0.0.1:{port}/mcp", "http", lambda: False)

    def connection(self) -> HTTPConnection:
        return self._program.connection()

    def send(self, data: bytes, headers: Mapping[str, str], *, is_request: bool) -> HttpReply:
        return super().send(data, {**headers, **self._program.authorization}, is_request=is_request)


def _opened(line: Line, what: str) -> Client:
    client = Client(line, _LIMITS)
    if client.open():
        return client
    if line.record.exit == 127:
        raise Blocked(f"{what} needs a program that is missing.{_last_words(line)}", "install it")
    raise NoAnswer(f"{what} {line.record.closed or 'does not answer as an MCP server'}.{_last_words(line)}")


def _last_words(line: Line) -> str:
    said = line.recent_stderr().strip().splitlines()
    return f" It said: {excerpt(said[-1])}" if said else ""


@contextmanager
def running(binary: Path | None, mode: str, lab: Lab) -> Iterator[CortexProgram]:
    """With no binary, the reference. Nothing of the user's environment or home reaches it."""
    toolchain = find_toolchain()
    argv = [str(binary)] if binary else REFERENCE_COMMAND
    needed = Mirror(Path("/"), _programs_behind(binary) if binary else [sys.executable]).readable
    readable = [*toolchain.runtimes, *needed, binary or Path(str(files("cortex_ref")))]
    with lab.sandboxes.open(readable) as (box, world), ExitStack() as opened:
        for folder in ("home", "tmp", "project"):
            (world / folder).mkdir()
        env = {
            "PATH": os.pathsep.join(toolchain.folders),
            "HOME": str(world / "home"),
            "TMPDIR": str(world / "tmp"),
            "LANG": "C.UTF-8",
            "HOOKPROOF_NOTES": str(world / "notes"),  # by which the sandbox knows its processes
            "CORTEX_MODE": mode,
            "CORTEX_HTTP_HOST": "127.0.0.1",
            "CORTEX_HTTP_TOKEN": secrets.token_hex(16),
        }
        yield CortexProgram(box, Launch(argv, env, world / "project", world), opened)


def _programs_behind(binary: Path) -> list[str]:
    """It and, if it is a wrapper script, the programs that it names by their full paths."""
    with binary.open("rb") as file:
        script = os.fsdecode(file.read(4096)) if file.read(2) == b"#!" else ""
    named = re.findall(r"""/[^\s"'\0]+""", script)
    return [str(binary), *(path for path in named if os.path.isfile(path) and os.access(path, os.X_OK))]
