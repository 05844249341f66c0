"""Time `check` with and without measuring coverage, on a bash, a Python, a Node and an OpenCode plugin.

Usage: coverage_speed.py [ROUNDS]
"""

import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

MOST_ADDED = 0.25
HERE = Path(__file__).resolve().parent
CHECK = """
import sys
import hookproof.coverage.meter
hookproof.coverage.meter.IS_ON = sys.argv[2] == "on"
[target] = hookproof.check([sys.argv[1]]).targets
sys.exit(bool(target.coverage.covered) != hookproof.coverage.meter.IS_ON)
"""
GUARDS = {
    "Python": """#!/usr/bin/env python3
import json
import sys

command = json.load(sys.stdin).get("tool_input", {}).get("command", "")
if "rm -rf" in command or "git push --force" in command:
    print("This command cannot be undone. Ask the user to run it.", file=sys.stderr)
    sys.exit(2)
""",
    "Node": """#!/usr/bin/env node
const command = JSON.parse(require("node:fs").readFileSync(0, "utf8")).tool_input?.command ?? "";
if (command.includes("rm -rf") || command.includes("git push --force")) {
  console.error("This command cannot be undone. Ask the user to run it.");
  process.exit(2);
}
""",
}


def plugins(folder: Path) -> dict[str, Path]:
    """The bash plugin, the same in other languages, and the OpenCode plugin."""
    found = {"bash": HERE / "one-hook-plugin"}
    for language, source in GUARDS.items():
        hooks = shutil.copytree(found["bash"], folder / language) / "hooks"
        (hooks / "guard.sh").rename(hooks / "guard").write_text(source)
        table = hooks / "hooks.json"
        table.write_text(table.read_text().replace("guard.sh", "guard"))
        found[language] = hooks.parent
    return found | {"OpenCode": HERE / "opencode-plugin/plugin.ts"}


def cost(plugin: Path, switch: str) -> tuple[float, float]:
    """Seconds on the clock, and of CPU."""
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    subprocess.run([sys.executable, "-c", CHECK, plugin, switch], check=True)
    seconds, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    return seconds, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main(rounds: str = "9") -> int:
    if missing := [program for program in ("node", "bun") if not shutil.which(program)]:
        print(f"BLOCKED: {' and '.join(missing)} must be on PATH")
        return 127
    met = []
    print(f"check, the median of {rounds}   without     with    added   of CPU")
    with tempfile.TemporaryDirectory() as folder:
        for name, plugin in plugins(Path(folder)).items():
            times = [(*cost(plugin, "off"), *cost(plugin, "on")) for _ in range(int(rounds) + 1)]
            plain, plain_cpu, measured, measured_cpu = map(statistics.median, zip(*times[1:], strict=True))
            added, added_cpu = measured / plain - 1, measured_cpu / plain_cpu - 1
            met.append(added <= MOST_ADDED)
            verdict = f"target at most {MOST_ADDED:.0%}: {'met' if met[-1] else 'MISSED'}"
            print(f"{name:<24}{plain:6.3f} s {measured:6.3f} s {added:8.0%} {added_cpu:8.0%}; {verdict}")
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
