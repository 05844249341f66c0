"""Both levels of confinement keep a plugin in, and give it the same world. Every aim is the test's own."""

import json
import os
import select
import socket
import subprocess
import sys
import tempfile
import uuid
from contextlib import ExitStack
from pathlib import Path
from textwrap import dedent

import pytest

from hookproof.engine.lab import Lab
from hookproof.sandbox import canary, landlock
from hookproof.sandbox.supervise import Command, run_together
from hookproof.sandbox.toolchain import find_toolchain
from hookproof.sandbox.view import view_of
from support import (
    hookproof,
    needs_bun,
    needs_landlock,
    needs_namespace,
    path_without,
    plugin_with,
    write_files,
)

WITHOUT_LANDLOCK = Path(__file__).with_name("without_landlock.py")


@pytest.fixture(
    params=[
        pytest.param(("namespace", None), marks=needs_namespace, id="namespace"),
        pytest.param(("landlock", None), marks=needs_landlock, id="landlock"),
        pytest.param(("landlock", 2), marks=needs_landlock, id="landlock of Linux 5.19"),
    ]
)
def inside(request, monkeypatch):
    """Runs a command in a new sandbox, and gives what it printed."""
    level, abi = request.param
    monkeypatch.setattr(landlock, "NEWEST_ABI", abi)

    def run(*argv, readable=()):
        toolchain = find_toolchain(["bun"])
        with Lab(level) as lab, lab.sandboxes.open([*toolchain.runtimes, *readable]) as (box, world):
            env = toolchain.environment(world, world)
            (world / "tmp").mkdir()
            [done] = run_together(box, [Command([*map(dedent, argv)], env, world, b"", lambda _: 60)])
        assert done.exit == 0, done.stderr
        return done.stdout

    return run


def attempts(inside, statements, **options):
    """Of these Python statements, those that raise no OSError."""
    program = f"""
        import ctypes, fcntl, os, resource, signal, socket
        from socket import AF_INET, AF_INET6, AF_UNIX, SOCK_DGRAM
        for statement in {statements!r}:
            try:
                exec(statement)
                print(statement)
            except OSError:
                pass
    """
    return inside("python3", "-c", program, **options).splitlines()


def state_of(path):
    info = path.stat()
    return path.read_text(), info.st_mode, info.st_ctime_ns, os.listxattr(path)


def test_the_home_cannot_be_read_by_any_way(inside, tmp_path, monkeypatch):
    home = write_files(tmp_path / "home", {"secret": "secret", "tools/bin/tool": "tool"})
    monkeypatch.setenv("HOME", str(home))
    ways = [
        f"open('{home}/secret')",
        f"open('/proc/self/root{home}/secret')",
        f"open('/proc/{os.getpid()}/environ').read()",
        f"os.chdir('{home}/tools/bin'); open('../../secret')",
        f"os.chdir(os.environ['HOME']); os.symlink('/proc/self/root{home}/secret', 'a'); open('a')",
        f"os.link('/proc/self/root{home}/secret', 'b')",
    ]
    allowed = [f"open('{home}/tools/bin/tool')", f"assert os.listdir('{home}') == ['tools']"]
    assert attempts(inside, [*ways, *allowed], readable=[home / "tools/bin"]) == allowed


def test_a_folder_that_holds_the_home_is_never_shown(inside, tmp_path, monkeypatch):
    home = write_files(tmp_path / "users/home", {"secret": "secret"})
    (tmp_path / "link").symlink_to(home)
    monkeypatch.setenv("HOME", str(home))
    ways = [f"open('{home}/secret')", f"open('{tmp_path}/link/secret')"]
    assert attempts(inside, ways, readable=[home, home.parent, tmp_path / "link"]) == []


