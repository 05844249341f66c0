"""Write waivers. All else that the file's author wrote stays as it is."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import tomlkit
from tomlkit.items import AoT, Comment, Item, Key, String, Table

from hookproof.common.atomic_write import write_whole
from hookproof.common.documents import BOM
from hookproof.engine.config import read_toml
from hookproof.engine.job import Job
from hookproof.engine.waivers import STALE, WAIVERS
from hookproof.engine.waivers.matching import FORMAT, KEYS, Waiver, describe, is_telling
from hookproof.model.results import Result, TargetReport

_START = (
    f"# Findings that hookproof lets pass for now. `hookproof waive` updates this file.\nformat = {FORMAT}\n"
)


@dataclass
class Edit:
    """What one plugin's file gains and loses."""

    root: Path
    added: list[Waiver] = field(default_factory=list)
    removed: list[Waiver] = field(default_factory=list)
    renewed: dict[int, Waiver] = field(default_factory=dict)  # by the number of the waiver that it updates


def edits_for(judged: Sequence[tuple[Job, TargetReport]], strict: bool) -> list[Edit]:
    edits: dict[Path, Edit] = {}
    # What was not checked may still have every fault that its folder's waivers cover.
    in_doubt = {job.target.root for job, report in judged if report.errors}
    for job, report in judged:
        edit = edits.setdefault(job.target.root, Edit(job.target.root))
        stale_lines = {
            member.line
            for r in report.results
            if (r.contract, r.status) == (STALE, "warn")
            for member in r.places or [r]
        }
        stale = [waiver for waiver in job.waivers if waiver.line in stale_lines and edit.root not in in_doubt]
        # Two targets in one folder may run the same faulty file, and one waiver then covers both.
        written = [*edit.added, *edit.renewed.values()]
        for result in (member for whole in report.results for member in whole.places or [whole]):
            if result.status not in ("fail", "warn") or result.contract == STALE:
                continue
            new = _waiver_for(job, result)
            if same := next((waiver for waiver in written if waiver.covers(new)), None):
                written.remove(same)
            elif old := next(
                (w for w in stale if w.number not in edit.renewed and _is_reworded(w, new)), None
            ):
                edit.renewed[old.number] = new
            elif result.status == "fail" or strict:
                edit.added.append(new)
        edit.removed = [w for w in dict.fromkeys([*edit.removed, *stale]) if w.number not in edit.renewed]
    return [edit for edit in edits.values() if edit.added or edit.removed or edit.renewed]


def _waiver_for(job: Job, result: Result) -> Waiver:
    found = describe(job.target, result)
    return found if is_telling(found, result) else replace(found, code=None)


def _is_reworded(old: Waiver, new: Waiver) -> bool:
    """The same fault after an edit of its line, or in another release's words. It keeps its reason."""
    is_same_place = (old.contract, old.file) == (new.contract, new.file)
    return is_same_place and (old.message == new.message or (old.code == new.code and new.code is not None))


def apply(edit: Edit, reason: str) -> None:
    path = edit.root / WAIVERS
    text, values = read_toml(path)
    document = tomlkit.parse(text.removesuffix("\n") + "\n" if values else text + _START)
    if values.get("waiver") == []:
        del document["waiver"]  # it would clash with a table of that name
    tables = document.get("waiver", tomlkit.aot())
    for number, waiver in edit.renewed.items():
        _renew(tables[number], waiver)
    for number in sorted((waiver.number for waiver in edit.removed), reverse=True):
        _remove(document, tables, number)
    text = document.as_string().rstrip("\n") + "\n"
    for waiver in (replace(waiver, reason=reason) for waiver in edit.added):
        pairs = {key: _string(value) for key in KEYS if (value := getattr(waiver, key))}
        text += "\n" + tomlkit.dumps({"waiver": [pairs]})
    _replace_file(path, text)


def _renew(table: Table, waiver: Waiver) -> None:
    below = _take_lines_below(table)
    for key, value in (("code", waiver.code), ("message", waiver.message)):
        if value:
            table[key] = _string(value)
        elif (old := table.pop(key, None)) and old.trivia.comment:
            table.add(Comment(replace(old.trivia, comment_ws="")))
    table.value.body.extend(below)


def _remove(document: tomlkit.TOMLDocument, tables: AoT, number: int) -> None:
    """The comments right above it and inside it go with it. Those below it may be about anything."""
    below = _take_lines_below(tables[number])
    if below and (gap := below[0][1].as_string()).startswith("\n"):
        below[0] = None, tomlkit.ws(gap[1:])
    above = tables[number - 1].value.body if number else document.body
    start = end = len(above) if number else len(above) - 1  # the document ends with the waivers
    while start and isinstance(above[start - 1][1], Comment):
        start -= 1
    above[start:end] = below
    del tables[number]
    if not tables:
        document.body.pop()  # or it would be written as `waiver = []`


def _take_lines_below(table: Table) -> list[tuple[Key | None, Item]]:
    """tomlkit counts all comments and blank lines up to the next header as the table's."""
    body, below = table.value.body, []
    while body and body[-1][0] is None:
        below.append(body.pop())
    return below[::-1]


def _string(value: str) -> String:
    return tomlkit.string(value, literal='"' in value and "'" not in value and value.isprintable())


def _replace_file(path: Path, text: str) -> None:
    """With the line ends and the byte order mark that it had."""
    old = path.read_bytes() if path.exists() else b""
    mark = BOM * old.startswith(BOM.encode())
    write_whole({path: (mark + text.replace("\n", "\r\n" if b"\r\n" in old else "\n")).encode()})
