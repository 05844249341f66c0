"""Stands between the host and each command that it starts, and tells the harness what passes.

Claude Code calls it as its shell prefix, with the command as one word. For other hosts the hook's command
calls it, with `--hook` first. A hook runs as its child, in its process group and on streams of the kind
that the host gave. It imports only C modules, to start quickly.
To the harness it sends frames of a letter, a length and bytes. It gets one marshalled order back.
"""

import _signal as signal  # type: ignore[import-not-found]
import _socket as socket
import _thread
import marshal
import os
import select
import stat
import sys

BASH_TOOL = "pwd -P >|"  # ends each script of that tool
CHUNK = 65536
line = socket.socket()


def tell(kind: bytes, data: bytes) -> None:
    line.sendall(b"%s%09d%s" % (kind, len(data), data))


def ask(kind: bytes, data: bytes) -> dict:  # type: ignore[type-arg]
    tell(kind, data)
    reply = b""
    while len(reply) < 9 or len(reply) < 9 + int(reply[:9]):
        reply += line.recv(CHUNK) or sys.exit(1)
    return dict(marshal.loads(reply[9:]))


def write_all(fd: int, data: bytes) -> None:
    try:
        while data:
            select.select([], [fd], [])
            data = data[os.write(fd, data[:CHUNK]) :]
    except OSError:
        pass  # the host has gone, as it may have for an async hook


def send_input(fd: int, data: bytes) -> None:
    write_all(fd, data)
    os.close(fd)


def pair(like: int) -> tuple[int, int]:
    """Our end and the hook's."""
    if stat.S_ISSOCK(os.fstat(like).st_mode):
        ours, theirs = socket.socketpair()
        return ours.detach(), theirs.detach()
    reading, writing = os.pipe()
    return (reading, writing) if like else (writing, reading)


def relay(outputs: dict[int, int], seconds: float | None, *also: int) -> list[int]:
    """Pass on what the hook has printed. Returns those of `also` that are ready."""
    ready = select.select([*outputs, *also], [], [], seconds)[0]
    for fd in outputs.keys() & ready:
        if data := os.read(fd, CHUNK):
            tell(b"%d" % outputs[fd], data)
            write_all(outputs[fd], data)
        else:
            del outputs[fd]
    return [fd for fd in also if fd in ready]


def pass_on_signal(pid: int) -> None:
    tell(b"T", b"")
    try:  # noqa: SIM105
        os.kill(pid, signal.SIGTERM)
    except OSError:
        pass


def run_hook(argv: list[str], env: dict[bytes, bytes], stdin: bytes, patience: float) -> int:
    (feed, their_stdin), (out, their_out), (err, their_err) = map(pair, range(3))
    actions = [(os.POSIX_SPAWN_DUP2, fd, n) for n, fd in enumerate((their_stdin, their_out, their_err))]
    os.environb[b"PATH"] = env.get(b"PATH", b"")  # where argv[0] is looked for
    try:
        pid = os.posix_spawnp(argv[0], argv, env, file_actions=actions, setsigdef=[signal.SIGPIPE])
    except OSError as error:
        tell(b"N", message := os.fsencode(f"cannot start {argv[0]}: {error.strerror}"))
        write_all(2, message)
        return 1
    for fd in (their_out, their_err):
        os.close(fd)
    if patience > 1:  # such a host may end the shell alone, and go on waiting for its children
        signal.signal(signal.SIGTERM, lambda *_: pass_on_signal(pid))
    _thread.start_new_thread(send_input, (feed, stdin))
    outputs, ended = {out: 1, err: 2}, os.pidfd_open(pid)
    while not relay(outputs, None, ended):
        pass
    code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    # Wait as long as the host would for a child that holds the streams.
    deadline = os.times().elapsed + patience
    while outputs and (left := deadline - os.times().elapsed) > 0:
        relay(outputs, left)
    unread = select.select([their_stdin], [], [], 0)[0] and os.read(their_stdin, 64) == stdin[:64]
    tell(b"X", b"%d %d %d" % (code, not unread, bool(outputs)))
    return code


def main(port: str, *words: str) -> int:
    line.connect(("127.0.0.1", int(port)))
    if words[0] == "--hook" and os.getpgrp() != os.getpid():
        os.setpgid(0, 0)  # so that the harness can stop the hook, and not the host with it
    with open("/proc/self/environ", "rb") as file:  # Python changes its own
        env = dict(entry.partition(b"=")[::2] for entry in file.read().split(b"\0") if entry)
    given = (env.get(name, b"") for name in (b"CLAUDE_PLUGIN_ROOT", b"CLAUDE_ENV_FILE"))
    tell(b"A", b"\0".join([b"%d" % os.getpgrp(), *given, *map(os.fsencode, words)]))
    stdin = b""
    if BASH_TOOL in words[0]:
        order = ask(b"B", b"")
    elif words[0] == "--hook" or b'"session_id"' in socket.socket(fileno=os.dup(0)).recv(64, socket.MSG_PEEK):
        while chunk := os.read(0, CHUNK):
            stdin += chunk
        order = ask(b"H", stdin)
    else:
        order = ask(b"S", b"")
    if not order:
        return 0
    env = {name: value for name, value in {**env, **order["env"]}.items() if value is not None}
    if not stdin:
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        os.execve(order["argv"][0], order["argv"], env)
    return run_hook(order["argv"], env, stdin, order["patience"])


if __name__ == "__main__":
    ending = main(*sys.argv[1:])
    os._exit(ending if ending >= 0 else 128 - ending)