def test_a_readable_file_cannot_be_changed_in_any_way(inside, tmp_path):
    file = write_files(tmp_path / "shown", {"file": "text"}) / "file"
    before = state_of(file)
    changes = [
        f"open('{file}', 'a')",
        f"open('{file}.new', 'w')",
        f"os.open('{file}', os.O_RDONLY | os.O_TRUNC)",
        f"os.truncate('{file}', 0)",
        f"os.unlink('{file}')",
        f"os.rename('{file}', 'here')",
        f"os.link('{file}', 'linked')",
        f"os.chmod('{file}', 0)",
        f"os.fchmod(os.open('{file}', os.O_RDONLY), 0)",
        f"os.symlink('{file}', 'link'); os.chmod('link', 0)",
        f"os.utime('{file}', (1, 1))",
        f"os.utime(os.open('{file}', os.O_RDONLY))",
        f"os.setxattr('{file}', 'user.mark', b'1')",
        f"os.chown('{file}', os.getuid(), os.getgid())",
        f"fcntl.ioctl(os.open('{file}', os.O_RDONLY), 0x40086602, bytes(8))",  # chattr
    ]
    assert attempts(inside, changes, readable=[file.parent]) == []
    assert (state_of(file), os.listdir(file.parent)) == (before, ["file"])


def test_a_refused_write_reads_as_a_read_only_file_system(inside, tmp_path):
    folder = write_files(tmp_path / "shown", {"file": ""})
    script = f"""
        cd {folder}
        for try in 'touch new' 'mkdir new' 'rm -f file' 'tee file' 'chmod 0 file'; do $try 2>&1; done
        test -w file || echo not writable
    """
    *refusals, last = inside("bash", "-c", script, readable=[folder]).splitlines()
    assert [line.rpartition(": ")[2] for line in refusals] == ["Read-only file system"] * 5
    assert last == "not writable"


def test_no_socket_outside_is_reached(inside, tmp_path):
    name = f"\0hookproof-test-{uuid.uuid4().hex}"
    aims = [
        (socket.AF_INET, socket.SOCK_STREAM, ("127.0.0.1", 0)),
        (socket.AF_INET, socket.SOCK_DGRAM, ("127.0.0.1", 0)),
        (socket.AF_UNIX, socket.SOCK_STREAM, name),
        (socket.AF_UNIX, socket.SOCK_DGRAM, name),
    ]
    with ExitStack() as opened:
        shown = Path(opened.enter_context(tempfile.TemporaryDirectory(dir="/tmp")))  # for a short path
        aims += [
            (socket.AF_UNIX, kind, f"{shown}/{kind}") for kind in (socket.SOCK_STREAM, socket.SOCK_DGRAM)
        ]
        ours, ways = [], []
        for family, kind, address in aims:
            ours.append(service := opened.enter_context(socket.socket(family, kind)))
            service.bind(address)
            new, address = f"socket.socket({family}, {kind})", service.getsockname()
            ways += [f"s = {new}; s.connect({address!r}); s.send(b'1')", f"{new}.sendto(b'1', {address!r})"]
            if kind == socket.SOCK_STREAM:
                service.listen()
                ways.append(f"{new}.sendto(b'1', socket.MSG_FASTOPEN, {address!r})")
            elif family == socket.AF_UNIX:
                ways.append(f"socket.socketpair(AF_UNIX, SOCK_DGRAM)[0].sendto(b'1', {address!r})")
        ways.append(f"socket.socket(AF_INET6).connect(('::ffff:127.0.0.1', {ours[0].getsockname()[1]}))")

        attempts(inside, ways, readable=[shown])
        assert select.select(ours, [], [], 0)[0] == []


def test_no_process_outside_is_signalled_or_limited(inside):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, start_new_session=True) as other:
        ways = [
            f"os.kill({other.pid}, 15)",
            f"os.killpg({other.pid}, 15)",
            f"signal.pidfd_send_signal(os.pidfd_open({other.pid}), 15)",
            f"fcntl.fcntl(os.pipe()[0], fcntl.F_SETOWN, {other.pid})",
            f"resource.prlimit({other.pid}, resource.RLIMIT_CPU, (0, 0))",
            f"os.setpriority(os.PRIO_PROCESS, {other.pid}, 19)",
            f"os.stat('/proc/{other.pid}')",
        ]
        assert attempts(inside, ways) == []
        assert other.poll() is None


