"""Waiting for a core is not hanging, and hanging is not excused by load. No test asserts a duration."""

import os
import shutil
import socket
import sys
import threading
import time
from contextlib import closing
from dataclasses import replace
from functools import partial
from types import SimpleNamespace

import pytest
from chores.stability.parts import busy_loops

from hookproof import Blocked, check
from hookproof.engine import lab, scheduler
from hookproof.fakes.http import FakeService, Reply
from hookproof.hosts.claude_code.discover import discover
from hookproof.hosts.claude_code.host import SimulatedHost
from hookproof.hosts.claude_code.loading import load
from hookproof.hosts.command_hooks.scenario import HookScenario, HookWorld
from hookproof.hosts.mcp.connect import connect
from hookproof.hosts.mcp.server import Server
from hookproof.model.activity import Ending
from hookproof.model.sandbox import Usage
from hookproof.model.scenario import Event
from hookproof.sandbox import clock, usage
from hookproof.sandbox.clock import Stopwatch
from hookproof_contracts.prism.manager import evidence
from hookproof_fixtures.broken import examples
from support import ISOLATIONS, needs_bun, plugin_with, problems, write_files

WORK = "import time\nwhile time.process_time() < {}: pass\n"
needs_proc = pytest.mark.skipif(not usage.HAS_PROC, reason="processes cannot be watched here")


