"""Time `hookproof check` beside `skillsaw` on 100 skill-only packages, and then on 1,000.

Usage: packages_speed.py PATH_TO_SKILLSAW
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from hookproof.sandbox.bubblewrap import bubblewrap, namespace_obstacle
from hookproof.sandbox.toolchain import runtime_of
from hookproof_contracts.agent_plugins.loader.case import manifest, skill

LEAST_TIMES_FASTER = 2
MOST_GROWTH = 11
ROUNDS = 5
SKILLS = ("summarize", "review")
STEPS = "".join(f"\n## Step {n}\n\nRead part {n} of the text, and note its main claim.\n" for n in range(20))


def make_packages(folder: Path, count: int) -> list[str]:
    for number in range(count):
        root = folder / "plugins" / f"package-{number}"
        for name in (f"{job}-{number}" for job in SKILLS):
            (references := root / "skills" / name / "references").mkdir(parents=True)
            (references / "guide.md").write_text("# Guide\n\nKeep each summary to three lines.\n")
            text = skill(name, f"description: Sums up report {number}. Use when asked for a summary.\n")
            (references.parent / "SKILL.md").write_text(
                f"{text}\nSee [the guide](references/guide.md).\n{STEPS}"
            )
        (root / "plugin.json").write_text(manifest(name=root.name, version="1.0.0", description="Summaries."))
    return sorted(str(root) for root in (folder / "plugins").iterdir())


def timed(argv: list[str], env: dict[str, str]) -> tuple[float, bytes]:
    start = time.perf_counter()
    printed = subprocess.run(argv, env=env, check=True, capture_output=True).stdout
    return time.perf_counter() - start, printed


def main(skillsaw: str) -> int:
    if obstacle := namespace_obstacle():
        print(f"BLOCKED: {obstacle}; {obstacle.hint}")
        return 127
    program = Path(skillsaw).absolute()
    check = [str(Path(sys.executable).with_name("hookproof")), "check", "--strict"]
    with tempfile.TemporaryDirectory() as scratch:
        few, many = (make_packages(Path(scratch, str(count)), count) for count in (100, 1000))
        # It gets no network, an empty environment and a scratch home.
        lint = [
            *bubblewrap(Path(scratch), runtime_of(program.parent)),
            str(program),
            "lint",
            f"{scratch}/100",
        ]
        own, bare = dict(os.environ), {"HOME": scratch}
        seen = json.loads(timed([*lint, "--format", "json"], bare)[1])["stats"]["skills"]
        if (seen if isinstance(seen, int) else len(seen)) != len(few) * len(SKILLS):
            print(f"skillsaw did not check every skill, so there is nothing to compare: {seen}")
            return 1
        runs = (([*check, *few], own), (lint, bare), ([*check, *many], own))
        rounds = [[timed(*run)[0] for run in runs] for _ in range(ROUNDS + 1)]
    ours, theirs, large = (statistics.median(times) for times in zip(*rounds[1:], strict=True))
    met = [theirs / ours >= LEAST_TIMES_FASTER, large / ours <= MOST_GROWTH]
    speed, growth = ("met" if reached else "MISSED" for reached in met)
    print(f"hookproof check, 100    {ours:.3f} s, the median of {ROUNDS} on {os.cpu_count()} cores")
    print(f"skillsaw lint, 100      {theirs:.3f} s")
    print(f"times faster            {theirs / ours:.2f}x; target at least {LEAST_TIMES_FASTER}x: {speed}")
    print(f"hookproof check, 1,000  {large:.3f} s")
    print(f"growth                  {large / ours:.2f}x; target at most {MOST_GROWTH}x: {growth}")
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
