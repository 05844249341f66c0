"""From a save to its verdict under `check --watch`, beside a whole check, on ten Node handlers.

Usage: watch_speed.py [ROUNDS]
"""

import signal
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
from check_speed import HOOKPROOF
from many_handlers import write_plugin

MOST = 0.25
# The last writes a log, so it is played after every save.
TEN = "testing deploy migrate terraform kubectl sql proto ts go turns"
EDITED = ("terraform", "deploy", "ts")


def until_it_waits(watcher: subprocess.Popen[str]) -> None:
    assert watcher.stderr
    if not any(line.startswith("Watching") for line in watcher.stderr):
        sys.exit("the watch has ended")


def spent(process: psutil.Process) -> tuple[float, float]:
    """The clock, and the CPU time of the process and of its children that have ended."""
    return time.perf_counter(), sum(process.cpu_times()[:4])


def since(before: tuple[float, float], process: psutil.Process) -> list[float]:
    return [now - then for now, then in zip(spent(process), before, strict=True)]


def main(rounds: str = "3") -> int:
    with tempfile.TemporaryDirectory() as folder:
        plugin = write_plugin(Path(folder), TEN.split())
        argv = [HOOKPROOF, "check", "--isolation", "namespace", folder]
        wholes, saves = [], []
        with subprocess.Popen(
            [*argv, "--watch"], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
        ) as watcher:
            try:
                until_it_waits(watcher)
                for number in range(int(rounds)):
                    before = spent(psutil.Process())
                    subprocess.run(argv, check=True, stdout=subprocess.DEVNULL)
                    wholes.append(since(before, psutil.Process()))
                    before = spent(psutil.Process(watcher.pid))
                    with (plugin / f"hooks/{EDITED[number % len(EDITED)]}.cjs").open("a") as script:
                        script.write(f"const edit{number} = {number};\n")
                    until_it_waits(watcher)
                    saves.append(since(before, psutil.Process(watcher.pid)))
            finally:
                watcher.send_signal(signal.SIGINT)
    worst = 0.0
    for index, measure in enumerate(("on the clock", "in CPU time")):
        ratios = [save[index] / whole[index] for save, whole in zip(saves, wholes, strict=True)]
        whole, save = (statistics.median(each[index] for each in all_) for all_ in (wholes, saves))
        ratio, spread = statistics.median(ratios), f"{min(ratios):.2f}x to {max(ratios):.2f}x"
        print(f"{measure}: a whole check {whole:.2f} s, a save {save:.2f} s; {ratio:.2f}x ({spread})")
        worst = max(worst, ratio)
    print(f"medians of {rounds}; target {MOST}x: {'met' if worst <= MOST else 'MISSED'}")
    return int(worst > MOST)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
