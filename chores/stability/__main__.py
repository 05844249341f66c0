"""Run the gate once quietly and then under each condition, and print every verdict that differs."""

import argparse
import signal
import sys
import time
from collections.abc import Iterable, Sequence

from chores.stability.compare import differences, surprises
from chores.stability.gate import TIMED, label_of
from chores.stability.parts import PARTS, Gate, Run
from hookproof import Blocked
from hookproof.model.errors import Exit


def _say(text: str) -> None:
    print(f"{time.strftime('%H:%M:%S')}  {text}", flush=True)


def _holds(run: Run, faults: Iterable[str]) -> bool:
    told = [run.error] if run.error else list(faults)
    _say(f"{'FAIL' if told else 'PASS'}  {run.name}: {len(run.verdicts)} verdicts in {run.seconds:.0f} s")
    for fault in told:
        print(f"    {fault}", flush=True)
    return not told


def prove(gate: Gate, parts: Sequence[str]) -> Exit:
    _say("starting a quiet run")
    quiet = gate.run("a quiet run")
    wrong = [] if quiet.verdicts else ["no contract ran"]
    codes = set()
    if not _holds(quiet, [*wrong, *surprises(quiet.verdicts)]):
        if any("blocked" in verdict["statuses"] for verdict in quiet.verdicts.values()):
            return Exit.BLOCKED
        codes.add(Exit.FAIL)
    for part in parts if quiet.verdicts else ():
        _say(f"starting {part}")
        try:
            for run in PARTS[part](gate):
                if not _holds(run, differences(quiet.verdicts, run.verdicts, skips_aside=run.skips_aside)):
                    codes.add(Exit.FAIL)
        except Blocked as blocked:
            _say(f"BLOCKED  {part}: {blocked} Fix: {blocked.hint}")
            codes.add(Exit.BLOCKED)
    return min(codes, default=Exit.PASS)


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="nox -s stability --", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"{', '.join(PARTS)}; default: all")
    parser.add_argument(
        "--target", action="append", default=[], metavar="PATH", help="a plugin that must pass"
    )
    parser.add_argument("--fixtures", action="append", metavar="ID_GLOB", help="default: the timed ones")
    parser.add_argument("--runs", type=int, default=5, help="under load; default 5")
    parser.add_argument("--loops", type=int, default=8, help="busy loops; default 8")
    given = parser.parse_args(argv)
    if unknown := [part for part in given.parts if part not in PARTS]:
        parser.error(f"no part is named {unknown[0]!r}; choose from {', '.join(PARTS)}")
    if given.runs < 1:
        parser.error("--runs must be at least 1")
    arguments = [f"--target={label_of(target)}" for target in given.target]
    arguments += (f"--fixtures={glob}" for glob in given.fixtures or TIMED)
    code = prove(Gate(arguments, given.runs, given.loops), given.parts or list(PARTS))
    _say(code.name)
    return code


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    sys.exit(main())
