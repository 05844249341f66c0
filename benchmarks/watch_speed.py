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


def main(rounds: str = "3") -> int:
    with tempfile.TemporaryDirectory() as folder:
        plugin = write_plugin(Path(folder), TEN.split())
        argv = [HOOKPROOF, "check", "--isolation", "namespace", folder]
        whole, saves = [], []
        with subprocess.Popen(
            [*argv, "--watch"], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
        ) as watcher:
            try:
                until_it_waits(watcher)
                for number in range(int(rounds)):
                    began = time.perf_counter()
                    subprocess.run(argv, check=True, stdout=subprocess.DEVNULL)
                    whole.append(time.perf_counter() - began)
                    began = time.perf_counter()
                    with (plugin / f"hooks/{EDITED[number % len(EDITED)]}.cjs").open("a") as script:
                        script.write(f"const edit{number} = {number};\n")
                    until_it_waits(watcher)
                    saves.append(time.perf_counter() - began)
            finally:
                watcher.send_signal(signal.SIGINT)
    ratio = statistics.median(save / check for save, check in zip(saves, whole, strict=True))
    print(f"a whole check {statistics.median(whole):.2f} s, a save {statistics.median(saves):.2f} s")
    print(f"{ratio:.2f}x, the median of {rounds}; target {MOST}x: {'met' if ratio <= MOST else 'MISSED'}")
    return int(ratio > MOST)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
