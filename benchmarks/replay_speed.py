"""The peak memory of `hookproof replay` on a transcript of 100 MB, beside that on one of 1 MB."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

MOST_MB = 150
PLUGIN = Path(__file__).with_name("one-hook-plugin")
OUTPUT = "a line of the tool's output\n" * 1500
HOOKED_EVERY = 25  # calls; the others are to a tool that the plugin's matcher leaves out


def write_transcript(file: Path, megabytes: int) -> None:
    """One turn, since a replay that held a whole turn would pass on many short ones."""
    with file.open("w") as out:

        def write(kind: str, content: object, **more: object) -> None:
            print(
                json.dumps({"type": kind, "cwd": "/app", "message": {"content": content}, **more}), file=out
            )

        write("user", "Read everything")
        while out.tell() < megabytes * 10**6:
            number = out.tell() // (2 * len(OUTPUT))
            tool = "mcp__notes__read" if number % HOOKED_EVERY else "Bash"
            write("assistant", [{"type": "tool_use", "id": number, "name": tool, "input": {"command": "ls"}}])
            result = {"type": "tool_result", "tool_use_id": number, "content": OUTPUT}
            write("user", [result], toolUseResult={"stdout": OUTPUT})


def peak_megabytes(folder: Path, size: int) -> float:
    write_transcript(file := folder / "session.jsonl", size)
    started = time.perf_counter()
    with (folder / "out").open("w") as out:
        process = subprocess.Popen([sys.executable, "-m", "hookproof", "replay", file, PLUGIN], stdout=out)
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    peak, total = usage.ru_maxrss * 1024 / 10**6, (folder / "out").read_text().splitlines()[-1]
    print(f"{size} MB: peak {peak:.0f} MB, {time.perf_counter() - started:.1f} s. {total}")
    return peak


def main() -> int:
    with tempfile.TemporaryDirectory() as scratch:
        small, large = (peak_megabytes(Path(scratch), size) for size in (1, 100))
    met = large < MOST_MB
    print(f"{large / small:.2f}x the memory; target under {MOST_MB} MB: {'met' if met else 'MISSED'}")
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
