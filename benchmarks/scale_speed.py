"""Time and weigh `hookproof check` on a marketplace of 500 Claude Code plugins, beside 50.

Each is the one-hook plugin, with a name and a script of its own so that no cache can serve for two.

Usage: scale_speed.py [FEW]
"""

import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

from check_speed import HOOKPROOF, PLUGIN, weighed

from hookproof.sandbox.bubblewrap import namespace_obstacle

MOST_GROWTH = 11
MOST_MEGABYTES = 200


def make_marketplace(folder: Path, count: int) -> Path:
    roots = [folder / f"plugin-{number}" for number in range(count)]
    for root in roots:
        shutil.copytree(PLUGIN, root)
        for file, old, new in (
            (".claude-plugin/plugin.json", "no-force", root.name),
            ("hooks/guard.sh", "This command", f"Says {root.name}: this command"),
        ):
            (root / file).write_text((root / file).read_text().replace(old, new))
    entries = [{"name": root.name, "source": f"./{root.name}"} for root in roots]
    (folder / ".claude-plugin").mkdir()
    listing = {"name": "many", "owner": {"name": "hookproof"}, "plugins": entries}
    (folder / ".claude-plugin/marketplace.json").write_text(json.dumps(listing, indent=1))
    return folder


def checked(scratch: Path, count: int) -> tuple[float, float, float]:
    report = scratch / "report.json"
    folder = str(make_marketplace(scratch / str(count), count))
    figures = weighed([HOOKPROOF, "check", "--format=json", f"--output={report}", folder], 0.5)
    _, *targets = json.loads(report.read_bytes())["targets"]  # the first is the marketplace's own
    passes = {sum(result["status"] == "pass" for result in target["results"]) for target in targets}
    if len(targets) != count or len(passes) != 1:
        sys.exit(f"not all {count} plugins were checked alike")
    return figures


def main(few: str = "50") -> int:
    if obstacle := namespace_obstacle():
        print(f"BLOCKED: {obstacle}; {obstacle.hint}")
        return 127
    counts = int(few), int(few) * 10
    with tempfile.TemporaryDirectory() as scratch:
        (small, lighter, _), (large, own, together) = (checked(Path(scratch), count) for count in counts)
    met = [large / small <= MOST_GROWTH, own < MOST_MEGABYTES]
    growth, memory = ("met" if reached else "MISSED" for reached in met)
    print(
        f"hookproof check, {counts[0]:<7}{small:.1f} s and {lighter:.0f} MB, once, on {os.cpu_count()} cores"
    )
    print(f"hookproof check, {counts[1]:<7}{large:.1f} s")
    print(f"growth                  {large / small:.2f}x; target at most {MOST_GROWTH}x: {growth}")
    print(f"harness memory          {own:.0f} MB; target under {MOST_MEGABYTES} MB: {memory}")
    print(f"with sandboxes, hooks   {together:.0f} MB")
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