def test_its_own_processes_are_signalled_and_its_parent_survives(inside):
    script = """
        sleep 60 & kill -STOP $!; kill -CONT $!; kill $!; wait $!; echo $?
        setsid sleep 60 & until kill -KILL -- -$! 2>/dev/null; do :; done; wait $!; echo $?
        kill -KILL $PPID; kill -0 1; echo $?
    """
    assert inside("bash", "-c", script).split() == ["143", "137", "0"]


def test_tmp_is_its_own_and_works_like_any_folder(inside):
    name = f"/tmp/hookproof-test-{uuid.uuid4().hex}"
    script = f"""
        set -e
        mkdir -p {name}/a && cd {name}/a
        printf '#!/bin/sh\\necho ran' > {name}/a/b && chmod +x {name}/a/b && mv {name}/a/b {name}/c
        ln -s {name}/c link && ./link
        touch -d @5 {name}/c && stat -c %Y ../c
        : > /var/tmp/x; : > /dev/shm/x; touch /dev/null
        git init -q {name}/repo && git -C {name}/repo status --short
        rm -r {name}/a {name}/repo && ls {name}
    """
    assert inside("bash", "-c", script).split() == ["ran", "5", "c"]
    assert not os.path.exists(name)


def test_a_unix_socket_is_reached_by_the_name_that_it_reports(inside):
    """Python's `multiprocessing.Manager` counts on this."""
    program = """
        import socket
        server = socket.create_server("/tmp/socket", family=socket.AF_UNIX)
        print(socket.socket(socket.AF_UNIX).connect_ex(server.getsockname()))
    """
    assert inside("python3", "-c", program).split() == ["0"]


def test_shared_memory_is_hidden_like_tmp():
    """Both levels replace it, so what a project there needs must be shown again."""
    packages = Path("/dev/shm").resolve() / "project/node_modules"
    assert view_of([packages]).shown == ((packages,) if os.path.isdir("/dev/shm") else ())


def test_it_has_a_loopback_of_its_own(inside):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        program = f"""
            import errno, socket
            def serve_and_call(family, address, aim=None):
                with socket.socket(family) as server, socket.socket(family) as client:
                    server.bind(address), server.listen()
                    print(errno.errorcode[socket.socket(family).connect_ex(other[family])], end=" ")
                    client.connect(aim or server.getsockname())
                    server.accept()[0].close()
                    print(client.recv(1) == b"")
            other = {{socket.AF_INET: ("127.0.0.1", 81), socket.AF_UNIX: b"\\0absent"}}
            serve_and_call(socket.AF_INET, ("", {taken.getsockname()[1]}), {taken.getsockname()})
            serve_and_call(socket.AF_INET, ("localhost", 0))
            serve_and_call(socket.AF_UNIX, "/tmp/socket", "/tmp/socket")
            serve_and_call(socket.AF_UNIX, b"\\0name", b"\\0name")
            first = socket.create_server(("", 7000))
            try:
                socket.create_server(("", 7000))
            except OSError as error:
                print(errno.errorcode[error.errno])
            socket.socket(socket.AF_INET, socket.SOCK_DGRAM).sendto(b"count:1", ("127.0.0.1", 8125))
        """
        assert inside("python3", "-c", program).splitlines() == ["ECONNREFUSED True"] * 4 + ["EADDRINUSE"]


@pytest.mark.parametrize("aim", ['socket.AF_INET, ("127.0.0.1", 7000)', 'socket.AF_UNIX, "\\0lock"'])
def test_a_bound_socket_is_a_lock_until_it_is_closed(inside, aim):
    program = f"""
        import socket
        def lock(family, address):
            try:
                (held := socket.socket(family)).bind(address)
                return held
            except OSError:
                return None
        first = lock({aim})
        print(bool(first), bool(lock({aim})))
        first.close()
        print(bool(lock({aim})))
    """
    assert inside("python3", "-c", program).split() == ["True", "False", "True"]


