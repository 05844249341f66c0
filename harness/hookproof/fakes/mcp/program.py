"""The fake as a process: its command line, its lasting faults, and stdio."""

import json
import os
import signal
import sys
import threading
from typing import NoReturn

from .fixture import LONGEST_DELAY, FixtureError, Json, read_fixture
from .server import FakeServer, RpcError, commit_faults, envelope

_USAGE = "usage: python -m hookproof.fakes.mcp FIXTURE [--record FILE] [--http PORT]"
_WRITING = threading.Lock()


def main() -> None:
    # argparse would add a third to the start.
    fixture, *rest = sys.argv[1:] or ["-"]
    options = dict(zip(rest[::2], rest[1::2], strict=False))
    if fixture.startswith("-") or len(rest) % 2 or options.keys() - {"--record", "--http"}:
        _refuse(_USAGE)
    try:
        server = FakeServer(read_fixture(fixture), options.get("--record"))
    except (FixtureError, OSError) as error:
        _refuse(f"fake MCP server: {error}")
    faults = server.fixture.get("faults", {})
    _begin(server, faults)
    if "--http" in options:
        from .web import serve_http

        try:
            serve_http(server, int(options["--http"]))
        except (OSError, OverflowError, ValueError) as error:
            _refuse(f"fake MCP server: --http {options['--http']}: {error}")
    _serve_stdio(server)
    server.note("eof")
    while faults.get("deaf_to_eof"):
        signal.pause()


def _refuse(message: str) -> NoReturn:
    print(message, file=sys.stderr)
    sys.exit(2)


def _begin(server: FakeServer, faults: Json) -> None:
    def on_sigterm(number: int, _: object) -> None:
        server.note("sigterm")
        if not faults.get("deaf_to_sigterm"):
            signal.signal(number, signal.SIG_DFL)
            signal.raise_signal(number)

    signal.signal(signal.SIGTERM, on_sigterm)
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    server.note("start", cwd=os.getcwd(), env=sorted(os.environ))
    if faults.get("child"):
        argv = [sys.executable, "-I", "-S", "-c", f"import time; time.sleep({LONGEST_DELAY})"]
        quiet = [(os.POSIX_SPAWN_OPEN, fd, os.devnull, os.O_RDWR, 0) for fd in range(3)]
        server.note("child", child=os.posix_spawn(argv[0], argv, os.environ, file_actions=quiet))
    commit_faults(faults, _write)


def _write(data: bytes) -> None:
    with _WRITING:
        try:
            while data:
                data = data[os.write(1, data) :]
        except OSError:
            os._exit(1)  # the client has gone


def _respond(response: Json, faults: Json) -> None:
    commit_faults(faults, _write)
    _write(json.dumps(response).encode() + b"\n")


def _serve_stdio(server: FakeServer) -> None:
    for line in filter(bytes.strip, sys.stdin.buffer):
        try:
            response, faults = server.answer(server.receive(line))
        except RpcError as refusal:
            response, faults = envelope(None, error=refusal.error), {}
        if response and faults.get("delay"):
            threading.Thread(target=_respond, args=(response, faults), daemon=True).start()
        elif response:
            _respond(response, faults)
