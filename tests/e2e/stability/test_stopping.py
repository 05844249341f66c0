"""Nothing is left, whenever and however a run is stopped."""

import itertools
import os
import random
import re
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from signal import SIGINT, SIGKILL, SIGTERM

import psutil
import pytest

from hookproof.engine.lab import Lab
from support import needs_bun, needs_namespace, plugin_with, wait_until, write_files

NOXFILE = Path(__file__).parents[3] / "noxfile.py"
HANG = "setsid sleep 601 </dev/null >/dev/null 2>&1 & sleep 602"
CHECK = ["hookproof", "check"]
# Each way to run: its command line, and a word of a process that shows it to be under way.
RUNS = {
    "fire": (["hookproof", "fire", "plugin", "SessionStart"], "602"),
    "mcp": ([*CHECK, "--mcp", f"sh -c '{HANG}'"], "602"),
    "opencode": ([*CHECK, "opencode"], "602"),
    "adapter": ([*CHECK, f"adapter:sh -c '{HANG}'"], "602"),
    "serve": ([*CHECK, "cortex-ref:serve"], "serve"),
    "tools": ([*CHECK, "cortex-ref:mcp"], "mcp"),
    "prism": ([*CHECK, "cortex-ref:prism", "--only", "prism.lifecycle.disable"], "server.json"),
    "pytest": (["pytest", "--hookproof=plugin"], "602"),
    "xdist": (["pytest", "--hookproof=plugin", "-n1"], "602"),
    "nox": (["nox", "-f", NOXFILE, "--no-venv", "-s", "contracts", "--", "plugin"], "602"),
}
USUAL = [
    *(("fire", SIGTERM), ("mcp", SIGINT), ("adapter", SIGTERM), ("adapter", SIGKILL)),
    *(("serve", SIGKILL), ("xdist", SIGTERM), ("nox", SIGINT)),
]
CASES = [
    pytest.param(
        *case, marks=[pytest.mark.thorough] * (case not in USUAL) + [needs_bun] * (case[0] == "opencode")
    )
    for case in itertools.product(RUNS, (SIGINT, SIGTERM, SIGKILL))
]


def start(name, folder):
    plugin_with(folder / "plugin", {"SessionStart": HANG})
    waits = f"export const A = async () => (await Bun.spawn(['sh', '-c', '{HANG}']).exited, {{}})"
    write_files(folder, {"opencode/plugin.ts": waits})
    (folder / "scratch").mkdir()
    return psutil.Popen(
        [sys.executable, "-m", *RUNS[name][0]],
        cwd=folder,
        env={**os.environ, "TMPDIR": str(folder / "scratch")},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(SIGINT, signal.SIG_DFL),  # a shell's `&` would have it ignored
    )


def has_started(process, word):
    with suppress(psutil.Error):
        return any(word in child.cmdline()[1:] for child in process.children(recursive=True))


def leftovers(known, folder):
    """Processes that were seen before the signal, or that name the run's folder, and files."""
    left = [name for name in os.listdir(folder / "scratch") if not name.startswith("pytest-of-")]
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            words = " ".join([process.cwd(), *process.cmdline(), process.environ().get("TMPDIR", "")])
            if (process in known or f"{folder}/" in words) and process.status() != psutil.STATUS_ZOMBIE:
                left.append(process.cmdline())
    return left


def stop(process, number, folder):
    known = process.children(recursive=True)
    process.send_signal(number)
    process.wait()
    if number == SIGKILL:
        wait_until(lambda: not leftovers(known, folder))
    assert leftovers(known, folder) == []
    return process.communicate()[1].decode()


@needs_namespace
@pytest.mark.parametrize(("name", "number"), CASES)
def test_a_stopped_run_leaves_nothing(name, number, tmp_path):
    process = start(name, tmp_path)
    wait_until(lambda: has_started(process, RUNS[name][1]))
    said = stop(process, number, tmp_path)

    assert process.returncode != 0
    if RUNS[name][0][0] == "hookproof" and number != SIGKILL:
        assert (process.returncode, said) == (128 + number, "")


@needs_namespace
@pytest.mark.thorough
@pytest.mark.parametrize("seed", range(30))
def test_a_run_that_is_stopped_at_any_moment_leaves_nothing(seed, tmp_path):
    chance = random.Random(seed)
    process = start([*RUNS][seed % len(RUNS)], tmp_path)
    time.sleep(3 * chance.random() ** 2)
    stop(process, chance.choice([SIGINT, SIGTERM, SIGKILL]), tmp_path)


def is_interrupted_at(moment):
    """Python takes a signal as a function starts and after one in C returns. This picks one such moment."""
    moments = itertools.count()

    def interrupt(frame, event, _):
        is_ours = re.search(r"hookproof/(sandbox|engine|common)/", frame.f_code.co_filename)
        if is_ours and event in ("call", "c_return") and next(moments) == moment:
            sys.setprofile(None)
            signal.raise_signal(SIGINT)

    lab = Lab("portable")
    try:
        sys.setprofile(interrupt)
        with lab, lab.sandboxes.open([]) as (_, world):
            lab.start("", (world / "file").touch).result()
    except KeyboardInterrupt:
        return True
    finally:
        sys.setprofile(None)
    assert next(moments) <= moment, "the signal was lost"
    return False


@pytest.mark.parametrize("stride", [4, pytest.param(1, marks=pytest.mark.thorough)])
def test_a_signal_cuts_no_set_up_or_clean_up_short(stride, monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    before = signal.signal(SIGINT, signal.default_int_handler)
    children = set(psutil.Process().children())
    try:
        for moment in itertools.takewhile(is_interrupted_at, itertools.count(0, stride)):
            assert os.listdir(tmp_path) == [] and set(psutil.Process().children()) <= children, moment
            assert signal.getsignal(SIGINT) is signal.default_int_handler
    finally:
        signal.signal(SIGINT, before)
    assert moment > 20