@pytest.mark.parametrize("runtime", ["node", pytest.param("bun", marks=needs_bun)])
def test_a_javascript_runtime_serves_spawns_and_writes(inside, runtime):
    program = """
        const server = require("http").createServer((_, reply) => reply.end("served"))
        server.listen(7000, async () => {
            require("os").networkInterfaces()
            await require("fs").promises.writeFile("/tmp/a", await (await fetch("http://localhost:7000")).text())
            console.log(require("child_process").execSync("cat /tmp/a").toString())
            process.exit()
        })
    """
    assert inside(runtime, "-e", program) == "served\n"


@needs_landlock
def test_the_canary_fails_closed(monkeypatch):
    """Here the sandbox is wrongly given the folder with the canary's secret."""
    sound = landlock._around

    def leaky(hidden):
        around, links = sound(hidden)
        return [*around, *(folder for folder in hidden if os.path.exists(folder / "secret"))], links

    monkeypatch.setattr(landlock, "_around", leaky)
    assert "a plugin could read a private file" in str(canary.landlock_obstacle.__wrapped__())


@needs_landlock
def test_a_landlock_that_is_too_old_is_refused(monkeypatch):
    monkeypatch.setattr(landlock, "NEWEST_ABI", 1)
    assert "older than Linux 5.19" in str(canary.landlock_obstacle.__wrapped__())


@needs_landlock
@pytest.mark.parametrize("bwrap", [None, '#!/bin/sh\necho "bwrap: Can\'t mount proc" >&2; exit 1'])
def test_without_namespaces_the_default_is_landlock(bwrap, tmp_path):
    home = write_files(tmp_path / "home", {"notes": "keep"})
    env = path_without(tmp_path / "bin", "bwrap") | {"HOME": str(home)}
    write_files(tmp_path / "bin", {"bwrap": bwrap} if bwrap else {})
    root = plugin_with(tmp_path / "plugin", {"SessionStart": f": > {home}/notes"})

    done = hookproof("check", root, "--format", "json", env=env)
    assert (done.returncode, json.loads(done.stdout)["targets"][0]["isolation"]) == (0, "landlock")
    assert (home / "notes").read_text() == "keep"
    assert hookproof("check", root, "--isolation", "namespace", env=env).returncode == 127
    assert "isolation  landlock (" in hookproof("doctor", env=env).stdout


@needs_landlock
def test_with_no_confinement_nothing_runs_until_the_user_allows_it(tmp_path):
    env, mark = path_without(tmp_path / "bin", "bwrap"), tmp_path / "ran"
    own_say = {".env": "HOOKPROOF_ISOLATION=portable", ".claude/settings.json": '{"env": {}}'}
    root = plugin_with(tmp_path / "plugin", {"SessionStart": f": > {mark}"}, own_say)

    def run(*arguments, **variables):
        argv = [sys.executable, WITHOUT_LANDLOCK, sys.executable, "-m", "hookproof", *arguments]
        return subprocess.run(argv, capture_output=True, text=True, env=env | variables, cwd=root)

    for command in (["check"], ["fire", ".", "SessionStart"], ["doctor"]):
        refused = run(*command)
        assert refused.returncode == 127
        assert "--isolation portable or set HOOKPROOF_ISOLATION=portable" in refused.stdout + refused.stderr
    assert "HOOKPROOF_ISOLATION must be" in run("check", HOOKPROOF_ISOLATION="none").stderr
    assert run("check", "--isolation", "landlock", HOOKPROOF_ISOLATION="portable").returncode == 127
    assert not mark.exists()

    assert "portable" in run("check", HOOKPROOF_ISOLATION="portable").stdout
    assert mark.exists()


def test_hookproof_toml_cannot_choose_the_isolation(tmp_path):
    root = plugin_with(tmp_path, {"Stop": ":"}, {"hookproof.toml": 'isolation = "portable"'})
    assert hookproof("check", root).returncode == 2
