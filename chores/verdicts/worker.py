"""Check what stdin names, and print the results.

This runs as a script under the other revision's Python too, so it uses only hookproof's public names.
"""

import json
import sys
from concurrent.futures import ProcessPoolExecutor
from typing import Any

from hookproof import check


def results_of(arguments: dict[str, Any]) -> list[list[Any]]:
    try:
        report = check(**arguments)
    except Exception as error:  # a revision that refuses a plugin, or crashes on it, differs by that
        return [[type(error).__name__, "raised", None, None, str(error), None, None]]
    return [
        [r.contract, r.status, r.file, r.line, r.message if r.status != "pass" else "", r.fix, r.rerun]
        for target in report.targets
        for r in target.results
    ]


if __name__ == "__main__":
    cases = json.load(sys.stdin)
    with ProcessPoolExecutor() as pool:
        json.dump(dict(zip(cases, pool.map(results_of, cases.values()), strict=True)), sys.stdout)
