"""Find the fixes that hold: on a copy of the plugin, their findings go and no new one comes."""

import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from hookproof.engine.config import FILE
from hookproof.engine.fixing.patch import Patch, clash, why_protected
from hookproof.engine.waivers import WAIVERS
from hookproof.model.edit import Edit
from hookproof.model.errors import Blocked, UsageError
from hookproof.model.results import GATE, Report, Result, TargetReport
from hookproof.sandbox.files import find_shipment
from hookproof.sandbox.scratch import Scratch
from hookproof.source.editor import is_editable

Check = Callable[[Sequence[str]], Report]  # of these paths, with every contract

_MOST_LAYERS = 5  # of faults that hide each other, as a byte order mark hides all the others in its file


@dataclass
class Fixes:
    """For one plugin, and those in its folder, since they may share files. Files are named from `root`."""

    root: Path
    patch: Patch = field(default_factory=Patch)
    kept: list[Result] = field(default_factory=list)
    refused: dict[Result, str] = field(default_factory=dict)  # each with the reason
    uncovered: dict[Result, list[Result]] = field(default_factory=dict)  # what a refused fix brought


def findings_in(targets: Sequence[TargetReport], root: Path) -> list[Result]:
    """One for each place. What went untested is no fault, and changes whenever a hook gets further."""
    return [
        _named_from_above(member, target.root.relative_to(root))
        for target in targets
        if target.root and target.root.is_relative_to(root)
        for result in target.results
        for member in result.members
        if member.status in ("fail", "warn", "blocked") and member.contract != f"{GATE}.untested"
    ]


def _named_from_above(result: Result, folder: Path) -> Result:
    edits = tuple(replace(edit, file=(folder / edit.file).as_posix()) for edit in result.edits)
    return replace(result, file=result.file and (folder / result.file).as_posix(), edits=edits)


def fixes_for(report: Report, check: Check) -> Iterator[Fixes]:
    roots = {t.root for t in report.targets if t.root and any(result.all_edits for result in t.results)}
    for root in sorted(root for root in roots if roots.isdisjoint(root.parents)):
        targets = [target for target in report.targets if target.root and target.root.is_relative_to(root)]
        wanted = [result for result in findings_in(targets, root) if result.edits]
        try:
            yield _Trial(root, targets, check).run(wanted)
        except (UsageError, Blocked, OSError) as error:
            yield Fixes(root, refused=dict.fromkeys(wanted, f"No copy could be checked: {error}"))


class _Trial:
    def __init__(self, root: Path, targets: Sequence[TargetReport], check: Check) -> None:
        self._check, self._fixes = check, Fixes(root)
        named = (Path(os.path.realpath(target.path)) for target in targets)
        self._paths = {path.relative_to(root) if path.is_relative_to(root) else Path() for path in named}
        entries = (target.entry for target in targets if target.entry and target.entry.is_relative_to(root))
        settings = (target.root / name for target in targets if target.root for name in (FILE, WAIVERS))
        needed = [str(path.relative_to(root)) for path in (*settings, *entries)]
        self._shipment = find_shipment(root, needed, packages_apart=True)
        self._findings: list[Result] = []  # with the fixes that are kept so far

    def run(self, wanted: Sequence[Result]) -> Fixes:
        """Again while that helps, since one fix may clear the way for another."""
        fixes, kinds = self._fixes, {(result.contract, result.file) for result in wanted}
        # A copy lacks the plugin's surroundings, so only another copy compares with it.
        self._findings = self._findings_with(fixes.patch)
        offered = {_wording(result) for result in self._findings if result.edits}
        untried = {
            result: self._why_left_alone(result) or "A copy does not have this finding."
            for result in wanted
            if _wording(result) not in offered
        }
        for _ in range(_MOST_LAYERS):
            fixes.refused, count = dict(untried), len(fixes.kept)
            self._settle([r for r in self._findings if r.edits and (r.contract, r.file) in kinds])
            if len(fixes.kept) == count:
                break
        return fixes

    def _settle(self, batch: Sequence[Result]) -> None:
        """All at once, or else each half, down to single findings."""
        wordings = set(map(_wording, batch))
        # A fix that was kept meanwhile has moved the bytes.
        if not (batch := _compatible([r for r in self._findings if r.edits and _wording(r) in wordings])):
            return
        if not (extra := self._keep_if_sound(batch)):
            return
        if len({result.edits for result in batch}) > 1:
            self._settle(batch[: len(batch) // 2])
            self._settle(batch[len(batch) // 2 :])
            return
        for result in batch:
            stays = _wording(result) in map(_wording, extra)
            why = "On a copy, the edit does not mend it." if stays else "On a copy, a new finding comes."
            self._fixes.refused[result], self._fixes.uncovered[result] = why, [] if stays else extra

    def _keep_if_sound(self, batch: Sequence[Result]) -> list[Result]:
        """Gives the findings that speak against it. Those that it uncovers are fixed too, if they can be."""
        expected = [result for result in self._findings if result not in batch]
        patch, applied = self._fixes.patch, list[Result]()
        for _ in range(_MOST_LAYERS):
            patch = patch.then((edit for result in batch for edit in result.edits), self._fixes.root)
            applied += batch
            findings = self._findings_with(patch)
            if not (extra := _beyond(expected, findings)):
                self._fixes.patch, self._findings = patch, findings
                self._fixes.kept += applied
                break
            if not all(r.edits and _wording(r) not in map(_wording, applied) for r in extra):
                break
            batch = _compatible(extra)
        return extra

    def _findings_with(self, patch: Patch) -> list[Result]:
        patch.require_writable(root := self._fixes.root)
        scratch = Scratch()
        try:
            self._shipment.copy_to(copy := scratch.path.resolve() / root.name)
            for name in {*self._shipment.package_folders, "node_modules"}:
                if (root / name).is_dir() and not os.path.lexists(copy / name):
                    (copy / name).parent.mkdir(parents=True, exist_ok=True)
                    (copy / name).symlink_to(root / name)
            patch.write(copy)
            report = self._check([str(copy / path) for path in sorted(self._paths) if (copy / path).exists()])
        finally:
            scratch.remove()
        found = findings_in(report.targets, copy)
        return [replace(result, edits=()) if self._why_left_alone(result) else result for result in found]

    def _why_left_alone(self, result: Result) -> str | None:
        """The copy does not tell: there each file is a plain one, and can be written."""
        root = self._fixes.root
        for file in sorted({edit.file for edit in result.edits}):
            if why := why_protected(root / file) if is_editable(root, file) else "lies outside the plugin":
                return f"`{file}` {why}."
        return None


def _wording(result: Result) -> tuple[object, ...]:
    return result.contract, result.file, result.line, result.message


def _beyond(expected: Sequence[Result], found: Sequence[Result]) -> list[Result]:
    """An edit may move a line or change what a message quotes, so findings are counted by kind and file."""
    room, known = Counter((r.contract, r.status, r.file) for r in expected), set(map(_wording, expected))
    extra = []
    for result in sorted(found, key=lambda result: (_wording(result) not in known, bool(result.edits))):
        room[kind := (result.contract, result.status, result.file)] -= 1
        extra += [result] * (room[kind] < 0)
    return extra


def _compatible(results: Sequence[Result]) -> list[Result]:
    """One whose edits clash with an earlier one's waits for the next round."""
    chosen, edits = [], set[Edit]()
    for result in results:
        if not any(clash(own, other) for own in set(result.edits) - edits for other in edits):
            chosen.append(result)
            edits.update(result.edits)
    return chosen
