"""The first process of a sandbox: starts commands, reports their exits, and ends them when it is let go.

Standard input is a socket that carries length-prefixed, marshalled requests, with file descriptors attached.
A reply is one line: how many processes live, a pid or 0, and an error if there was one.
Every scenario starts a init process, so it imports only C modules: `os` and `socket` would double its start.
"""

import _signal as signal  # type: ignore[import-not-found]
import _socket as socket
import marshal
import posix
import select
import sys

PR_SET_CHILD_SUBREAPER = 36
FD_SIZE = 4


def read_exactly(control: socket.socket, size: int) -> bytes:
    data = b""
    while len(data) < size:
        chunk = control.recv(size - len(data))
        if not chunk:
            raise EOFError
        data += chunk
    return data


def spawn(argv: list[str], env: dict[str, str], cwd: str, streams: list[int]) -> int:
    posix.chdir(cwd)
    # The search for argv[0] uses our own PATH, not the one that is passed.
    posix.putenv("PATH", env.get("PATH", ""))
    return posix.posix_spawnp(
        argv[0],
        argv,
        env,
        file_actions=[(posix.POSIX_SPAWN_DUP2, fd, number) for number, fd in enumerate(streams)],
        setsid=True,
        setsigdef=[signal.SIGPIPE, signal.SIGXFSZ, signal.SIGINT],
    )


def reap(exits: dict[int, int]) -> bool:
    """Report each finished command on its exit pipe. True while any child lives."""
    while True:
        try:
            pid, status = posix.waitpid(-1, posix.WNOHANG)
        except ChildProcessError:
            return False
        if not pid:
            return True
        if pid in exits:
            with open(exits.pop(pid), "wb", buffering=0) as pipe:
                pipe.write(b"%d" % posix.waitstatus_to_exitcode(status))


def population(exits: dict[int, int]) -> int:
    """How many other processes there are, or -1 for "some" where /proc is not ours alone."""
    if not reap(exits):
        return 0
    return sum(name.isdigit() for name in posix.listdir("/proc")) - 1 if posix.getpid() == 1 else -1


def send_signal(pid: int, number: int) -> None:
    try:  # noqa: SIM105  contextlib would add to every sandbox's start
        posix.kill(pid, number)
    except OSError:
        pass


def end_everything(groups: list[int], exits: dict[int, int]) -> None:
    if posix.getpid() == 1:
        send_signal(-1, signal.SIGKILL)  # as the namespace's first process, this reaches nothing outside it
        return
    children = f"/proc/self/task/{posix.getpid()}/children"
    if not posix.access(children, posix.F_OK):
        for group in groups:
            send_signal(-group, signal.SIGKILL)
        return
    # Orphans come to us, so ending our children over and over ends every descendant.
    while reap(exits):
        with open(children) as listing:
            for pid in map(int, listing.read().split()):
                send_signal(-pid, signal.SIGKILL)
                send_signal(pid, signal.SIGKILL)
        select.select([], [], [], 0.002)


def answer(control: socket.socket, groups: list[int], exits: dict[int, int]) -> None:
    header, attached, _, _ = control.recvmsg(8, socket.CMSG_LEN(4 * FD_SIZE))
    header += read_exactly(control, 8 - len(header))
    request = marshal.loads(read_exactly(control, int(header)))
    fds = [fd for _, _, data in attached for fd in memoryview(data).cast("i")]
    for fd in fds:
        posix.set_inheritable(fd, False)
    pid, problem, passed = 0, "", []
    try:
        if request["do"] == "spawn":
            pid = spawn(request["argv"], request["env"], request["cwd"], fds[:3])
            exits[pid] = fds.pop()
            groups.append(pid)
        elif request["do"] == "signal":
            send_signal(-request["group"], request["number"])
        elif request["do"] == "bind":
            bound = socket.socket()
            bound.bind(("127.0.0.1", request["port"]))
            fds.append(bound.detach())
            passed = [(socket.SOL_SOCKET, socket.SCM_RIGHTS, fds[-1].to_bytes(FD_SIZE, sys.byteorder))]
        elif request["do"] == "open":
            fds.append(posix.open(request["path"], posix.O_RDONLY | posix.O_DIRECTORY))
            passed = [(socket.SOL_SOCKET, socket.SCM_RIGHTS, fds[-1].to_bytes(FD_SIZE, sys.byteorder))]
        elif request["do"] == "end":
            end_everything(groups, exits)
    except (OSError, ValueError) as error:
        problem = getattr(error, "strerror", None) or str(error)
    control.sendmsg([f"{population(exits)} {pid} {problem[:200]}".encode(errors="replace")], passed)
    for fd in fds:
        posix.close(fd)


def main() -> None:
    if sys.platform == "linux" and posix.getpid() != 1:
        import ctypes

        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    control = socket.socket(fileno=0)
    woken, wake = posix.pipe()
    posix.set_blocking(wake, False)
    signal.set_wakeup_fd(wake, warn_on_full_buffer=False)
    # A hook may signal its parent. Handlers, unlike SIG_IGN, are not inherited.
    for number in (signal.SIGCHLD, signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1):
        signal.signal(number, lambda *_: None)
    groups: list[int] = []
    exits: dict[int, int] = {}
    try:
        while True:
            ready = select.select([control.fileno(), woken], [], [])[0]
            if woken in ready:
                posix.read(woken, 4096)
                reap(exits)
            if control.fileno() in ready:
                answer(control, groups, exits)
    except (EOFError, OSError):
        exits.clear()
        end_everything(groups, exits)
    posix._exit(0)
