"""Build the sdist and the wheel, run the gate from each, run the real hosts, and write one report."""

import argparse
import hashlib
import json
import shlex
import shutil
import signal
import sys
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from chores.release import parts, versions
from chores.release.old_report import OUTPUT, REPORT, remove_old_report
from chores.release.verdict import EXITS, Part, verdict_of

PROJECT = Path(__file__).resolve().parents[2]
_ARTIFACTS = {"wheel": "*.whl", "sdist": "*.tar.gz"}


def _parts(given: argparse.Namespace, scratch: Path, report: dict[str, Any]) -> Iterator[Part]:
    yield parts.build(PROJECT, scratch)
    for name, pattern in _ARTIFACTS.items():
        if not (artifact := next(scratch.glob(pattern), None)):
            yield Part(name, "blocked", "it was not built")
            continue
        shutil.copy(artifact, given.output)
        report["sha256"][artifact.name] = hashlib.sha256(artifact.read_bytes()).hexdigest()
        (folder := scratch / name).mkdir()
        yield parts.install_and_check(name, artifact, folder, given.target)
        report["versions"]["dependencies"][name] = parts.dependencies_in(folder)
    yield parts.tests("installs", [sys.executable, "-m", "pytest", "-q", "-m", "installs"], PROJECT, scratch)
    hosts = [sys.executable, "-m", "nox", "-s", "hosts", "--", *shlex.split(given.hosts)]
    yield parts.tests("hosts", hosts, PROJECT, scratch)
    for name, host in versions.hosts().items():
        if host["found"] not in (None, host["pinned"]):
            yield Part("whole", "blocked", f"{name} is {host['found']}, and not the pinned {host['pinned']}")
    if given.hosts:
        yield Part("whole", "blocked", f"`hosts` was narrowed to {given.hosts}")


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="nox -s release --", description=__doc__, allow_abbrev=False)
    parser.add_argument("--target", action="append", default=[], metavar="PATH", help="what the gate checks")
    parser.add_argument("--hosts", default="", metavar="OPTIONS", help="narrow `hosts`, for a rehearsal")
    parser.add_argument("--output", type=Path, default=OUTPUT, metavar="DIR", help="default: dist")
    remove_old_report(sys.argv[1:] if argv is None else argv)
    given = parser.parse_args(argv)
    given.output.mkdir(parents=True, exist_ok=True)
    path = given.output / REPORT
    report: dict[str, Any] = {"versions": versions.source_of(PROJECT) | {"dependencies": {}}, "sha256": {}}
    done: list[Part] = []
    try:
        with tempfile.TemporaryDirectory(prefix="hookproof-release-") as scratch:
            for part in _parts(given, Path(scratch), report):
                print(f"{part.status.upper():8}{part.name}: {part.detail}", flush=True)
                done.append(part)
    except BaseException as error:
        done.append(Part("whole", "fail", f"it was cut short by {error!r}"))
        raise
    finally:
        report["versions"] |= versions.tools()
        report = {"format": 1, "verdict": verdict_of(done), "parts": [*map(asdict, done)], **report}
        path.write_text(json.dumps(report, indent=1) + "\n")
        print(f"{report['verdict'].upper()}: see {path}")
    return EXITS[report["verdict"]]


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    sys.exit(main())
