"""Runs inside a private network: opens the proxy's port there, hands it out, and becomes the server."""

import os
import signal
import socket
import sys

PORT = 3128


def main(descriptor: str, *argv: str) -> None:
    with socket.socket(fileno=int(descriptor)) as manager, socket.create_server(("127.0.0.1", PORT)) as port:
        socket.send_fds(manager, [b"."], [port.fileno()])
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    try:
        os.execvp(argv[0], argv)
    except OSError as error:
        sys.exit(f"cannot start {argv[0]}: {error.strerror}")


if __name__ == "__main__":
    main(*sys.argv[1:])
