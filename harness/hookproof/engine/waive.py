"""Write waivers. The file is edited as text, so that all that its author wrote stays as it is."""

import json
import re
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from hookproof.common.atomic_write import write_whole
from hookproof.common.documents import BOM
from hookproof.engine.config import read_toml
from hookproof.engine.job import Job
from hookproof.engine.waivers import STALE, WAIVERS
from hookproof.engine.waivers.matching import FORMAT, HEADER, KEYS, Waiver, describe, is_telling
from hookproof.model.errors import UsageError
from hookproof.model.results import Result, TargetReport

_START = (
    f"# Findings that hookproof lets pass for now. `hookproof waive` updates this file.\nformat = {FORMAT}\n"
)
_COMMENTS_AT_THE_END = re.compile(r"(?m)(?:^[ \t]*#.*\n)*\Z")
_NOT_A_COMMENT = re.compile(r"(?m)\A(?:.*\n)*^[ \t]*[^#\s].*\n\n?")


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
        stale_lines = {r.line for r in report.results if (r.contract, r.status) == (STALE, "warn")}
        stale = [waiver for waiver in job.waivers if waiver.line in stale_lines and edit.root not in in_doubt]
        # Two targets in one folder may run the same faulty file, and one waiver then covers both.
        written = [*edit.added, *edit.renewed.values()]
        for result in report.results:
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
    head, *blocks = _split(text.removesuffix("\n") + "\n" if values else text + _START)
    expected = [*values.get("waiver", [])]
    for number, waiver in edit.renewed.items():
        for key in ("code", "message"):
            blocks[number] = _with_value(blocks[number], key, value := getattr(waiver, key))
            expected[number] = {k: v for k, v in (expected[number] | {key: value}).items() if v}
    for waiver in sorted(edit.removed, key=lambda waiver: -waiver.number):
        # The comments above it and inside it go with it. Those below it may be about anything.
        blocks[waiver.number] = _NOT_A_COMMENT.sub("", blocks[waiver.number])
        del expected[waiver.number]
    text = "".join([head, *blocks]).rstrip("\n") + "\n"
    for waiver in edit.added:
        expected.append(
            {key: value for key in KEYS if (value := getattr(replace(waiver, reason=reason), key))}
        )
        text += "\n[[waiver]]\n" + "".join(_pair(*pair) for pair in expected[-1].items())
    if _entries(text) != expected:
        raise UsageError(
            f"{path} is left as it is: write each `code` and `message` on one line, and try again"
        )
    _replace_file(path, text)


def _split(text: str) -> list[str]:
    """What stands before the first waiver, and then each with the comments right above it."""
    cuts = [0]
    for header in HEADER.finditer(text):
        comments = _COMMENTS_AT_THE_END.search(text, cuts[-1], header.start())
        cuts.append(comments.start() if comments else header.start())
    return [text[start:end] for start, end in zip(cuts, [*cuts[1:], len(text)], strict=True)]


def _with_value(block: str, key: str, value: str | None) -> str:
    old = rf"""(?m)^([ \t]*){key}[ \t]*=[ \t]*(?:"(?:[^"\\\n]|\\.)*"|'[^'\n]*')"""
    new = _pair(key, value).rstrip("\n") if value else ""
    changed, count = re.subn(old, lambda match: match[1] + new, block, count=1)
    return changed if count or not new else re.sub(r"(?m)^[ \t]*\[\[.*\n", lambda m: f"{m[0]}{new}\n", block)


def _pair(key: str, value: str) -> str:
    if '"' in value and "'" not in value and value.isprintable():
        return f"{key} = '{value}'\n"
    # A JSON string is a TOML string, but for this one character.
    return f"{key} = {json.dumps(value, ensure_ascii=False)}\n".replace("\x7f", "\\u007f")


def _entries(text: str) -> object:
    try:
        return tomllib.loads(text).get("waiver", [])
    except tomllib.TOMLDecodeError:
        return None


def _replace_file(path: Path, text: str) -> None:
    """With the line ends and the byte order mark that it had."""
    old = path.read_bytes() if path.exists() else b""
    mark = BOM * old.startswith(BOM.encode())
    write_whole({path: (mark + text.replace("\n", "\r\n" if b"\r\n" in old else "\n")).encode()})
