"""`hookproof check --fix` and `--diff`"""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TextIO

from hookproof.cli.reports import Destinations
from hookproof.common.words import counted, excerpt
from hookproof.engine.fixing.trial import Fixes, fixes_for
from hookproof.model.errors import UsageError
from hookproof.model.results import Report, Result
from hookproof.report.terminal import visible, visible_lines


def fixed(report: Report, check: Callable[..., Report], is_dry: bool, to: Destinations) -> Report:
    """The report as things stand afterwards. `check` takes options in place of those that were given."""
    # Harm may show in any contract, whichever were chosen.
    whole = partial(check, only=(), mcp=(), changed=None, shard=None, timelines=False, update_snapshots=False)
    all_fixes = list(fixes_for(report, lambda paths: whole(paths=paths)))
    if is_dry:
        _print_diff(all_fixes)
        _tell(all_fixes, "would fix", sys.stderr)
        return report
    _write(all_fixes)
    _tell(all_fixes, "fixed", sys.stdout if to.prints_text else sys.stderr)
    return check() if any(fixes.kept for fixes in all_fixes) else report


def _write(all_fixes: Sequence[Fixes]) -> None:
    for fixes in all_fixes:
        try:
            fixes.patch.write(fixes.root)
        except (UsageError, OSError) as error:
            fixes.refused |= dict.fromkeys(fixes.kept, f"It could not be written: {error}.")
            fixes.kept = []


def _print_diff(all_fixes: Sequence[Fixes]) -> None:
    """Byte for byte, so that `git apply` takes it, except on a terminal."""
    diff = b"".join(line for fixes in all_fixes for line in fixes.patch.diff(fixes.root))
    if sys.stdout.isatty():
        sys.stdout.write(visible_lines(diff.decode(errors="replace").expandtabs()))
    else:
        sys.stdout.buffer.write(diff)


def _tell(all_fixes: Sequence[Fixes], verb: str, stream: TextIO) -> None:
    lines = [line for fixes in all_fixes for line in _lines(fixes, verb)]
    kept, refused = sum(len(f.kept) for f in all_fixes), sum(len(f.refused) for f in all_fixes)
    total = f"{verb.capitalize()} {counted(kept, 'finding')}{f', and left {refused}' * bool(refused)}."
    lines.append(total if lines else "No finding has an automatic fix.")
    print(*map(visible, lines), sep="\n", end="\n\n", file=stream, flush=True)


def _lines(fixes: Fixes, verb: str) -> Iterator[str]:
    def heading(result: Result) -> str:
        place = os.path.relpath(fixes.root / (result.file or "")) + f":{result.line}" * bool(result.line)
        return f"{result.contract}  {place}"

    yield from (f"{verb.upper()} {heading(result)}" for result in fixes.kept)
    for result, why in fixes.refused.items():
        yield from (f"NOT FIXED {heading(result)}", f"  {why}")
        for new in (uncovered := fixes.uncovered.get(result, [])):
            yield f"    {new.status.upper()} {heading(new)}  {excerpt(new.message)}"
        if uncovered:
            yield "  The old fault may only have hidden it. Make the edit by hand, and then mend that too."
