"""Traces of the broken fixtures and their twins, so that most contract tests judge without playing.

`python -m chores.stored_traces` renews them. The first example of each contract is always played.
"""

import hashlib
import sys
import sysconfig
import tempfile
import zipfile
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from pathlib import Path

from hookproof import Report
from hookproof.engine.lab import Lab
from hookproof.engine.plan import plan
from hookproof.engine.running import reports_of
from hookproof.engine.trace_store import TraceStore
from hookproof.engine.traces import Traces
from hookproof.sandbox.levels import NAMESPACE
from hookproof_fixtures.broken import Example, examples, examples_of

PROJECT = Path(__file__).parents[1]
ARCHIVE = PROJECT / "tests/contracts/traces.zip"
FAMILIES = ("claude_code", "opencode", "mcp")
# A trace says nothing about other code than the code that made it.
MADE_BY = ("model", "hosts", "sandbox", "fakes", "coverage", "dependencies")


@cache
def digest_of_the_code() -> bytes:
    files = (path for package in MADE_BY for path in (PROJECT / "harness/hookproof" / package).rglob("*.*"))
    contents = (path.read_bytes() for path in sorted(files) if path.is_file() and path.suffix != ".pyc")
    return hashlib.sha256(b"\0".join(contents)).hexdigest().encode()


@cache
def current_traces() -> dict[str, bytes]:
    """By the name of their fixture. None at all, if other code made them."""
    if not ARCHIVE.exists():
        return {}
    with zipfile.ZipFile(ARCHIVE) as archive:
        is_current = archive.comment == digest_of_the_code()
        return {name: archive.read(name) for name in archive.namelist()} if is_current else {}


def is_stored(example: Example) -> bool:
    return example.family in FAMILIES and example != examples_of(example.contract)[0]


def name_of(example: Example, *, fixed: bool) -> str:
    return hashlib.sha256(repr(example.contents(fixed=fixed)).encode()).hexdigest()[:16]


def check_with(stored: bytes | None, example: Example, root: Path) -> tuple[Report, TraceStore]:
    """With no traces given, all are played and kept."""
    pythons = {"python": Path(sys.prefix), "standard library": Path(sysconfig.get_path("stdlib"))}
    store = TraceStore({"plugin": root, "fixture": root.parent, **pythons, "hookproof": PROJECT}, stored)
    jobs = plan([str(root)], ["mcp"] if example.family == "mcp" else [], pedantic=True)
    with Lab(NAMESPACE) as lab:
        return Report(tuple(reports_of(jobs, lab, lambda: Traces(store=store)))), store


def _played(case: tuple[Example, bool]) -> bytes:
    example, fixed = case
    with tempfile.TemporaryDirectory() as folder:
        report, store = check_with(None, example, example.write(Path(folder), fixed=fixed))
    for bug in report.bugs:
        raise bug
    return store.as_bytes()


def renew() -> None:
    cases = {
        name_of(e, fixed=fixed): (e, fixed) for e in filter(is_stored, examples()) for fixed in (False, True)
    }
    with ProcessPoolExecutor(3) as pool:  # many of them wait out a time limit
        played = dict(zip(cases, pool.map(_played, cases.values()), strict=True))
    with zipfile.ZipFile(ARCHIVE, "w") as archive:
        archive.comment = digest_of_the_code()
        for name, traces in sorted(played.items()):
            archive.writestr(zipfile.ZipInfo(name), traces)
    print(f"Stored the traces of {len(cases)} plugins in {ARCHIVE.relative_to(PROJECT)}")


if __name__ == "__main__":
    renew()
