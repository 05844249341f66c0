"""Time `hookproof check` on 100 skill-only packages, and then on 1,000."""

import os
import statistics
import sys
import tempfile
from pathlib import Path

from check_speed import HOOKPROOF, seconds

from hookproof.sandbox.bubblewrap import namespace_obstacle
from hookproof_contracts.agent_plugins.loader.case import manifest, skill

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


def main() -> int:
    if obstacle := namespace_obstacle():
        print(f"BLOCKED: {obstacle}; {obstacle.hint}")
        return 127
    with tempfile.TemporaryDirectory() as scratch:
        sets = [make_packages(Path(scratch, str(count)), count) for count in (100, 1000)]
        checks = [[HOOKPROOF, "check", "--strict", *packages] for packages in sets]
        rounds = [[seconds(check, dict(os.environ)) for check in checks] for _ in range(ROUNDS + 1)]
    few, many = (statistics.median(times) for times in zip(*rounds[1:], strict=True))
    verdict = "met" if many / few <= MOST_GROWTH else "MISSED"
    print(f"hookproof check, 100    {few:.3f} s, the median of {ROUNDS} on {os.cpu_count()} cores")
    print(f"hookproof check, 1,000  {many:.3f} s")
    print(f"growth                  {many / few:.2f}x; target at most {MOST_GROWTH}x: {verdict}")
    return 0 if verdict == "met" else 1


if __name__ == "__main__":
    sys.exit(main())