@pytest.fixture
def one_core():
    """For this thread, and all that it starts."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [max(cores)])
    yield
    os.sched_setaffinity(0, cores)


def played(root, world=None, isolation=None, event="Stop"):
    with lab.Lab(isolation) as running:
        host = SimulatedHost(load(next(discover(str(root)))), running)
        scenario = HookScenario("test", [Event(event)], world or HookWorld(), background_grace=0)
        return running.start("", partial(host.play, scenario)).result().runs


def on_stop(*commands, timeout=1):
    return {"Stop": [{"hooks": [{"type": "command", "command": c, "timeout": timeout} for c in commands]}]}


@needs_proc
@pytest.mark.parametrize("isolation", ISOLATIONS)
def test_hooks_that_starve_each_other_end_as_each_would_alone(isolation, one_core, tmp_path):
    work = f'{os.path.realpath(sys.executable)} -I -S "$CLAUDE_PLUGIN_ROOT/work.py"'
    sound = [*(f"{work} {n}" for n in range(3)), "for n in $(seq 120); do /bin/true; done"]
    hung = ["sleep 30", "while :; do :; done", "while :; do sleep 0.05; done"]
    root = plugin_with(tmp_path, on_stop(*sound, *hung), {"work.py": WORK.format(0.35)})
    done = [run.completed for run in played(root, isolation=isolation)]

    assert [each.ending for each in done] == 4 * [Ending.EXITED] + 3 * [Ending.OUT_OF_TIME]
    assert done[0].starved and not any(each.ignored_sigterm for each in done)


@needs_proc
@pytest.mark.skipif(not shutil.which("node"), reason="Node is not on PATH")
def test_a_deadline_in_node_runs_out_only_in_its_own_time(one_core, tmp_path):
    script = """const [signal, start] = [AbortSignal.timeout(400), process.cpuUsage()];
        while (process.cpuUsage(start).user < 120e3);
        setTimeout(() => setImmediate(() => console.log(signal.aborted)), 1);
        const alive = setInterval(() => {}, 50);
        signal.onabort = () => (console.log(signal.reason.name), clearInterval(alive));"""
    root = plugin_with(tmp_path, on_stop('node "$CLAUDE_PLUGIN_ROOT/a.cjs"', timeout=20), {"a.cjs": script})
    with busy_loops(4):
        assert played(root)[0].completed.stdout.split() == ["false", "TimeoutError"]


@needs_proc
def test_a_server_has_its_own_time_to_answer_and_no_more(one_core):
    answer = """input(); print('{"jsonrpc": "2.0", "id": 1, "result": {}}', flush=True); time.sleep(600)"""
    argv = [os.path.realpath(sys.executable), "-I", "-S", "-c", WORK.format(0.4) + answer]
    with lab.Lab() as running, connect(Server("a", argv=argv), running) as client, busy_loops(3):
        first, second = (client.request("ping", seconds=0.3) for _ in range(2))
    assert first.response and first.starved and not second.response


def slow_at_first(calls, seconds=0.6):
    late = iter(range(calls))

    def respond(_):
        time.sleep(seconds if next(late, None) is not None else 0)
        return Reply(body=b"answered")

    return respond


def test_a_scenario_is_played_again_if_the_fake_was_too_late_for_the_hook(monkeypatch, tmp_path):
    # This fake sleeps, which unlike a wait for a core counts as the harness's own time.
    monkeypatch.setattr("hookproof.hosts.command_hooks.dispatch._CATCHING_UP", 10)
    root = plugin_with(tmp_path, on_stop("curl -s -m 0.4 http://localhost:7500/", timeout=20))
    assert played(root, HookWorld(responder=slow_at_first(1)))[0].completed.stdout == "answered"

    monkeypatch.setattr(scheduler, "MOST_REPLAYS", 1)
    with pytest.raises(Blocked, match="too busy"):
        played(root, HookWorld(responder=slow_at_first(2, 1.5)))


def test_a_hook_that_wants_no_answer_is_not_played_again(tmp_path):
    root = plugin_with(tmp_path, on_stop('python3 -c "$SEND"'))
    send = "import socket; socket.create_connection(('localhost', 7500)).send(b'GET / HTTP/1.0\\n\\n')"
    [run] = played(root, HookWorld(responder=slow_at_first(99), env={"SEND": send}))
    assert run.completed.exit == 0 and len(run.requests) == 1


def test_the_fakes_lateness_is_not_the_hooks_time(tmp_path):
    root = plugin_with(
        tmp_path, on_stop("for n in 1 2 3; do curl -s http://localhost:7500/; done", timeout=1.5)
    )
    assert played(root, HookWorld(responder=slow_at_first(3)))[0].completed.stdout == 3 * "answered"


@needs_bun
@needs_proc
def test_opencodes_clock_stands_while_the_fake_is_late_or_a_program_starves(one_core, tmp_path):
    from hookproof.hosts.opencode.discover import discover
    from hookproof.hosts.opencode.host import OpenCodeHost
    from hookproof.hosts.opencode.plugin import LoadedPlugin
    from hookproof.hosts.opencode.scenario import OpenCodeScenario, OpenCodeWorld

    work = [os.path.realpath(sys.executable), "-I", "-S", "-c", WORK.format(0.4)]
    plugin = f"""export const Sample = async () => {{
        const reply = await fetch("http://localhost:7500/", {{ signal: AbortSignal.timeout(300) }})
        const text = await reply.text()
        await Bun.spawn({work}).exited
        console.log(text)
        return {{}}
    }}"""
    root = write_files(tmp_path, {"plugin.ts": plugin, "hookproof.toml": "hook_limit = 1.5"})
    with lab.Lab() as running, busy_loops(3):
        host = OpenCodeHost(LoadedPlugin(next(discover(str(root)))), running)
        trace = host.play(OpenCodeScenario("test", [], OpenCodeWorld(responder=slow_at_first(1))))
    assert [note["text"] for note in trace.noted("print")] == ["answered\n"]


@pytest.mark.parametrize(
    ("cpu_share", "is_runnable", "counted"),
    [
        (0, False, 100),
        (1, True, 100),
        (0.5, True, 50),
        (0, True, 100 - clock.MOST_LOST),
        (0, None, 100),
        (0.1, None, 50),
    ],
    ids=["asleep", "at work", "half starved", "the bound", "asleep, no /proc", "crowded, no /proc"],
)
def test_what_a_stopwatch_counts_of_100_seconds(cpu_share, is_runnable, counted, monkeypatch):
    now = [0]
    monkeypatch.setattr(clock, "time", SimpleNamespace(monotonic=lambda: now[0]))
    monkeypatch.setattr(clock, "crowding", lambda: 2)
    stopwatch = Stopwatch(lambda: Usage(now[0] * cpu_share, is_runnable))
    for now[0] in range(101):
        seconds = stopwatch.read()
    assert seconds == pytest.approx(counted, abs=1)


def test_without_proc_a_hang_still_ends(monkeypatch, tmp_path):
    monkeypatch.setattr(usage, "HAS_PROC", False)
    [run] = played(plugin_with(tmp_path, on_stop("sleep 30", timeout=0.3)))
    assert run.completed.ending == Ending.OUT_OF_TIME


@needs_proc
@pytest.mark.thorough
@pytest.mark.parametrize(
    ("work", "statuses"), [("while :; do :; done", ["fail"]), ("for n in $(seq 300); do /bin/true; done", [])]
)
def test_a_starved_tool_is_judged_by_its_own_time(work, statuses, one_core, tmp_path):
    [example] = (each for each in examples("cortex_sdk") if each.name == "it outlasts its timeout")
    root = replace(example, fix=[["sleep 60", work]]).write(tmp_path, fixed=True)
    with busy_loops(4):
        assert [found.status for found in problems(check([root], only=[example.contract]))] == statuses


@pytest.mark.parametrize(
    ("crowding", "breaks", "is_broken"), [(1, 1, True), (9, 1, False), (9, 2, True)], ids=str
)
def test_a_managers_broken_promise_is_confirmed_on_a_crowded_machine(
    crowding, breaks, is_broken, monkeypatch
):
    monkeypatch.setattr(evidence, "crowding", lambda: crowding)
    plugins = []

    def scenario(plugin):
        plugins.append(plugin)
        evidence.expect(len(plugins) > breaks, "late")

    with lab.Lab() as running:
        error = (
            evidence.ManagerEvidence(SimpleNamespace(path=evidence.REFERENCE), running)
            .run(scenario)
            .exception()
        )
    assert isinstance(error, evidence.BrokenPromise if is_broken else type(None))


def test_a_closed_fake_leaves_no_thread_to_hold_another_file_open():
    """One that polled a reused number kept a pipe from ending, and so hung the whole run."""
    before = set(threading.enumerate())
    for _ in range(200):
        with closing(FakeService(lambda _: None)) as fake:
            fake.listen(socket.create_server(("127.0.0.1", 0)))
        pipe = os.pipe()
        time.sleep(0.0002)
        os.close(pipe[0]), os.close(pipe[1])
    deadline = time.monotonic() + 20
    while set(threading.enumerate()) - before and time.monotonic() < deadline:
        time.sleep(0.01)
    assert not set(threading.enumerate()) - before
