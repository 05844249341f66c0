"""A server as a process in a sandbox."""

import os
import selectors
import signal
import socket
import time
from collections import Counter, deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress

from hookproof.hosts.mcp.record import ExchangeEnding, Shutdown
from hookproof.hosts.mcp.server import Launch
from hookproof.hosts.mcp.transport import Ended, Line, Splitter
from hookproof.model.sandbox import Process, Sandbox
from hookproof.sandbox.clock import TICK
from hookproof.sandbox.supervise import PROCESS_LIMIT

EXIT_GRACE = 3.0  # seconds; the official SDKs wait for 2
_KEPT_STDERR = 16_384
_TO_READ = 0.5  # seconds for a server to take one message before the next joins it


def _socket_ends() -> tuple[int, int]:
    one, other = socket.socketpair()
    return one.detach(), other.detach()


class Stdio(Line):
    prompt = 3.0

    def __init__(
        self, box: Sandbox, launch: Launch, hosts_tried: Callable[[], list[str]] = list, *, sockets: bool
    ) -> None:
        super().__init__("stdio")
        self._box, self._hosts_tried, self._earlier_hosts = box, hosts_tried, Counter[str]()
        self.watch = box.usage
        self._splitter, self._lines = Splitter(self.meter), deque[bytes]()
        self._unsent, self._stderr, self._recent = b"", b"", b""
        self._joins = False
        self._ended: Ended | None = None
        self._before_tools: set[int] | None = None
        self._next_count = time.monotonic() + TICK
        ends = _socket_ends if sockets else os.pipe
        (stdin, self._in), (self._out, stdout), (self._err, stderr) = ends(), ends(), ends()
        self._status, status = os.pipe()
        self._open = {self._in, self._out, self._err, self._status}
        self._selector = selectors.DefaultSelector()
        os.set_blocking(self._in, False)
        for fd in (self._out, self._err, self._status):
            self._selector.register(fd, selectors.EVENT_READ)
        self._unread = selectors.DefaultSelector()  # the server's own end shows what it has yet to read
        self._unread.register(stdin, selectors.EVENT_READ)
        self._open.add(stdin)
        self._pid = 0
        try:
            self._pid = box.spawn(launch.argv, launch.env, launch.cwd, [stdin, stdout, stderr, status])
        except OSError as error:
            self._ended = Ended(ExchangeEnding.CLOSED, "could not be started")
            self._stderr = os.fsencode(f"cannot start {launch.argv[0]}: {error}")
        finally:
            for fd in (stdout, stderr, status):
                os.close(fd)

    def send(self, data: bytes, headers: Mapping[str, str], *, is_request: bool) -> None:
        if is_request:
            self._recent, self._earlier_hosts = b"", Counter(self._hosts_tried())
        if not self._joins:
            self._let_it_read()
        self._unsent += data + b"\n"
        if not self._joins:
            self._write()

    @contextmanager
    def in_one_write(self) -> Iterator[None]:
        """What is sent in this block reaches the server in one read. Any other message comes alone."""
        self._let_it_read()
        self._joins = True
        try:
            yield
        finally:
            self._joins = False
        self._write()

    def receive(self) -> bytes | None:
        if not self._lines and not self._ended:
            self._pump(TICK)
            if self._out not in self._open or self._status not in self._open:
                self._hear_out()
        if self._lines:
            return self._lines.popleft()
        if self._ended:
            raise self._ended
        return None

    def is_busy(self) -> bool:
        return self._box.is_busy()

    def unfinished(self) -> bytes:
        rest, self._splitter.rest = self._splitter.rest, bytearray()
        return bytes(rest)

    def recent_stderr(self) -> str:
        return self._recent.decode(errors="replace")

    def recent_hosts(self) -> tuple[str, ...]:
        return tuple(Counter(self._hosts_tried()) - self._earlier_hosts)

    def before_tools(self) -> None:
        if self._before_tools is None:
            self._before_tools = {process.pid for process in self._box.processes(if_more_than=1)}

    def terminate(self) -> bool:
        """Send SIGTERM to the first process, as a host does. True if it goes and others hold its output."""
        self._box.signal_process(self._pid, signal.SIGTERM)
        patience = self.patience(EXIT_GRACE)
        while self._status in self._open and patience.lasts():
            self._pump(TICK)
        self._drain()
        return self._status not in self._open and self._out in self._open

    def terminate_group(self) -> None:
        self._box.signal(self._pid, signal.SIGTERM)

    def shut_down(self, *, signalled: bool, grace: float = EXIT_GRACE) -> Shutdown:
        """Close the input, unless the first process has withstood a signal, and wait for all to exit."""
        patience = self.patience(0 if signalled and self._status in self._open else grace)
        while patience.lasts() and (self._status in self._open or self._box.processes()):
            self._close(self._in)
            self._pump(TICK if self._status in self._open else TICK / 5)
        survivors: list[Process] = self._box.processes()
        self._drain()
        earlier = self._before_tools
        from_tools = earlier is not None and not any(process.pid in earlier for process in survivors)
        exited = self._status not in self._open
        self._ended = self._ended or Ended(ExchangeEnding.CLOSED, "was shut down")
        return Shutdown(signalled, exited, tuple(survivors), from_tools and exited)

    def end_input(self, grace: float) -> None:
        """For a sandbox with other servers in it: only this one is waited for."""
        self._close(self._in)
        patience = self.patience(grace)
        while self._status in self._open and patience.lasts():
            self._pump(TICK)

    def kill(self) -> None:
        """For a sandbox that outlasts the server. Its exit status must be left a reader."""
        if self._pid:
            self._box.signal(self._pid, signal.SIGKILL)
        while self._status in self._open:
            self._pump(TICK)

    def close(self) -> None:
        self.record.stderr = self._stderr.decode(errors="replace")
        self.record.outside_hosts = tuple(dict.fromkeys(self._hosts_tried()))
        for fd in list(self._open):
            self._close(fd)
        self._selector.close()
        self._unread.close()

    def _let_it_read(self) -> None:
        """Messages that join by chance would make one fault show at random, and under other names."""
        patience = self.patience(_TO_READ)
        while {self._in, self._status} <= self._open and self._unread.select(0) and not self._ended:
            if not patience.lasts():
                return
            self._pump(0.001)

    def _hear_out(self) -> None:
        """It has exited, or closed its output. Its last words and its status are still on their way."""
        patience = self.patience(0.5)
        while {self._out, self._status} & self._open and not self._lines and patience.lasts():
            self._pump(TICK)
        if self._lines or (self._out in self._open and self.record.exit == 0 and self._box.processes()):
            return  # a launcher may leave the streams to its child
        self._drain()
        code = self.record.exit
        how = "closed its output" if code is None else f"exited with {code}"
        self._ended = self._ended or Ended(
            ExchangeEnding.CLOSED, f"died of signal {-code}" if code and code < 0 else how
        )

    def _drain(self) -> None:
        for _ in range(16):
            self._pump(0)

    def _pump(self, seconds: float) -> None:
        self._write()
        try:
            for key, _ in self._selector.select(min(seconds, 0.005) if self._unsent else seconds):
                self._read(key.fd)
            if time.monotonic() > self._next_count:
                self._next_count = time.monotonic() + TICK
                if len(self._box.processes(if_more_than=PROCESS_LIMIT)) > PROCESS_LIMIT:
                    raise Ended(ExchangeEnding.RUNAWAY, f"had more than {PROCESS_LIMIT} processes")
        except Ended as runaway:
            self._ended = runaway
            self._lines = deque(list(self._lines)[:100])
            self._splitter.rest.clear()
            self._close(self._out)
            self._box.end_processes()

    def _read(self, fd: int) -> None:
        try:
            chunk = os.read(fd, 65536)
        except ConnectionResetError:
            chunk = b""
        if fd == self._out:
            self._lines += self._splitter.lines(chunk)
        elif fd == self._err:
            self._stderr = (self._stderr + chunk)[-_KEPT_STDERR:]
            self._recent = (self._recent + chunk)[-_KEPT_STDERR:]
        else:
            self.record.exit, chunk = int(chunk or -signal.SIGKILL), b""
        if not chunk:
            self._close(fd)

    def _write(self) -> None:
        try:
            if self._unsent and self._in in self._open:
                self._unsent = self._unsent[os.write(self._in, self._unsent) :]
        except BlockingIOError:
            pass
        except OSError:
            self._unsent = b""  # it has gone, which its output shows too

    def _close(self, fd: int) -> None:
        if fd in self._open:
            self._open.remove(fd)
            with suppress(KeyError):
                self._selector.unregister(fd)
            os.close(fd)
