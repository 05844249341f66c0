"""Remove an earlier run's report. It needs only the standard library, so nox runs it before it installs."""

import sys
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

OUTPUT = Path(__file__).resolve().parents[2] / "dist"
REPORT = "release.json"


def remove_old_report(argv: Sequence[str]) -> None:
    """The command line may not parse, so a flag that is mistyped still names its folder."""
    if {"-h", "--help"} & set(argv):
        return
    words = [part for word in argv for part in (word.split("=", 1) if word.startswith("-") else [word])]
    named = [
        Path(value)
        for flag, value in pairwise(words)
        if not value.startswith("-")
        and (flag == "--output" or (flag not in ("--target", "--hosts") and Path(value, REPORT).is_file()))
    ]
    for folder in named or [OUTPUT]:
        (folder / REPORT).unlink(missing_ok=True)


if __name__ == "__main__":
    remove_old_report(sys.argv[1:])
