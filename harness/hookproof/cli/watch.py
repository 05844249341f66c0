"""`hookproof check --watch`"""

import os
import re
import signal
import sys
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

import watchfiles

from hookproof.cli.reports import Destinations
from hookproof.engine.plan import plan
from hookproof.engine.watching import Watching, places_of
from hookproof.model.errors import Blocked, Exit, UsageError
from hookproof.model.results import Report
from hookproof.report.changes import render_changes
from hookproof.report.terminal import Palette, is_fancy, visible
from hookproof.sandbox.shipped_files import NEVER_SHIPPED, is_too_broad

_EDITORS_OWN = re.compile(r".*(~|\.sw[a-px]|___jb_\w+___)|\.#.*|4913|\.DS_Store")
_MOST_NAMED = 3


def watch(
    paths: Sequence[str], suites: Sequence[str], check: Callable[[Watching], Report], to: Destinations
) -> int:
    watching, before = Watching(), None
    say = partial(print, file=sys.stdout if to.prints_text else sys.stderr, flush=True)
    with suppress(KeyboardInterrupt), closing(_saves(paths, suites, to.files)) as saves:
        for changed in saves:
            if changed:
                names = ", ".join(os.path.relpath(path) for path in changed[:_MOST_NAMED])
                say(f"\nChanged: {visible(names)}{' and more' * bool(changed[_MOST_NAMED:])}")
            watching.saw(changed)
            report = check(watching)
            if report.outcome not in (None, Exit.PASS):
                to.write_files(report)
                say(f"hookproof: {visible(report.note)}")
            elif before and to.prints_text:
                to.write_files(report)
                sys.stdout.write(render_changes(before, report, Palette(is_fancy(sys.stdout))))
            else:
                to.deliver(report)
            before = before if report.outcome else report
            sys.stdout.flush()
            if getattr(sys.stdout, "error", None):
                return report.exit_code
            print("Watching for changes. Ctrl-C ends it.", file=sys.stderr, flush=True)
    return 128 + signal.SIGINT


def _saves(
    paths: Sequence[str], suites: Sequence[str], reports: Sequence[Path]
) -> Generator[list[Path], None, None]:
    """The files of each save. It starts with none, once it is sure to miss no later one."""
    changed: list[Path] = []
    own = {Path(os.path.realpath(path)) for path in (*map(str, reports), "/dev/stdout", "/dev/stderr")}

    def counts(path: Path) -> bool:
        inner = next((path.relative_to(top).parts for top in places if path.is_relative_to(top)), ())
        return not (path in own or NEVER_SHIPPED.intersection(inner) or _EDITORS_OWN.fullmatch(path.name))

    places = _places(paths, suites)
    while True:
        is_due = True
        for found in _events(places):
            changed = sorted({*changed, *filter(counts, found)})
            if changed and (more := _places(paths, suites, places)) != places:
                places = more
                break
            if changed or is_due:
                yield changed
                changed, is_due = [], False


def _events(places: Sequence[Path]) -> Iterator[set[Path]]:
    """A file is watched through its folder, since an editor saves by putting a new one in its place."""
    folders = {place if place.is_dir() or is_too_broad(place.parent) else place.parent for place in places}
    try:
        for events in watchfiles.watch(
            *folders,
            watch_filter=None,
            rust_timeout=200,
            yield_on_timeout=True,
            ignore_permission_denied=True,
        ):
            yield {Path(path) for _, path in events if any(map(Path(path).is_relative_to, places))}
    except OSError as error:
        raise Blocked(f"The files cannot be watched: {error}.", "name the plugin's own folder") from None


def _places(paths: Sequence[str], suites: Sequence[str], so_far: Sequence[Path] = ()) -> list[Path]:
    """The outermost of all that the plugins depend on."""
    places = {*so_far, *(Path(os.path.realpath(path)) for path in paths or ["."])}
    with suppress(Blocked, UsageError):  # the check says what is wrong
        places.update(place for job in plan(paths, suites) for place in places_of(job))
    if not (places := {place for place in places if place.exists() and not is_too_broad(place)}):
        raise UsageError("there is nothing to watch; name a plugin's own folder")
    return sorted(place for place in places if places.isdisjoint(place.parents))
