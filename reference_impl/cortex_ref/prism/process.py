"""A server's process and its three streams. The SDK's own stdio client buffers without limit."""

import asyncio
import os
import signal
import subprocess
import tempfile
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

from cortex_ref.prism import proxy
from cortex_ref.prism.confine import bubblewrap, confinement
from cortex_ref.prism.home import PrismHome
from cortex_ref.prism.launch import DATA_VARIABLE, PrismLaunch
from cortex_ref.prism.output_allowance import OutputAllowance
from cortex_ref.process_tree import MARK, ProcessTree

_LAST_WORDS = 2000  # bytes of stderr that are kept
_DRAIN = 0.3  # seconds for a last reply to arrive after the exit, or for the exit after the output closes


class ServerProcess(asyncio.SubprocessProtocol):
    def __init__(self, meter: OutputAllowance, on_end: Callable[[str], None]) -> None:
        self._meter, self._on_end = meter, on_end
        self._unfinished = bytearray()
        self._stderr = b""
        self.lines: asyncio.Queue[bytes] = asyncio.Queue()
        self.is_alive = True
        self.resources = ExitStack()

    async def start(
        self, launch: PrismLaunch, home: PrismHome, tree: ProcessTree, log: Callable[..., None]
    ) -> None:
        data = home.data(launch.manifest.name)
        data.mkdir(mode=0o700, parents=True, exist_ok=True)
        argv, passed = list(launch.argv), []
        own = {**launch.env, DATA_VARIABLE: str(data), MARK: tree.mark}
        env = {**launch.inherited, **own}
        if launch.permissions:
            program = bubblewrap(launch.manifest, launch.folder, launch.inherited.get("PATH"))
            env = {
                name: value for name, value in env.items() if name in own or name not in ("HOME", "TMPDIR")
            }
            if (hosts := launch.permissions.network) and not isinstance(hosts, bool):
                gate = proxy.Proxy(hosts, log)
                self.resources.callback(gate.close)
                argv, env, passed = gate.before(argv), env | proxy.SETTINGS, [gate.theirs.fileno()]
            # In a file, since every user can read a command line and the options hold the server's secrets.
            options = self.resources.enter_context(tempfile.TemporaryFile(dir=home.path))  # noqa: SIM115
            options.write(b"".join(os.fsencode(word) + b"\0" for word in confinement(launch, home, env)))
            options.seek(0)
            argv, env = [program, "--args", str(options.fileno()), "--", *argv], {MARK: tree.mark}
            passed.append(options.fileno())
        await self.spawn(argv, env, launch.folder, passed, is_heard=launch.manifest.transport == "stdio")
        tree.adopt(self.pid, is_wrapper=bool(launch.permissions))

    async def spawn(
        self,
        argv: Sequence[str],
        env: Mapping[str, str],
        cwd: Path,
        passed: Sequence[int] = (),
        *,
        is_heard: bool = True,
    ) -> None:
        self._transport, _ = await asyncio.get_running_loop().subprocess_exec(
            lambda: self,
            *argv,
            stdout=subprocess.PIPE if is_heard else subprocess.DEVNULL,
            env=env,
            cwd=cwd,
            pass_fds=passed,
            start_new_session=True,
        )
        self.resources.callback(self._transport.close)
        self.pid = self._transport.get_pid()

    def write(self, line: bytes) -> None:
        stdin = self._transport.get_pipe_transport(0)
        if isinstance(stdin, asyncio.WriteTransport) and not stdin.is_closing():
            stdin.write(line + b"\n")

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        if fd == 2:
            self._stderr = (self._stderr + data)[-_LAST_WORDS:]
        elif self._meter.admits(len(data), data.count(b"\n")):
            *ends, rest = data.split(b"\n")
            for end in ends:
                self._unfinished += end
                self.lines.put_nowait(bytes(self._unfinished))
                self._unfinished.clear()
            self._unfinished += rest

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        if fd == 1:
            self.process_exited()

    def process_exited(self) -> None:
        if self.is_alive:
            self.is_alive = False
            asyncio.get_running_loop().call_later(_DRAIN, self._report_end)

    def _report_end(self) -> None:
        code = self._transport.get_returncode()
        if code is None:
            how = "closed its standard output"
        else:
            how = f"exited with status {code}" if code >= 0 else f"was ended ({signal.strsignal(-code)})"
        last_words = self._stderr.decode(errors="replace").strip()
        self._on_end(f"{how}: {last_words}" if last_words else how)
